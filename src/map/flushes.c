/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/flushes.h"

#include "io/atomic.h"
#include "io/round.h"
#include "map/address_table.h"
#include "map/revoke.h"

/* The map is looked at after its bytes are carried, as it may have lost some until then. */
static int check_flush(const struct flush *flush)
{
	bool revoked = atomic_load(&flush->map->hold.revoked);

	if (atomic_load(&flush->map->uses) != flush->uses)
		return refuse(-EINVAL,
			      "a range was flushed, and another thread unmapped it before this "
			      "drain, so it may not be durable; drain before any unmap");
	return revoked ? refuse_revoked(flush->map) : 0;
}

/* Persists those of some flushes that are to the handle's maps. */
static int persist(struct pmraid *vol, const struct flush *flushes, unsigned count)
{
	struct pmraid_iov extents[MOST_FLUSHES];
	size_t taken = 0;
	unsigned ticket;
	int rc;

	for (const struct flush *flush = flushes; flush < flushes + count; flush++)
		if (flush->handle == vol->serial && atomic_load(&flush->map->uses) == flush->uses)
			extents[taken++] =
				(struct pmraid_iov){ flush->range.start, NULL,
						     flush->range.end - flush->range.start };
	rc = taken ? io_admit(vol) : 0;
	if (taken && !rc) {
		ticket = grace_enter(&vol->grace);
		rc = write_extents(vol, extents, taken, WRITE_PERSIST);
		grace_leave(&vol->grace, ticket);
	}
	for (const struct flush *flush = flushes; flush < flushes + count; flush++) {
		int error = flush->handle == vol->serial ? check_flush(flush) : 0;

		rc = error ? error : rc;
	}
	return rc;
}

static void forget(struct flushes *flushes, uint64_t handle)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < flushes->count; i++)
		if (flushes->at[i].handle != handle)
			flushes->at[kept++] = flushes->at[i];
	flushes->count = kept;
}

int flushes_drain(struct pmraid *vol)
{
	struct flushes *flushes = (void *)thread_heap.flushes;
	int rc;

	if (!has_flushes())
		return 0;
	rc = persist(vol, flushes->at, flushes->count);
	forget(flushes, vol->serial);
	return rc;
}

static bool has_serial(struct pmraid *vol, void *serial)
{
	return vol->serial == *(const uint64_t *)serial;
}

/* Flushes that fail are kept, so that the drain reports them too. */
static int make_room(struct pmraid *vol, struct flushes *flushes)
{
	uint64_t oldest = flushes->at->handle;
	int rc = persist(vol, flushes->at, flushes->count);

	if (!rc)
		forget(flushes, vol->serial);
	/* Another thread may have closed a handle, whose flushes no drain can come for. */
	if (oldest != vol->serial && !handles_visit(has_serial, &oldest))
		forget(flushes, oldest);
	return rc;
}

static struct flushes *own_flushes(void)
{
	if (unlikely(!thread_heap.flushes) &&
	    thread_heap_allocate(&thread_heap.flushes, sizeof(struct flushes)))
		memset(thread_heap.flushes, 0, sizeof(struct flushes));
	return (void *)thread_heap.flushes;
}

int flushes_note(struct pmraid *vol, const struct map *map, struct range range)
{
	struct flush flush = { vol->serial,
			       map,
			       atomic_load(&map->uses),
			       { round_down(range.start, LINE_BYTES),
				 round_up(range.end, LINE_BYTES) } };
	struct flushes *flushes = own_flushes();
	struct flush *last = flushes && flushes->count ? &flushes->at[flushes->count - 1] : NULL;
	int rc = 0;

	if (last && last->map == map && last->uses == flush.uses &&
	    last->range.start <= flush.range.end && flush.range.start <= last->range.end) {
		last->range.start = min64(last->range.start, flush.range.start);
		last->range.end = max64(last->range.end, flush.range.end);
		return 0;
	}
	if (unlikely(last && flushes->count == MOST_FLUSHES))
		rc = make_room(vol, flushes);
	if (unlikely(!flushes || flushes->count == MOST_FLUSHES))
		return rc ? rc : persist(vol, &flush, 1);
	flushes->at[flushes->count++] = flush;
	return rc;
}
