/* SPDX-License-Identifier: BSD-3-Clause */
#include "writes.h"

#include <errno.h>

#include "maps.h"
#include "writer.h"

#define ATOMIC PMRAID_WRITE_ATOMIC
#define EACH PMRAID_WRITE_ATOMIC_EACH
#define FRESH PMRAID_WRITE_FRESH

static int write_one(const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	(void)count;
	return pmraid_write(writer.vol, iov->buf, iov->len, iov->offset, flags);
}

static int write_batch(const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	return pmraid_writev(writer.vol, iov, count, flags);
}

static int write_zeros(const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	(void)count;
	return pmraid_zero(writer.vol, iov->len, iov->offset, flags);
}

static char *address_of(const struct pmraid_iov *iov)
{
	return (char *)writer.map + iov->offset;
}

/* What a revocation has cut short is old or new, and is written again without the map. */
static int or_write(int result, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	return is_revocation(result) ? write_batch(iov, count, flags) : result;
}

static int store_and_persist(const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	int result =
		store_in_map(iov) ? pmraid_persist(writer.vol, address_of(iov), iov->len) : -EIO;

	return or_write(result, iov, count, flags);
}

static int store_and_drain(const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	int result = 0, drained;

	for (const struct pmraid_iov *next = iov; !result && next < iov + count; next++)
		result = store_in_map(next) ? pmraid_flush(writer.vol, address_of(next), next->len)
					    : -EIO;
	drained = pmraid_drain(writer.vol);
	return or_write(result ? result : drained, iov, count, flags);
}

static int copy_to_map(const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	int result = pmraid_copy(writer.vol, address_of(iov), iov->buf, iov->len);

	return or_write(result, iov, count, flags);
}

#define LANE_EXTENTS 128
#define MAPPED .needs = STORABLE, .mapped = true
#define EXTENTS(count, bytes, alignment)                                                           \
	.most_extents = (count), .most_bytes = (bytes), .align = (alignment)

const struct write_kind write_kinds[] = {
	{ "plain", write_one, 0, EXTENTS(1, 128 * KIB, 8) },
	{ "blocks", write_one, 0, EXTENTS(1, 64 * KIB, 4 * KIB) },
	{ "rows", write_one, 0, EXTENTS(1, MOST_BYTES, ROWS) },
	{ "ragged", write_one, 0, EXTENTS(1, 32 * KIB, 1) },
	{ "batch", write_batch, 0, EXTENTS(16, 16 * KIB, 1) },
	{ "fresh", write_one, FRESH, EXTENTS(1, 128 * KIB, 1) },
	{ "fresh rows", write_batch, FRESH, EXTENTS(2, 128 * KIB, ROWS) },
	{ "atomic", write_one, ATOMIC, EXTENTS(1, MOST_BYTES, 1) },
	{ "atomic batch", write_batch, ATOMIC, EXTENTS(8, 32 * KIB, 8) },
	{ "atomic crumbs", write_batch, ATOMIC | FRESH, EXTENTS(LANE_EXTENTS, 2 * KIB, 1) },
	{ "neighbours", write_batch, 0, EXTENTS(32, 8 * KIB, 1), .joined = true },
	{ "fresh neighbours", write_batch, FRESH, EXTENTS(8, 32 * KIB, 1), .joined = true },
	{ "atomic each", write_batch, EACH, EXTENTS(MOST_EXTENTS, 2 * KIB, 1), .joined = true },
	{ "zero", write_zeros, 0, EXTENTS(1, 128 * KIB, 1), .zeros = true },
	{ "atomic zero", write_zeros, ATOMIC, EXTENTS(1, 128 * KIB, 1), .zeros = true },
	{ "pages", write_batch, 0, EXTENTS(8, 64 * KIB, PAGES), STRIPS },
	{ "fresh pages", write_batch, FRESH, EXTENTS(32, 1, PAGES), STRIPS },
	{ "atomic page", write_one, ATOMIC | FRESH, EXTENTS(1, 1, PAGES), STRIPS },
	{ "atomic pages", write_batch, EACH, EXTENTS(32, 1, PAGES), STRIPS, .joined = true },
	{ "persisted", store_and_persist, 0, EXTENTS(1, 32 * KIB, 8), MAPPED },
	{ "flushed", store_and_drain, 0, EXTENTS(MOST_EXTENTS, KIB, 8), MAPPED, .joined = true },
	{ "copied", copy_to_map, 0, EXTENTS(1, 128 * KIB, 1), MAPPED },
	{ "copied lines", copy_to_map, 0, EXTENTS(1, 8 * KIB, 64), MAPPED },
};
const unsigned write_kind_count = COUNT_OF(write_kinds);
_Static_assert(COUNT_OF(write_kinds) <= MOST_TABLE_ROWS, "the shared counts each kind");

struct range pick_range(struct rng *rng, uint64_t most_bytes, uint64_t align)
{
	uint64_t unit = align == ROWS	 ? shared->row_bytes
			: align == PAGES ? strip_page_bytes()
					 : align;
	/* Half of the lengths are even over the orders of magnitude, so that small ones come up. */
	uint64_t most = rng_below(rng, 2) ? most_bytes : most_bytes >> rng_below(rng, 14);
	uint64_t len = (1 + rng_below(rng, most / unit)) * unit;
	uint64_t offset = rng_below(rng, 8) ? shared->hot[rng_below(rng, HOT_SPOTS)] +
						      rng_below(rng, HOT_BYTES)
					    : rng_below(rng, shared->size);

	offset -= offset % unit;
	return (struct range){ offset, least(len, shared->size - offset) };
}

unsigned pick_extents(struct rng *rng, const struct write_kind *kind, struct range *extents)
{
	unsigned count = 1 + (unsigned)rng_below(rng, kind->most_extents);
	uint64_t total = 0;

	for (unsigned i = 0; i < count; i++) {
		extents[i] = pick_range(rng, kind->most_bytes, kind->align);
		if (kind->joined && i && rng_below(rng, 8) &&
		    end_of(extents[i - 1]) + extents[i].len <= shared->size)
			extents[i].offset = end_of(extents[i - 1]);
		total += extents[i].len;
		if (total > MOST_BYTES)
			return i;
	}
	return count;
}
