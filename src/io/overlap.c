/* SPDX-License-Identifier: BSD-3-Clause */
/* Quick tests rule out most extents, and only the others are compared with those before them. */
#include "io/overlap.h"

#include <errno.h>

#include "base/error.h"
#include "format/record.h"

#define NEAR ATOMIC_MAX_EXTENTS
/* Up to so many extents, comparing them all costs less than setting up the table. */
#define FEW_EXTENTS 32
#define TABLE_SHIFT 12

static bool overlap(const struct pmraid_iov *a, const struct pmraid_iov *b)
{
	return a->len && b->len && a->offset < b->offset + b->len && b->offset < a->offset + a->len;
}

/* It has no branch to mispredict, and may also be true of extents that only touch. */
static bool meets_any(const struct pmraid_iov *extent, const struct pmraid_iov *others,
		      size_t count)
{
	unsigned meets = 0;

	for (size_t i = 0; i < count; i++)
		meets |= extent->offset + extent->len - others[i].offset <
			 extent->len + others[i].len;
	return meets;
}

static inline int check_one(const struct pmraid_iov *iov, size_t i)
{
	size_t earliest = i - min64(i, NEAR);

	if (likely(!meets_any(&iov[i], iov + earliest, i - earliest)))
		return 0;
	for (size_t other = earliest; other < i; other++)
		if (overlap(&iov[i], &iov[other]))
			return refuse(-EINVAL,
				      "extents %zu and %zu overlap; merge them, or write them in "
				      "separate calls",
				      other, i);
	return 0;
}

/* Whether each extent lies above or below all of those before it, as in a sorted batch. */
static bool grows_outwards(const struct pmraid_iov *iov, size_t count)
{
	uint64_t start = UINT64_MAX, end = 0;

	for (const struct pmraid_iov *extent = iov; extent < iov + count; extent++) {
		if (!extent->len)
			continue;
		if (extent->offset < end && start < extent->offset + extent->len)
			return false;
		start = min64(start, extent->offset);
		end = max64(end, extent->offset + extent->len);
	}
	return true;
}

/*
 * The volume is divided into units as long as the longest extent, so that each extent touches one
 * or two. A hash table says which extent last touched a unit. Collisions, and numbers that wrap
 * round, can only cause a needless comparison.
 */
static __attribute__((noinline)) int check_by_units(const struct pmraid_iov *iov, size_t count)
{
	uint16_t touched_by[1 << TABLE_SHIFT] = { 0 };
	unsigned shift = 0;

	for (size_t i = 0; i < count; i++)
		while (bit(shift) < iov[i].len)
			shift++;
	for (size_t i = 0; i < count; i++) {
		uint64_t last = (iov[i].offset + iov[i].len - 1) >> shift;
		uint16_t number = (uint16_t)(i + NEAR + 1);
		bool near = false;
		int rc;

		for (uint64_t unit = iov[i].offset >> shift; iov[i].len && unit <= last; unit++) {
			uint16_t *entry = &touched_by[golden_hash(unit, TABLE_SHIFT)];

			near |= (uint16_t)(number - *entry) <= NEAR;
			*entry = number;
		}
		rc = near ? check_one(iov, i) : 0;
		if (unlikely(rc))
			return rc;
	}
	return 0;
}

int check_overlaps(const struct pmraid_iov *iov, size_t count)
{
	int rc = 0;

	if (grows_outwards(iov, count))
		return 0;
	if (count > FEW_EXTENTS)
		return check_by_units(iov, count);
	for (size_t i = 1; !rc && i < count; i++)
		rc = check_one(iov, i);
	return rc;
}
