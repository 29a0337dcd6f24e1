/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_persist(), pmraid_flush(), pmraid_drain() and pmraid_copy(): making stores to a map
 * durable. */
#include "base/probe.h"
#include "io/atomic.h"
#include "io/round.h"
#include "io/staging.h"
#include "map/flushes.h"
#include "map/revoke.h"

/* Whether a range is within what the caller asked to have mapped. */
static inline bool was_asked_for(const struct map *map, const struct pmraid *vol, const void *addr,
				 size_t len)
{
	/* The second look at the owner rules out an entry that was reused in between. */
	return atomic_load(&map->vol) == vol &&
	       fits((uintptr_t)addr - (uintptr_t)map->addr, len, map->len) &&
	       atomic_load(&map->vol) == vol;
}

static inline const struct map *map_with(const struct pmraid *vol, const void *addr, size_t len)
{
	static _Thread_local const struct map *last STATIC_TLS;
	const struct map *map = last;

	if (likely(map && was_asked_for(map, vol, addr, len)))
		return map;
	for (map = maps_first(); map && !was_asked_for(map, vol, addr, len);)
		map = map->in_pool.next;
	last = map;
	return map;
}

static int refuse_range(const struct pmraid *vol, const void *addr, size_t len)
{
	const struct map *map = map_with(vol, addr, 1);

	if (!map)
		return refuse(
			-EINVAL,
			"%zu bytes at %p are not within a map of this volume; use an address that "
			"pmraid_map() gave for this handle",
			len, addr);
	return refuse(-EINVAL,
		      "%zu bytes at %p are not within a map of this volume: they run %zu past the "
		      "end of theirs; shorten the range, or map more",
		      len, addr, len - (size_t)(map->addr + map->len - (const char *)addr));
}

static void flush_range(void *arg)
{
	const struct member *range = arg;

	persist_flush(range->base, range->bytes);
}

static bool flush_guarded(const void *addr, size_t len)
{
	struct member range; /* a guard reads only `base` and `bytes` */
	struct member *guarded = &range;
	struct fault fault;

	range.base = (char *)addr - (uintptr_t)addr % LINE_BYTES;
	range.bytes = len + (uintptr_t)addr % LINE_BYTES;
	return guard_run(&guarded, 1, flush_range, &range, &fault);
}

/*
 * Has the next fence msync a range. That goes through the members, so that a write-back error,
 * which Linux reports only once, is remembered.
 */
static bool add_pages(const struct pmraid *vol, uint64_t offset, size_t len,
		      struct pending *pending)
{
	for (uint64_t end = min64(offset + len, vol->geometry->size); offset < end;) {
		struct place place = volume_place(vol, offset);
		struct member *member = group_members(place.group)->holder[0];

		if (!member)
			return false;
		place.len = min64(place.len, end - offset);
		pending_include(pending, member, place.group->data_offset + place.offset,
				place.len);
		offset += place.len;
	}
	return true;
}

/* For a writable map without a primary: the program's own stores are all that there is to flush. */
static inline int flush_plain(struct pmraid *vol, const struct map *map, const void *addr,
			      size_t len, bool fences)
{
	bool durable = !map->flush || flush_guarded(addr, len);

	if (fences || map->sync) {
		unsigned ticket = grace_enter(&vol->grace);
		struct pending pending;

		pending_init(&pending);
		if (map->sync)
			durable &= add_pages(vol, map_offset_of(map, addr), len, &pending);
		/* The caller's stores are durable before the call returns. */
		durable &= pending_fence(&pending, FENCE_MAP_PERSIST);
		grace_leave(&vol->grace, ticket);
	}
	if (unlikely(atomic_load(&map->hold.revoked)))
		return refuse_revoked(map);
	if (likely(durable))
		return 0;
	return refuse(-EIO, "a member under the map has failed, so the stores may be lost; "
			    "see pmraid detail");
}

static __attribute__((noinline)) int write_any(struct pmraid *vol, const struct pmraid_iov *extent,
					       enum write_kind kind)
{
	unsigned ticket = grace_enter(&vol->grace);
	int rc = write_extents(vol, extent, 1, kind);

	grace_leave(&vol->grace, ticket);
	return rc;
}

/* The map is looked at again afterwards, as a fault on the way may have taken stores from it. */
static inline __attribute__((always_inline)) int write_through(struct pmraid *vol,
							       const struct map *map,
							       const struct pmraid_iov *extent,
							       enum write_kind kind)
{
	int rc;

	if (unlikely(!write_one_piece(vol, extent, kind, &rc)))
		rc = write_any(vol, extent, kind);
	return unlikely(atomic_load(&map->hold.revoked)) ? refuse_revoked(map) : rc;
}

static inline struct range range_of(const struct map *map, const void *addr, size_t len)
{
	return (struct range){ map_offset_of(map, addr), map_offset_of(map, addr) + len };
}

int pmraid_drain(struct pmraid *vol)
{
	struct pending pending;
	int rc = volume_allows(vol, ALLOW_READS) ? 0 : volume_check_access(vol, ALLOW_READS);

	if (unlikely(rc))
		return rc;
	if (vol->geometry->has_redundancy)
		return flushes_drain(vol);
	pending_init(&pending);
	/* The lines that the thread has flushed are durable before the call returns. */
	pending_fence(&pending, FENCE_MAP_PERSIST);
	return 0;
}

int pmraid_flush(struct pmraid *vol, const void *addr, size_t len)
{
	const struct map *map;
	int rc = io_admit(vol);

	if (unlikely(rc) || !len)
		return rc;
	map = map_with(vol, addr, len);
	if (unlikely(!map))
		return refuse_range(vol, addr, len);
	if (!map->has_primary)
		return map->writable ? flush_plain(vol, map, addr, len, false) : 0;
	rc = flushes_note(vol, map, range_of(map, addr, len));
	return unlikely(atomic_load(&map->hold.revoked)) ? refuse_revoked(map) : rc;
}

/* Programs may round a range out, where a map shows more than was asked for and has no primary. */
static const struct map *map_rounded_to(const struct pmraid *vol, const void *addr, size_t len)
{
	for_each_map (map, vol)
		if (!map->fragile && map_holds(map, vol, addr, len))
			return map;
	return NULL;
}

static __attribute__((noinline)) int flush_and_drain(struct pmraid *vol, const void *addr,
						     size_t len)
{
	int flushed = pmraid_flush(vol, addr, len);
	int drained = flushes_drain(vol);

	return drained ? drained : flushed;
}

static inline __attribute__((always_inline)) int persist_range(struct pmraid *vol, const void *addr,
							       size_t len)
{
	const struct map *map;
	int rc = io_admit(vol);

	if (unlikely(rc))
		return rc;
	if (unlikely(!len))
		return pmraid_drain(vol);
	map = map_with(vol, addr, len);
	if (unlikely(!map))
		map = map_rounded_to(vol, addr, len);
	if (unlikely(!map))
		return refuse_range(vol, addr, len);
	if (unlikely(!map->writable))
		return pmraid_drain(vol);
	if (!map->has_primary)
		return flush_plain(vol, map, addr, len, true);
	if (has_flushes())
		return flush_and_drain(vol, addr, len);
	return write_through(vol, map, &(struct pmraid_iov){ map_offset_of(map, addr), NULL, len },
			     WRITE_PERSIST);
}

int pmraid_persist(struct pmraid *vol, const void *addr, size_t len)
{
	int rc;

	PROBE(persist_start, vol, addr, len);
	rc = persist_range(vol, addr, len);
	PROBE(persist_done, rc);
	return rc;
}

static inline int check_copy(const struct pmraid *vol, const struct map *map, const void *addr,
			     const void *src, size_t len)
{
	if (unlikely(!map))
		return refuse_range(vol, addr, len);
	if (unlikely(!map->writable))
		return refuse(-EACCES,
			      "the map at %p is read-only; map with PMRAID_MAP_WRITE, or use "
			      "pmraid_write()",
			      (void *)map->addr);
	if (unlikely(!src))
		return refuse(-EINVAL, "the source is NULL; to write zeros, use pmraid_zero()");
	if (unlikely((uintptr_t)src - (uintptr_t)addr < len ||
		     (uintptr_t)addr - (uintptr_t)src < len))
		return refuse(-EINVAL, "the source overlaps the destination; use memmove() and "
				       "pmraid_persist()");
	return unlikely(atomic_load(&map->hold.revoked)) ? refuse_revoked(map) : 0;
}

static __attribute__((noinline)) int copy_staged(struct pmraid *vol, const struct map *map,
						 const struct pmraid_iov *extent)
{
	struct staging staging;
	int rc = staging_begin(&staging, extent, 1);

	while (!rc && staging_next(vol, &staging))
		rc = write_through(vol, map, staging.extents,
				   map->has_primary ? WRITE_COPY : WRITE_USUAL);
	return rc;
}

static inline __attribute__((always_inline)) int copy_range(struct pmraid *vol, void *addr,
							    const void *src, size_t len)
{
	struct pmraid_iov extent = { 0, src, len };
	const struct map *map;
	int rc = io_admit(vol);

	if (unlikely(rc))
		return rc;
	if (unlikely(!len))
		return pmraid_drain(vol);
	map = map_with(vol, addr, len);
	rc = check_copy(vol, map, addr, src, len);
	if (unlikely(rc))
		return rc;
	extent.offset = map_offset_of(map, addr);
	if (is_fragile(src, len))
		rc = copy_staged(vol, map, &extent);
	else if (map->has_primary)
		rc = write_through(vol, map, &extent, WRITE_COPY);
	else
		rc = write_through(vol, map, &extent, WRITE_USUAL);
	return unlikely(has_flushes()) && !rc ? flushes_drain(vol) : rc;
}

int pmraid_copy(struct pmraid *vol, void *addr, const void *src, size_t len)
{
	int rc;

	PROBE(copy_start, vol, addr, len);
	rc = copy_range(vol, addr, src, len);
	PROBE(copy_done, rc);
	return rc;
}
