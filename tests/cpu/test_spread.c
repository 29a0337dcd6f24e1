/* SPDX-License-Identifier: BSD-3-Clause */
/* The loops that spread pages over a row: against ISA-L and xxHash, and at the persistence seam. */
#include <isa-l/erasure_code.h>
#include <string.h>
#include <xxhash.h>

#include "base/bits.h"
#include "cpu/persist.h"
#include "harness.h"

#define MOST_MEMBERS 64
#define MOST_PAGES 8
#define MOST_BYTES (64 * KIB) /* of all pages, and of each member */

enum line_state {
	UNTOUCHED,
	CACHED,
	FLUSHED,
	STREAMED
};

static struct spread call;
static size_t total; /* of each member's bytes */
static char source[MOST_BYTES + LINE_BYTES];
static const char *pages[MOST_PAGES];
static char *targets[MOST_MEMBERS];
static _Alignas(LINE_BYTES) char members[MOST_MEMBERS][MOST_BYTES];
static char expected[MOST_MEMBERS][MOST_BYTES];
static char copy[MOST_MEMBERS * MOST_BYTES + 1];
static uint8_t states[MOST_MEMBERS][MOST_BYTES / sizeof(uint64_t)];

static void change_states(const void *address, size_t len, enum line_state from, enum line_state to)
{
	size_t index = (size_t)((const char *)address - members[0]) / MOST_BYTES;
	size_t at = (size_t)((const char *)address - members[0]) % MOST_BYTES;

	assert_true(index < call.data_members + call.parities && targets[index] &&
		    at + len <= total);
	for (size_t word = at / sizeof(uint64_t); word < (at + len) / sizeof(uint64_t); word++) {
		assert_int_equal(states[index][word], from);
		states[index][word] = (uint8_t)to;
	}
}

/* Acts as the worst racing caller: once bytes are stored, loading them again gives other values. */
void recorder_store(void *media, const void *src, size_t len, bool streamed)
{
	size_t index = (size_t)((char *)media - members[0]) / MOST_BYTES;
	size_t at = (size_t)((char *)media - members[0]) % MOST_BYTES;
	size_t in_page = index * call.fragment_bytes + at % call.fragment_bytes;

	assert_true((uintptr_t)media % len == 0 && len % sizeof(uint64_t) == 0);
	change_states(media, len, UNTOUCHED, streamed ? STREAMED : CACHED);
	memcpy(media, src, len);
	if (in_page < call.page_bytes)
		memset((char *)pages[at / call.fragment_bytes] + in_page, 0x5a, len);
}

void recorder_flush(const void *media, size_t len)
{
	change_states(media, len, CACHED, FLUSHED);
}

void recorder_fence(enum fence_site site)
{
	fail_test("%s fences at site %d", kernel->name, site);
}

int recorder_sync(const void *media, size_t len, enum fence_site site)
{
	fail_test("%s syncs %zu bytes at %p, at site %d", kernel->name, len, media, site);
}

static void work_out_expected(void)
{
	unsigned char coefficients[2 * MOST_MEMBERS], tables[32 * 2 * MOST_MEMBERS];
	unsigned char *chunks[MOST_MEMBERS];
	unsigned count = call.data_members;

	for (unsigned i = 0; i < count + call.parities; i++) {
		chunks[i] = (unsigned char *)expected[i];
		memset(expected[i], 0, total);
	}
	for (size_t page = 0; page < call.page_count; page++)
		for (size_t at = 0; at < call.page_bytes; at += LINE_BYTES)
			memcpy(&expected[at / call.fragment_bytes]
					[page * call.fragment_bytes + at % call.fragment_bytes],
			       pages[page] + at, LINE_BYTES);
	for (unsigned i = 0; i < count; i++) {
		coefficients[i] = 1;
		coefficients[count + i] = i ? gf_mul(coefficients[count + i - 1], 2) : 1;
	}
	ec_init_tables((int)count, (int)call.parities, coefficients, tables);
	ec_encode_data((int)total, (int)count, (int)call.parities, tables, chunks, chunks + count);
}

/* The pages are in reverse order and at any alignment, and some members are left out. */
static void prepare(size_t page_bytes, unsigned data_members, unsigned parities)
{
	size_t offset = rng_below(&rng, LINE_BYTES);

	call = (struct spread){
		.pages = pages,
		.page_count = 1 + rng_below(&rng, min64(MOST_PAGES, MOST_BYTES / page_bytes)),
		.page_bytes = page_bytes,
		.fragment_bytes =
			round_up((page_bytes + data_members - 1) / data_members, LINE_BYTES),
		.data_members = data_members,
		.parities = parities,
		.media = targets,
		.flush = rng_below(&rng, 2),
	};
	total = call.page_count * call.fragment_bytes;
	rng_fill(&rng, source + offset, call.page_count * page_bytes);
	for (size_t page = 0; page < call.page_count; page++)
		pages[page] = source + offset + (call.page_count - 1 - page) * page_bytes;
	for (unsigned i = 0; i < data_members + parities; i++) {
		targets[i] = rng_below(&rng, 8) ? members[i] : NULL;
		memset(states[i], UNTOUCHED, total / sizeof(uint64_t));
	}
	work_out_expected();
}

static void check_media(void)
{
	enum line_state state = strcmp(kernel->name, "portable") != 0 ? STREAMED
				: call.flush			      ? FLUSHED
								      : CACHED;

	for (unsigned i = 0; i < call.data_members + call.parities; i++) {
		if (!targets[i])
			continue;
		assert_memory_equal(targets[i], expected[i], total);
		change_states(targets[i], total, state, state);
	}
}

static void check_spread(void)
{
	kernel->spread(&call);
	check_media();
}

static void check_spread_hash(void)
{
	unsigned width = call.data_members + call.parities;
	uint64_t seed = rng_below(&rng, 4) ? rng_next(&rng) : 0;
	char secret[HASH_SECRET_BYTES];
	uint64_t hashes[MOST_MEMBERS];

	kernel->hash_secret(secret, seed);
	call.secret = secret;
	call.copy = copy;
	copy[width * total] = '!';
	kernel->spread_hash(&call, seed, hashes);
	call.secret = NULL;
	check_media();
	for (unsigned i = 0; i < width; i++) {
		assert_memory_equal(copy + i * total, expected[i], total);
		assert_int_equal(hashes[i], XXH3_64bits_withSeed(expected[i], total, seed));
	}
	assert_int_equal(copy[width * total], '!');
}

/* Every page size, with each of the usual widths, the greatest, and one more. */
static void sweep_shapes(void (*check)(void))
{
	for (size_t page_bytes = 512; page_bytes <= MOST_BYTES; page_bytes *= 2) {
		for (unsigned parities = 1; parities <= 2; parities++) {
			const unsigned widths[] = { 2,
						    3,
						    4,
						    5,
						    8,
						    MOST_MEMBERS - parities,
						    6 + (unsigned)rng_below(&rng, 56) };

			for (size_t i = 0; i < COUNT_OF(widths); i++) {
				prepare(page_bytes, widths[i], parities);
				check();
			}
		}
	}
}

static void spread_streams_fragments_and_isal_parity(void **state)
{
	(void)state;
	sweep_shapes(check_spread);
}

static void spread_hash_also_copies_and_gives_xxh3(void **state)
{
	(void)state;
	sweep_shapes(check_spread_hash);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spread_streams_fragments_and_isal_parity),
		cmocka_unit_test(spread_hash_also_copies_and_gives_xxh3),
	};

	return run_for_kernels(tests, COUNT_OF(tests)) != 0;
}
