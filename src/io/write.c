/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_write(), pmraid_writev() and pmraid_zero(): checking a batch, and choosing its path. */
#include <inttypes.h>

#include "base/probe.h"
#include "io/atomic.h"
#include "io/overlap.h"
#include "io/round.h"
#include "io/staging.h"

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

static inline enum write_kind kind_of(unsigned flags)
{
	return flags == PMRAID_WRITE_FRESH ? WRITE_FRESH : WRITE_USUAL;
}

static inline int write_admitted(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
				 unsigned flags)
{
	unsigned ticket = grace_enter(&vol->grace);
	int rc = flags & ATOMIC_FLAGS
			 ? write_atomically(vol, iov, count, !(flags & PMRAID_WRITE_ATOMIC))
			 : write_extents(vol, iov, count, kind_of(flags));

	leave_after_writing(&vol->changes, &vol->grace, ticket, iov, count);
	return rc;
}

static __attribute__((noinline)) int write_staged(struct pmraid *vol, const struct pmraid_iov *iov,
						  size_t count, unsigned flags)
{
	struct staging staging;
	int rc = staging_begin(&staging, iov, count);

	while (!rc && staging_next(vol, &staging))
		rc = write_admitted(vol, staging.extents, staging.count, flags);
	return rc;
}

static inline int write_batch(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			      unsigned flags)
{
	int rc = check_batch(vol, iov, count, flags);

	if (likely(!rc))
		rc = meta_admit(vol, ALLOW_WRITES);
	if (unlikely(rc))
		return rc < 0 ? rc : 0;
	return unlikely(needs_staging(iov, count)) ? write_staged(vol, iov, count, flags)
						   : write_admitted(vol, iov, count, flags);
}

/* Whether there is nothing to refuse or prepare. */
static inline bool is_ready(const struct pmraid *vol, const struct pmraid_iov *extent)
{
	return volume_allows(vol, ALLOW_WRITES) && extent->len && extent->buf &&
	       fits(extent->offset, extent->len, vol->geometry->size) &&
	       !is_fragile(extent->buf, extent->len);
}

static __attribute__((noinline)) int write_any(struct pmraid *vol, const void *buf, size_t len,
					       uint64_t offset, unsigned flags)
{
	if (unlikely(!buf && len))
		return refuse(-EINVAL, "the buffer is NULL; to write zeros, use pmraid_zero()");
	return write_batch(vol, &(struct pmraid_iov){ offset, buf, len }, 1, flags);
}

static inline bool takes_one_piece(struct pmraid *vol, const struct pmraid_iov *extent,
				   unsigned flags)
{
	return (likely(!(flags & ~PMRAID_WRITE_FRESH)) ||
		(!(flags & ~WRITE_FLAGS) && volume_allows(vol, ALLOW_WRITES) &&
		 is_atomic_in_place(vol, extent))) &&
	       likely(is_ready(vol, extent));
}

int pmraid_write(struct pmraid *vol, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct pmraid_iov extent = { offset, buf, len };
	int rc;

	PROBE(write_start, vol, offset, len, flags);
	if (unlikely(!takes_one_piece(vol, &extent, flags) ||
		     !write_one_piece(vol, &extent, kind_of(flags), &rc)))
		rc = write_any(vol, buf, len, offset, flags);
	PROBE(write_done, rc);
	return rc;
}

static inline int check_buffers(const struct pmraid_iov *iov, size_t count)
{
	if (unlikely(!iov && count))
		return refuse(-EINVAL, "the array of extents is NULL; pass one of %zu", count);
	for (size_t i = 0; i < count; i++)
		if (unlikely(!iov[i].buf && iov[i].len))
			return refuse(-EINVAL,
				      "the buffer of extent %zu is NULL; to write zeros, use "
				      "pmraid_zero()",
				      i);
	return 0;
}

int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	int rc;

	PROBE(writev_start, vol, iov, count, flags);
	rc = check_buffers(iov, count);
	if (likely(!rc))
		rc = write_batch(vol, iov, count, flags);
	PROBE(writev_done, rc);
	return rc;
}

int pmraid_zero(struct pmraid *vol, size_t len, uint64_t offset, unsigned flags)
{
	int rc;

	PROBE(write_start, vol, offset, len, flags);
	rc = write_batch(vol, &(struct pmraid_iov){ offset, NULL, len }, 1, flags);
	PROBE(write_done, rc);
	return rc;
}
