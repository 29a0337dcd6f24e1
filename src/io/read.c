/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_read() and pmraid_readv(): checking a call, and choosing its path. */
#include "base/probe.h"
#include "io/atomic.h"
#include "io/read_batch.h"
#include "io/read_run.h"
#include "io/read_strips.h"
#include "volume/map_list.h"

#define STAGED_BYTES (16 * KIB)

/* Most reads are of one run, and have nothing to overlap. */
static inline __attribute__((always_inline)) int
read_runs(struct pmraid *vol, char *dst, size_t len, uint64_t offset, bool checked)
{
	unsigned node = topology_here(&vol->topology);
	struct run run;

	run_locate(vol, node, dst, len, offset, &run);
	if (unlikely(run.len < len))
		return read_batch(vol, &(struct pmraid_read_iov){ offset, dst, len }, 1);
	if (likely(run_read_unlocked(vol, node, &run, checked)))
		return 0;
	return read_range(vol, dst, len, offset);
}

/* A function of its own, so that a volume without checksums pays nothing for them. */
static __attribute__((noinline)) int read_checked(struct pmraid *vol, char *dst, size_t len,
						  uint64_t offset)
{
	return read_runs(vol, dst, len, offset, true);
}

static inline __attribute__((always_inline)) int read_extent(struct pmraid *vol, char *dst,
							     size_t len, uint64_t offset)
{
	if (likely(!vol->geometry->has_strips_or_sums))
		return read_runs(vol, dst, len, offset, false);
	if (vol->geometry->page_bytes)
		return read_strips(vol, dst, len, offset);
	return read_checked(vol, dst, len, offset);
}

/*
 * For a buffer in a fragile map. A fault there may go to a handler that never returns, so it must
 * find no lock held, no guard set and no grace period entered.
 */
static __attribute__((noinline)) int read_staged(struct pmraid *vol, char *dst, size_t len,
						 uint64_t offset)
{
	_Alignas(LINE_BYTES) char staged[STAGED_BYTES];

	for (size_t done = 0, part; done < len; done += part) {
		unsigned ticket = grace_enter(&vol->grace);
		int rc;

		part = clip_to_unit(offset + done, len - done, sizeof(staged));
		rc = read_extent(vol, staged, part, offset + done);
		grace_leave(&vol->grace, ticket);
		if (rc)
			return rc;
		vol->kernel->load(dst + done, staged, part);
	}
	return 0;
}

static inline __attribute__((always_inline)) int read_one(struct pmraid *vol, void *buf, size_t len,
							  uint64_t offset)
{
	int rc = io_admit(vol);
	unsigned ticket;

	if (unlikely(rc))
		return rc;
	if (unlikely(!fits(offset, len, vol->geometry->size)))
		return volume_check_range(vol, offset, len);
	if (unlikely(!buf && len))
		return refuse(-EINVAL, "the buffer is NULL; pass one of %zu bytes", len);
	if (unlikely(!len))
		return 0;
	if (is_fragile(buf, len))
		return read_staged(vol, buf, len, offset);
	ticket = grace_enter(&vol->grace);
	rc = read_extent(vol, buf, len, offset);
	grace_leave(&vol->grace, ticket);
	return rc;
}

int pmraid_read(struct pmraid *vol, void *buf, size_t len, uint64_t offset)
{
	int rc;

	PROBE(read_start, vol, offset, len);
	rc = read_one(vol, buf, len, offset);
	PROBE(read_done, rc);
	return rc;
}

/* Refuses a bad batch before any buffer changes. */
static int check_extents(const struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	const uint64_t size = vol->geometry->size;

	if (unlikely(!iov && count))
		return refuse(-EINVAL, "the array of extents is NULL; pass one of %zu", count);
	for (size_t i = 0; i < count; i++) {
		if (unlikely(!fits(iov[i].offset, iov[i].len, size)))
			return volume_refuse_extent(vol, i, iov[i].offset, iov[i].len);
		if (unlikely(!iov[i].buf && iov[i].len))
			return refuse(-EINVAL,
				      "the buffer of extent %zu is NULL; pass one of %zu bytes", i,
				      iov[i].len);
	}
	return 0;
}

static inline bool has_fragile_buffer(const struct pmraid_read_iov *iov, size_t count)
{
	if (likely(!atomic_load_explicit(&fragile_bounds.high, memory_order_relaxed)))
		return false;
	for (size_t i = 0; i < count; i++)
		if (is_fragile(iov[i].buf, iov[i].len))
			return true;
	return is_fragile(iov, count * sizeof(*iov));
}

static __attribute__((noinline)) int read_singly(struct pmraid *vol,
						 const struct pmraid_read_iov *iov, size_t count)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < count; i++)
		rc = read_one(vol, iov[i].buf, iov[i].len, iov[i].offset);
	return rc;
}

static inline int read_many(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	int rc = io_admit(vol);
	unsigned ticket;

	if (likely(!rc))
		rc = check_extents(vol, iov, count);
	if (unlikely(rc || !count))
		return rc;
	if (unlikely(has_fragile_buffer(iov, count)))
		return read_singly(vol, iov, count);
	ticket = grace_enter(&vol->grace);
	if (count == 1 && iov->len)
		rc = read_extent(vol, iov->buf, iov->len, iov->offset);
	else if (vol->geometry->page_bytes)
		rc = read_strips_batch(vol, iov, count);
	else
		rc = read_batch(vol, iov, count);
	grace_leave(&vol->grace, ticket);
	return rc;
}

int pmraid_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	int rc;

	PROBE(readv_start, vol, iov, count);
	rc = read_many(vol, iov, count);
	PROBE(readv_done, rc);
	return rc;
}
