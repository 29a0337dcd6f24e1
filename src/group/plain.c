/* SPDX-License-Identifier: BSD-3-Clause */
/* A group of one member: no redundancy, so no log and no lock. */
#include "group/group.h"

struct plain_write {
	const struct group *group;
	struct member *member;
	const struct piece *piece;
};

static void store(void *arg)
{
	const struct plain_write *write = arg;
	const struct piece *piece = write->piece;

	write->group->key.kernel->store(data_at(write->group, write->member, piece->offset),
					piece->src ? piece->src : zeros, piece->len,
					write->member->flush);
}

static bool plain_write(struct group *group, const struct member_set *set,
			const struct piece *piece)
{
	struct plain_write write = { group, set->holder[0], piece };
	struct fault fault;
	struct pending pending;

	/* While its member is being replaced it is a mirror, with the row's lock held. */
	if (unlikely(set->joining))
		return mirror_ops.write(group, set, piece);
	/* No other member has to agree, so a page that has no space needs no bounce page. */
	if (unlikely(!guard_run(set->all, 1, store, &write, &fault))) {
		(void)member_diagnose(&fault);
		return false;
	}
	pending_init(&pending);
	pending_add(&pending, write.member, group->data_offset + piece->offset, piece->len);
	return pending_fence(&pending,
			     FENCE_PLAIN_DATA); /* the data is durable before the call returns */
}

const struct group_ops plain_ops = { .write = plain_write };
