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

static bool plain_write(struct group *group, const struct roster *roster, const struct piece *piece)
{
	struct plain_write write = { group, roster->holder[0], piece };
	struct fault fault;
	struct batch batch;

	/* While its member is being replaced it is a mirror, with the row's lock held. */
	if (unlikely(roster->joining))
		return mirror_ops.write(group, roster, piece);
	/* No other member has to agree, so a page that has no space needs no stand-in. */
	if (unlikely(!guard_run(roster->all, 1, store, &write, &fault))) {
		(void)member_diagnose(&fault);
		return false;
	}
	batch_init(&batch);
	batch_add(&batch, write.member, group->data_offset + piece->offset, piece->len);
	return batch_fence(&batch,
			   FENCE_PLAIN_DATA); /* the data is durable before the call returns */
}

const struct group_ops plain_ops = { .write = plain_write };
