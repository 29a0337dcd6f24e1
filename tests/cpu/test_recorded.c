/* SPDX-License-Identifier: BSD-3-Clause */
/* How each kernel stores and flushes, as the persistence seam's recorder sees it. */
#include <errno.h>
#include <string.h>

#include "cpu/persist.h"
#include "harness.h"

#define WAYS 3
#define BLOCK_BYTES 256

enum byte_state {
	UNTOUCHED,
	CACHED,
	FLUSHED,
	STREAMED
};
enum operation {
	STORE,
	STREAM,
	STREAM_SUM,
	MIRROR,
	FOLD_P,
	FOLD_PQ
};

static struct recording {
	struct buffer media[WAYS], src;
	uint8_t states[WAYS][MAX_LEN];
	unsigned ways, last_way, flushes, fences;
	enum fence_site site;
} seen;

#define expect(condition)                                                                          \
	do {                                                                                       \
		if (!(condition))                                                                  \
			fail_test("%s: %zu bytes at %p: not true: %s", kernel->name, seen.src.len, \
				  (void *)seen.media[0].bytes, #condition);                        \
	} while (0)

/* The member that holds all of the range. */
static unsigned way_of(const void *media, size_t len)
{
	for (unsigned way = 0; way < seen.ways; way++) {
		size_t at = (uintptr_t)media - (uintptr_t)seen.media[way].bytes;

		if (at <= seen.src.len && len <= seen.src.len - at)
			return way;
	}
	fail_test("%s: %zu bytes at %p are outside the range", kernel->name, len, media);
}

void recorder_store(void *media, const void *src, size_t len, bool streamed)
{
	unsigned way = way_of(media, len);
	size_t at = (size_t)((char *)media - seen.media[way].bytes);
	size_t into_word = (uintptr_t)media % sizeof(uint64_t);
	bool word_is_in_range =
		at >= into_word && at - into_word + sizeof(uint64_t) <= seen.src.len;

	expect((uintptr_t)media % len == 0);
	expect(len % sizeof(uint64_t) == 0 || !word_is_in_range);
	for (size_t i = at; i < at + len; i++) {
		expect(seen.states[way][i] == UNTOUCHED);
		seen.states[way][i] = streamed ? STREAMED : CACHED;
	}
	/* In a write of whole XPLines, the kernel changes member only between XPLines. */
	if (way != seen.last_way && seen.src.len % BLOCK_BYTES == 0 &&
	    (uintptr_t)seen.media[0].bytes % LINE_BYTES == 0)
		expect(at % BLOCK_BYTES == 0);
	seen.last_way = way;
	memcpy(media, src, len);
	/* Acts as the worst racing caller: a second load of these bytes gets other values. */
	for (size_t i = at; i < at + len; i++)
		seen.src.bytes[i] = (char)~seen.src.before[i];
}

void recorder_flush(const void *media, size_t len)
{
	unsigned way = way_of(media, len);
	uint8_t *states = seen.states[way] + ((const char *)media - seen.media[way].bytes);

	for (size_t i = 0; i < len; i++) {
		expect(states[i] == CACHED);
		states[i] = FLUSHED;
	}
	seen.flushes++;
}

void recorder_fence(enum fence_site site)
{
	seen.fences++;
	seen.site = site;
}

int recorder_sync(const void *media, size_t len, enum fence_site site)
{
	(void)media;
	(void)len;
	seen.site = site;
	return -EIO;
}

static void fold_into_zeros(size_t len, bool flush, bool has_q)
{
	struct buffer p = buffer_anywhere(WAYS + 1, len), q = buffer_anywhere(WAYS + 2, len);

	kernel->store_fold(seen.media[0].bytes, seen.src.bytes, len, flush,
			   &(struct fold){ .out = p.bytes },
			   has_q ? &(struct fold){ .out = q.bytes } : NULL, 1);
	assert_buffer(p, seen.src.before, "P");
	assert_buffer(q, has_q ? seen.src.before : q.before, "Q");
}

static void stream_sum_with_zeros(size_t len, bool flush)
{
	static const char nothing[MAX_LEN];
	struct buffer sum = buffer_anywhere(WAYS + 1, len);
	struct addends addends = { nothing, seen.src.bytes, 1, { nothing, nothing } };

	kernel->stream_sum(seen.media[0].bytes, sum.bytes, &addends, len, flush);
	assert_buffer(sum, seen.src.before, "the sum");
}

/* Whole lines are streamed, in long writes, by kernels that can. The rest is flushed on request. */
static void check_states(enum operation operation, size_t len, size_t offset, bool flush)
{
	bool streams = strcmp(kernel->name, "portable") != 0 &&
		       (operation == STREAM || operation == STREAM_SUM || len >= BLOCK_BYTES);
	uint8_t expected[MAX_LEN];

	memset(expected, flush ? FLUSHED : CACHED, len);
	if (streams) {
		size_t head = -offset % LINE_BYTES;

		memset(expected + head, STREAMED, (len - head) / LINE_BYTES * LINE_BYTES);
	}
	for (unsigned way = 0; way < seen.ways; way++) {
		expect(memcmp(seen.states[way], expected, len) == 0);
		assert_buffer(seen.media[way], seen.src.before, "media");
	}
	expect(flush || seen.flushes == 0);
	expect(seen.fences == 0);
}

static void record(enum operation operation, size_t len, size_t offset, bool flush)
{
	char *media[WAYS];

	seen.ways = operation == MIRROR ? 2 + (unsigned)rng_below(&rng, WAYS - 1) : 1;
	seen.last_way = seen.flushes = seen.fences = 0;
	seen.src = buffer_anywhere(WAYS, len);
	for (unsigned way = 0; way < seen.ways; way++) {
		seen.media[way] = buffer_at(way, len, offset);
		media[way] = seen.media[way].bytes;
		memset(seen.states[way], UNTOUCHED, len);
	}
	if (operation == STORE)
		kernel->store(seen.media[0].bytes, seen.src.bytes, len, flush);
	else if (operation == STREAM)
		kernel->stream(seen.media[0].bytes, seen.src.bytes, len, flush);
	else if (operation == STREAM_SUM)
		stream_sum_with_zeros(len, flush);
	else if (operation == MIRROR)
		kernel->mirror(media, seen.ways, seen.src.bytes, len, flush);
	else
		fold_into_zeros(len, flush, operation == FOLD_PQ);
	check_states(operation, len, offset, flush);
}

static void record_any(size_t len, size_t offset, bool flush)
{
	static const enum operation operations[] = { STORE, MIRROR, FOLD_P, FOLD_PQ };

	if (offset == 0 && len % LINE_BYTES == 0) {
		for (enum operation each = STORE; each <= FOLD_PQ; each++)
			record(each, len, offset, flush);
	} else {
		record(operations[rng_below(&rng, COUNT_OF(operations))], len, offset, flush);
	}
}

static void record_flushed(size_t len, size_t offset)
{
	record_any(len, offset, true);
}

static void every_byte_is_streamed_or_flushed_in_whole_words(void **state)
{
	(void)state;
	sweep(record_flushed);
}

static void record_unflushed(size_t len, size_t offset)
{
	record_any(len, offset, false);
}

static void nothing_is_flushed_on_eadr(void **state)
{
	(void)state;
	sweep(record_unflushed);
}

static void fences_and_syncs_reach_the_recorder(void **state)
{
	(void)state;
	seen.fences = 0;
	persist_fence(FENCE_PARITY_RECORD);
	assert_int_equal(seen.fences, 1);
	assert_int_equal(seen.site, FENCE_PARITY_RECORD);
	assert_int_equal(persist_sync(&seen, 1, FENCE_MIRROR_DATA), -EIO);
	assert_int_equal(seen.site, FENCE_MIRROR_DATA);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_is_streamed_or_flushed_in_whole_words),
		cmocka_unit_test(nothing_is_flushed_on_eadr),
		cmocka_unit_test(fences_and_syncs_reach_the_recorder),
	};

	return run_for_kernels(tests, COUNT_OF(tests)) != 0;
}
