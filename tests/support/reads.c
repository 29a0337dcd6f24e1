/* SPDX-License-Identifier: BSD-3-Clause */
#include "reads.h"

#include <string.h>

#define PATTERN 0xa5
#define MARGIN_BYTES ((size_t)64)

/* The margin before a buffer varies, and with it the buffer's alignment. */
static size_t lead_of(size_t index)
{
	return MARGIN_BYTES + index * 13 % MARGIN_BYTES;
}

void reads_add(struct reads *reads, size_t len, uint64_t offset)
{
	size_t lead = lead_of(reads->count);
	char *block = malloc(lead + len + MARGIN_BYTES);

	assert_non_null(block);
	assert_true(reads->count < MOST_READS);
	memset(block, PATTERN, lead + len + MARGIN_BYTES);
	reads->iov[reads->count++] = (struct pmraid_read_iov){ offset, block + lead, len };
}

void reads_add_strided(struct reads *reads, size_t count, size_t len, uint64_t offset,
		       uint64_t stride)
{
	for (size_t i = 0; i < count; i++)
		reads_add(reads, len, offset + i * stride);
}

void reads_add_random(struct reads *reads, struct rng *rng, size_t count, uint64_t span_bytes)
{
	static const size_t longest[] = { 0, 70, 70, 600, 600, 9000, 9000, 200 * KIB };

	for (size_t i = 0; i < count; i++) {
		size_t len = rng_below(rng, longest[rng_below(rng, COUNT_OF(longest))] + 1);
		uint64_t offset = rng_below(rng, span_bytes - len + 1);

		if (!rng_below(rng, 4)) {
			len -= len % (4 * KIB);
			offset -= offset % (4 * KIB);
		}
		reads_add(reads, len, offset);
	}
}

static void assert_pattern(const void *bytes, size_t len, size_t index)
{
	for (size_t at = 0; at < len; at++)
		if (((const uint8_t *)bytes)[at] != PATTERN)
			fail_test("a byte in or beside the buffer of extent %zu has changed",
				  index);
}

void reads_compare(const struct fixture *fix, const struct reads *reads, size_t count)
{
	for (size_t i = 0; i < reads->count; i++) {
		const struct pmraid_read_iov *extent = &reads->iov[i];
		const char *buf = extent->buf;

		assert_pattern(buf - MARGIN_BYTES, MARGIN_BYTES, i);
		assert_pattern(buf + extent->len, MARGIN_BYTES, i);
		if (i < count)
			model_compare(fix, buf, extent->len, extent->offset);
	}
}

void assert_reads_untouched(const struct reads *reads)
{
	for (size_t i = 0; i < reads->count; i++)
		assert_pattern(reads->iov[i].buf, reads->iov[i].len, i);
}

void reads_clear(struct reads *reads)
{
	for (size_t i = 0; i < reads->count; i++)
		free((char *)reads->iov[i].buf - lead_of(i));
	reads->count = 0;
}

void reads_check(struct fixture *fix, struct reads *reads)
{
	assert_ok(pmraid_readv(fix->vol, reads->iov, reads->count));
	reads_compare(fix, reads, reads->count);
	reads_clear(reads);
}

void reads_check_random(struct fixture *fix, uint64_t span_bytes)
{
	struct reads reads = { 0 };

	reads_add_random(&reads, &fix->rng, 1 + rng_below(&fix->rng, 100), span_bytes);
	reads_check(fix, &reads);
}
