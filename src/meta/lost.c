/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/lost.h"

#include <inttypes.h>

#include "meta/private.h"

uint64_t lost_distance(const struct pmraid *vol, uint64_t offset, uint64_t len)
{
	const struct lost_map *map = &vol->published.lost;

	for (uint64_t region = offset >> map->shift; region << map->shift < offset + len; region++)
		if (atomic_load_explicit(&map->words[region / 64], memory_order_acquire) &
		    bit(region % 64))
			return max64(region << map->shift, offset) - offset;
	return len;
}

uint64_t lost_first(struct pmraid *vol, uint64_t offset, uint64_t len)
{
	struct meta *meta = vol->meta;
	const struct range *range;
	uint64_t first;

	if (likely(!lost_is_near(vol, offset, len)))
		return UINT64_MAX;
	meta_lock(meta);
	range = ranges_next(&meta->now->state.lost, offset);
	first = range && range->start < offset + len ? max64(range->start, offset) : UINT64_MAX;
	meta_unlock(meta);
	return first;
}

static int refuse_full(void)
{
	return refuse(-ENOSPC,
		      "the volume lists %d lost ranges, which is the limit; rewrite some of "
		      "them whole",
		      MAX_RANGES);
}

/*
 * With page strips a block is part of many pages, so it takes many entries of the list. Once the
 * list is this long, whole pages are given up instead, which are neighbours and take one entry.
 */
#define MOST_EXACT_RANGES (MAX_RANGES / 2)

struct losses {
	const struct pmraid *vol;
	const struct group *group;
	uint64_t positions; /* as for lost_record() */
	struct span span;
	uint64_t unit; /* what each range is rounded out to */
};

/* Calls `visit` with each range of the volume that is lost, until that returns false. */
static bool visit_losses(const struct losses *losses, bool (*visit)(void *arg, struct range range),
			 void *arg)
{
	unsigned position;

	for_each_bit (position, losses->positions) {
		struct span span = losses->span;
		struct range found;

		while (span.len && group_next_range(losses->group, position, &span, &found)) {
			uint64_t start = volume_offset(losses->vol, losses->group, found.start);
			uint64_t end = start + (found.end - found.start);

			if (!visit(arg, (struct range){ round_down(start, losses->unit),
							round_up(end, losses->unit) }))
				return false;
		}
	}
	return true;
}

static bool add_range(void *list, struct range range)
{
	return ranges_add(list, range.start, range.end);
}

static int add_losses(struct meta *meta, struct state *next, void *losses)
{
	(void)meta;
	return visit_losses(losses, add_range, &next->lost) ? 0 : refuse_full();
}

/* The ranges that are not yet on a list. */
struct news {
	const struct ranges *listed;
	unsigned count;
	struct range extent; /* from the first to the last */
};

static bool note_if_new(void *arg, struct range range)
{
	struct news *news = arg;
	const struct range *listed = ranges_next(news->listed, range.start);

	if (listed && listed->start <= range.start && listed->end >= range.end)
		return true;
	news->extent.start = news->count++ ? min64(news->extent.start, range.start) : range.start;
	news->extent.end = max64(news->extent.end, range.end);
	return true;
}

static struct news find_news(const struct meta *meta, const struct losses *losses)
{
	struct news news = { .listed = &meta->now->state.lost };

	visit_losses(losses, note_if_new, &news);
	return news;
}

static void announce(struct pmraid *vol, struct range range)
{
	struct subject subject = { PMRAID_NO_SLOT, NULL, range.start, range.end - range.start };

	if (vol->geometry->page_bytes)
		event_raise(&vol->events, PMRAID_EVENT_DATA_LOST, subject,
			    "no copy is left of parts of the %" PRIu64 " bytes at offset %" PRIu64
			    "; write them again",
			    range.end - range.start, range.start);
	else
		event_raise(&vol->events, PMRAID_EVENT_DATA_LOST, subject,
			    "no copy is left of the 4 KiB at offset %" PRIu64 "; write them again",
			    range.start);
}

int lost_record(struct pmraid *vol, const struct group *group, uint64_t positions, struct span span)
{
	struct meta *meta = vol->meta;
	struct losses losses = { vol, group, group->parities ? positions : 1, span, 1 };
	struct range events[MAX_SLOTS];
	unsigned count = 0;
	unsigned position;
	struct news news;
	int rc = 0;

	meta_lock(meta);
	news = find_news(meta, &losses);
	if (news.count && has_strips(group) && news.listed->count + news.count > MOST_EXACT_RANGES)
		losses.unit = group->strips.page_bytes;
	/* Fragments of the same pages make one event; chunks are far apart, and have one each. */
	for_each_bit (position, has_strips(group) ? 1 : losses.positions) {
		struct losses some = losses;

		some.positions = has_strips(group) ? losses.positions : bit(position);
		news = find_news(meta, &some);
		if (news.count)
			events[count++] = news.extent;
	}
	if (count)
		rc = epoch_commit(meta, add_losses, &losses);
	for (unsigned i = 0; !rc && i < count; i++) {
		publish_range(meta, events[i]);
		announce(vol, events[i]);
	}
	meta_unlock(meta);
	return rc;
}

static bool is_kept(void *vol, struct range range)
{
	return lost_first(vol, range.start, range.end - range.start) == UINT64_MAX;
}

bool lost_touches(struct pmraid *vol, const struct group *group, struct span span)
{
	struct losses losses = { vol, group, group->parities ? low_bits(group->width) : 1, span,
				 1 };

	return lost_anywhere(vol) && !visit_losses(&losses, is_kept, vol);
}

static int remove_range(struct meta *meta, struct state *next, void *arg)
{
	const struct range *range = arg;

	(void)meta;
	return ranges_remove(&next->lost, range->start, range->end) ? 0 : refuse_full();
}

int lost_forget(struct pmraid *vol, uint64_t offset, uint64_t len)
{
	struct meta *meta = vol->meta;
	struct range range = { offset, offset + len };
	int rc;

	if (likely(lost_first(vol, offset, len) == UINT64_MAX))
		return 0;
	DEFER_CANCELLATION();
	meta_lock(meta);
	rc = epoch_commit(meta, remove_range, &range);
	if (!rc)
		publish_range(meta, range);
	meta_unlock(meta);
	return rc;
}

bool lost_is_crowded(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	bool crowded;

	meta_lock(meta);
	crowded = meta->now->state.lost.count >= MAX_RANGES / 2;
	meta_unlock(meta);
	return crowded;
}

int lost_check_room(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct meta *meta = vol->meta;
	size_t needed;

	meta_lock(meta);
	needed = meta->now->state.lost.count;
	for (size_t i = 0; i < count; i++) {
		const struct range *range = ranges_next(&meta->now->state.lost, extents[i].offset);

		needed += range && range->start < extents[i].offset;
	}
	meta_unlock(meta);
	return needed > MAX_RANGES ? refuse_full() : 0;
}
