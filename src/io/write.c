/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_write(), pmraid_writev() and pmraid_zero(): checking a batch, and choosing its path. */
#include <inttypes.h>

#include "io/alone.h"
#include "io/atomic.h"
#include "io/cut.h"
#include "io/overlap.h"
#include "io/round.h"

#define ATOMIC_FLAGS (PMRAID_WRITE_ATOMIC | PMRAID_WRITE_ATOMIC_EACH)
#define WRITE_FLAGS (ATOMIC_FLAGS | PMRAID_WRITE_FRESH)

static int check_atomic_limits(const struct pmraid_iov *iov, size_t count)
{
	uint64_t total = 0;

	for (size_t i = 0; i < count && i < ATOMIC_MAX_EXTENTS; i++)
		total += iov[i].len;
	if (count <= ATOMIC_MAX_EXTENTS && total <= ATOMIC_MAX_BYTES)
		return 0;
	return refuse(-E2BIG,
		      "an atomic write holds at most %d extents and %" PRIu64 " KiB; split it up",
		      ATOMIC_MAX_EXTENTS, ATOMIC_MAX_BYTES / KIB);
}

static int check_each_limit(const struct pmraid_iov *iov, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (iov[i].len > ATOMIC_MAX_BYTES)
			return refuse(-E2BIG,
				      "extent %zu has %zu bytes, and an atomic one holds at most "
				      "%" PRIu64 " KiB; split it up",
				      i, iov[i].len, ATOMIC_MAX_BYTES / KIB);
	return 0;
}

/* Refuses a bad batch before anything changes. Return: 1 if there is nothing to write. */
static inline int check_batch(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			      unsigned flags)
{
	size_t any = 0;
	int rc = 0;

	if (unlikely(flags & ~WRITE_FLAGS))
		return refuse(-EINVAL, "unknown write flags %#x; use PMRAID_WRITE_*",
			      flags & ~WRITE_FLAGS);
	rc = io_admit(vol);
	if (unlikely(rc))
		return rc;
	if (unlikely(vol->access != MEMBER_WRITE))
		return volume_check_access(vol, ALLOW_WRITES);
	for (size_t i = 0; i < count; i++) {
		if (unlikely(!fits(iov[i].offset, iov[i].len, vol->geometry->size)))
			return count > 1 ? volume_refuse_extent(vol, i, iov[i].offset, iov[i].len)
					 : volume_check_range(vol, iov[i].offset, iov[i].len);
		any |= iov[i].len;
	}
	if (flags & PMRAID_WRITE_ATOMIC)
		rc = check_atomic_limits(iov, count);
	else if (flags & PMRAID_WRITE_ATOMIC_EACH)
		rc = check_each_limit(iov, count);
	if (!rc && count > 1)
		rc = check_overlaps(iov, count);
	return rc ? rc : !any;
}

static inline int write_batch(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			      unsigned flags)
{
	int rc = check_batch(vol, iov, count, flags);
	unsigned ticket;

	if (likely(!rc))
		rc = meta_admit(vol, ALLOW_WRITES);
	if (unlikely(rc))
		return rc < 0 ? rc : 0;
	ticket = grace_enter(&vol->grace);
	rc = flags & ATOMIC_FLAGS
		     ? write_atomically(vol, iov, count, !(flags & PMRAID_WRITE_ATOMIC))
		     : write_extents(vol, iov, count, flags & PMRAID_WRITE_FRESH);
	grace_leave(&vol->grace, ticket);
	return rc;
}

/*
 * The usual write: one piece, with nothing to refuse or prepare. The CPU starts on it while the
 * thread's last write still drains, but can look only so far ahead. So this path gets to its
 * prefetches in as few instructions as it can. Return: false to take the general path.
 */
static inline bool write_one_piece(struct pmraid *vol, const struct pmraid_iov *extent, bool fresh,
				   int *rc)
{
	struct cursor cursor = { extent, extent + 1, 0 };
	struct piece piece;
	unsigned ticket;

	if (!volume_allows(vol, ALLOW_WRITES) || !extent->len || !extent->buf ||
	    !fits(extent->offset, extent->len, vol->geometry->size))
		return false;
	cut_piece(vol, &cursor, &piece);
	if (piece.len < extent->len || (!thread_scratch && uses_scratch(piece.group)))
		return false;
	ticket = grace_enter(&vol->grace);
	*rc = prefetch_and_write(vol, &piece, fresh);
	grace_leave(&vol->grace, ticket);
	return true;
}

static __attribute__((noinline)) int write_any(struct pmraid *vol, const void *buf, size_t len,
					       uint64_t offset, unsigned flags)
{
	if (unlikely(!buf && len))
		return refuse(-EINVAL, "the buffer is NULL; to write zeros, use pmraid_zero()");
	return write_batch(vol, &(struct pmraid_iov){ offset, buf, len }, 1, flags);
}

int pmraid_write(struct pmraid *vol, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct pmraid_iov extent = { offset, buf, len };
	int rc;

	if ((likely(!(flags & ~PMRAID_WRITE_FRESH)) ||
	     (!(flags & ~WRITE_FLAGS) && volume_allows(vol, ALLOW_WRITES) &&
	      is_atomic_in_place(vol, &extent))) &&
	    likely(write_one_piece(vol, &extent, flags == PMRAID_WRITE_FRESH, &rc)))
		return rc;
	return write_any(vol, buf, len, offset, flags);
}

int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	if (unlikely(!iov && count))
		return refuse(-EINVAL, "the array of extents is NULL; pass one of %zu", count);
	for (size_t i = 0; i < count; i++)
		if (unlikely(!iov[i].buf && iov[i].len))
			return refuse(-EINVAL,
				      "the buffer of extent %zu is NULL; to write zeros, use "
				      "pmraid_zero()",
				      i);
	return write_batch(vol, iov, count, flags);
}

int pmraid_zero(struct pmraid *vol, size_t len, uint64_t offset, unsigned flags)
{
	return write_batch(vol, &(struct pmraid_iov){ offset, NULL, len }, 1, flags);
}
