/* SPDX-License-Identifier: BSD-3-Clause */
/* Levels 0 and linear: a group of one member has no redundancy, so needs no log and no lock. */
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

	/* While the member is being replaced, the group is a mirror and the caller has the lock. */
	if (unlikely(set->joining))
		return mirror_ops.write(group, set, piece);
	/* No other member has to agree, so a page that has no space needs no bounce page. */
	if (unlikely(!guard_run(set->all, 1, store, &write, &fault))) {
		(void)member_diagnose(&fault);
		return false;
	}
	pending_init(&pending);
	pending_add(&pending, write.member, group->data_offset + piece->offset, piece->len);
	/* The data is durable before the call returns. */
	return pending_fence(&pending, FENCE_PLAIN_DATA);
}

const struct group_ops plain_ops = { .write = plain_write };
