/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/rdma/rdma.h"

#include "base/cancel.h"
#include "member/rdma/initiator.h"
#include "member/token.h"

/*
 * A target ends one writer's connection before it admits the next, so no write can land late, and
 * there is nothing to drain.
 */
static void release(struct member *member)
{
	DEFER_CANCELLATION();
	struct initiator *initiator = initiator_of(member);

	pthread_mutex_lock(&initiator->mutex);
	flights_abandon(initiator, "was let go");
	pthread_mutex_unlock(&initiator->mutex);
}

static unsigned flags_of(const struct member *member)
{
	return atomic_load_explicit(&initiator_of(member)->flags, memory_order_relaxed);
}

static bool is_deleted(const struct member *member)
{
	return flags_of(member) & FLAG_DELETED;
}

static bool was_lost(const struct member *member)
{
	return flags_of(member) & FLAG_WAS_LOST;
}

static bool is_held(const struct member *member, bool for_writing)
{
	return flags_of(member) & (FLAG_HAS_WRITER | (for_writing ? 0 : FLAG_HAS_READER));
}

const struct member_ops rdma_ops = {
	.caps = RDMA_CAPS,
	.remedy = "check its pmraid-target",
	.open = initiator_open,
	.release = release,
	.close = initiator_close,
	.read = initiator_read,
	.read_start = initiator_read_start,
	.read_finish = initiator_read_finish,
	.write = initiator_write,
	.fence = initiator_fence,
	.is_deleted = is_deleted,
	.was_lost = was_lost,
	.is_held = is_held,
	.advertise = token_store,
	.find_token = token_load,
};
