/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/pending.h"

#include "base/cancel.h"
#include "member/backend.h"

struct pending_range *pending_range_of(struct pending *pending, struct member *member)
{
	struct pending_range *range = pending->ranges;

	while (range < pending->ranges + pending->count && range->member != member)
		range++;
	if (range == pending->ranges + pending->count) {
		pending->count++;
		*range = (struct pending_range){ .member = member, .start = UINT64_MAX };
	}
	return range;
}

void pending_widen(struct pending *pending, struct member *member, uint64_t offset, uint64_t len)
{
	struct pending_range *range = pending_range_of(pending, member);

	range->start = min64(range->start, offset);
	range->end = max64(range->end, offset + len);
}

static bool sync_pages(const struct pending_range *range, enum fence_site site)
{
	struct damage *damage = &range->member->damage;
	int err = 0;

	/* Linux reports a write-back error only once, so the mutex is held until it is noted. */
	pthread_mutex_lock(&damage->sync_mutex);
	if (!damage_is_fatal(damage))
		err = persist_sync(range->member->base + range->start, range->end - range->start,
				   site);
	/* Even a lack of space is fatal: Linux takes the pages for written, and may drop them. */
	if (err)
		damage_kill(damage, means_no_space(err)
					    ? OUT_OF_SPACE
					    : "could not be written back (msync failed)");
	pthread_mutex_unlock(&damage->sync_mutex);
	return !damage_is_fatal(damage);
}

bool pending_sync(struct pending *pending, enum fence_site site)
{
	DEFER_CANCELLATION();
	const struct pending_range *end = pending->ranges + pending->count;
	bool durable = true;

	for (const struct pending_range *range = pending->ranges; range < end; range++)
		if (range->member->caps & MEMBER_MAPPED)
			durable &= sync_pages(range, site);
	/* The other members come last, since their servers work while the pages are synced. */
	for (const struct pending_range *range = pending->ranges; range < end; range++)
		if (!(range->member->caps & MEMBER_MAPPED))
			durable &= range->member->ops->fence(range->member, range->ticket,
							     range->leftovers, site);
	pending->count = 0;
	return durable;
}
