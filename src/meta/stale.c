/* SPDX-License-Identifier: BSD-3-Clause */
/* Handing stale ranges to the resync, and trimming the map records behind it. */
#include "meta/map_records.h"
#include "meta/private.h"

struct resync_need meta_resync_need(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	struct resync_need need;

	meta_lock(meta);
	need = (struct resync_need){ stale_bytes(meta), meta->stale.count || meta->trim_due };
	meta_unlock(meta);
	return need;
}

/* Takes the start of the first stale range from an offset on, up to an end of a record. */
static struct range take_stale(struct meta *meta, uint64_t from, uint64_t most, bool *recorded)
{
	const struct range *next = ranges_next(&meta->stale, from);
	const struct map_record *record;
	struct range range;

	*recorded = true;
	if (!next)
		return (struct range){ 0, 0 };
	/* Taking from the middle of a range needs another entry. */
	range.start = meta->stale.count < MAX_RANGES ? max64(next->start, from) : next->start;
	record = records_next(&meta->now->state.maps, range.start);
	*recorded = record && record->start <= range.start;
	range.end = min64(next->end, *recorded ? min64(record->end, range.start + most)
				     : record  ? record->start
					       : UINT64_MAX);
	ranges_remove(&meta->stale, range.start, range.end);
	meta->trim_due = true;
	return range;
}

struct range meta_take_stale(struct pmraid *vol, uint64_t from, uint64_t most)
{
	struct meta *meta = vol->meta;
	struct range range;
	bool recorded;

	meta_lock(meta);
	do
		range = take_stale(meta, from, most, &recorded);
	while (!recorded);
	meta_unlock(meta);
	return range;
}

void meta_return_stale(struct pmraid *vol, struct range range)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	stale_add(meta, range);
	meta_unlock(meta);
}

/* The first range that ends after `offset` and is stale or held; else one beyond the volume. */
static struct range next_needed(const void *arg, uint64_t offset)
{
	const struct meta *meta = arg;
	const struct range *stale = ranges_next(&meta->stale, offset);
	struct range first = stale ? *stale : (struct range){ UINT64_MAX, UINT64_MAX };

	for (const struct map_hold *hold = meta->holds; hold; hold = hold->next)
		if (hold->range.end > offset && hold->range.start < first.start)
			first = hold->range;
	return first;
}

static int trim(struct meta *meta, struct state *next, void *arg)
{
	(void)arg;
	records_trim(&next->maps, &meta->now->state.maps, next_needed, meta);
	return 0;
}

int meta_trim_records(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc = 0;

	meta_lock(meta);
	trim(meta, &meta->next, NULL);
	if (!records_equal(&meta->next.maps, &meta->now->state.maps)) {
		rc = epoch_commit(meta, trim, NULL);
		/* An older library refuses a member while either superblock has a record. */
		if (!rc && !meta->now->state.maps.count)
			rc = epoch_commit(meta, NULL, NULL);
	}
	meta->trim_due = rc;
	meta_unlock(meta);
	return rc;
}
