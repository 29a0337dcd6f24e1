/* SPDX-License-Identifier: BSD-3-Clause */
/* What each kernel computes, against ISA-L and xxHash. */
#include <isa-l/erasure_code.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "harness.h"

#define MAX_SOURCES 65

/* sum = base + coefficient * src, where a NULL `base` is zeros. */
static const char *reference(char *sum, const char *base, const char *src, uint8_t coefficient,
			     size_t len)
{
	unsigned char table[32], *out = (unsigned char *)sum;

	if (base)
		memmove(sum, base, len);
	else
		memset(sum, 0, len);
	ec_init_tables(1, 1, &coefficient, table);
	ec_encode_data_update((int)len, 1, 1, 0, table, (unsigned char *)src, &out);
	return sum;
}

static void check_load(size_t len, size_t offset)
{
	struct buffer media = buffer_at(0, len, offset), dst = buffer_anywhere(1, len);

	kernel->load(dst.bytes, media.bytes, len);
	assert_buffer(dst, media.before, "dst");
	assert_buffer(media, media.before, "media");
}

static void load_copies_exactly_the_range(void **state)
{
	(void)state;
	sweep(check_load);
}

static char *unreadable;

/* The next range is shorter, longer, empty and unreadable, in turn. */
static void check_load_ahead(size_t len, size_t offset)
{
	const size_t next_lens[] = { len / 2, 2 * len, 0, SIZE_MAX };
	static unsigned turn;
	size_t next_len = next_lens[turn++ % COUNT_OF(next_lens)];
	struct buffer media = buffer_at(0, len, offset), dst = buffer_anywhere(1, len);

	kernel->load_ahead(dst.bytes, media.bytes, len,
			   next_len == SIZE_MAX ? unreadable : media.bytes, next_len);
	assert_buffer(dst, media.before, "dst");
	assert_buffer(media, media.before, "media");
}

static void load_ahead_copies_exactly_the_range(void **state)
{
	(void)state;
	unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(unreadable, MAP_FAILED);
	sweep(check_load_ahead);
	munmap(unreadable, 4096);
}

static void check_store(size_t len, size_t offset)
{
	struct buffer media = buffer_at(0, len, offset), src = buffer_anywhere(1, len);

	kernel->store(media.bytes, src.bytes, len, !rng_below(&rng, 8));
	assert_buffer(media, src.before, "media");
	assert_buffer(src, src.before, "src");
}

static void store_changes_exactly_the_range(void **state)
{
	(void)state;
	sweep(check_store);
}

static void stream_changes_exactly_the_lines(void **state)
{
	(void)state;
	for (size_t len = 0; len <= MAX_LEN; len += LINE_BYTES) {
		for (size_t offset = 0; offset < LINE_BYTES; offset++) {
			struct buffer media = buffer_at(0, len, 0), src = buffer_at(1, len, offset);

			kernel->stream(media.bytes, src.bytes, len, offset % 2);
			assert_buffer(media, src.before, "media");
		}
	}
}

static void check_mirror(size_t len, size_t offset)
{
	unsigned count = 1 + (unsigned)rng_below(&rng, 4);
	struct buffer copies[4], src = buffer_anywhere(4, len);
	char *media[4];

	for (unsigned i = 0; i < count; i++) {
		copies[i] = buffer_at(i, len, offset);
		media[i] = copies[i].bytes;
	}
	kernel->mirror(media, count, src.bytes, len, !rng_below(&rng, 8));
	for (unsigned i = 0; i < count; i++)
		assert_buffer(copies[i], src.before, "a mirror");
}

static void mirror_changes_the_range_on_every_member(void **state)
{
	(void)state;
	sweep(check_mirror);
}

struct fold_case {
	struct fold fold;
	struct buffer out;
	const char *base;
};

/* Starts from zeros, from another buffer, or from the output itself. */
static struct fold_case random_fold(unsigned slot, size_t len)
{
	struct buffer out = buffer_anywhere(slot, len), in;

	switch (rng_below(&rng, 3)) {
	case 0:
		return (struct fold_case){ { NULL, out.bytes }, out, NULL };
	case 1:
		in = buffer_anywhere(slot + 1, len);
		return (struct fold_case){ { in.bytes, out.bytes }, out, in.before };
	default:
		return (struct fold_case){ { out.bytes, out.bytes }, out, out.before };
	}
}

static void check_store_fold(size_t len, size_t offset)
{
	struct buffer media = buffer_at(0, len, offset), src = buffer_anywhere(1, len);
	struct fold_case p = random_fold(2, len), q = random_fold(4, len);
	bool has_media = rng_below(&rng, 4), has_q = rng_below(&rng, 2);
	uint8_t coefficient = (uint8_t)rng_next(&rng);
	char sum[MAX_LEN];

	kernel->store_fold(has_media ? media.bytes : NULL, src.bytes, len, !rng_below(&rng, 8),
			   &p.fold, has_q ? &q.fold : NULL, coefficient);
	assert_buffer(media, has_media ? src.before : media.before, "media");
	assert_buffer(p.out, reference(sum, p.base, src.before, 1, len), "P");
	if (has_q)
		assert_buffer(q.out, reference(sum, q.base, src.before, coefficient, len), "Q");
}

static void store_fold_stores_and_gives_isal_parity(void **state)
{
	(void)state;
	sweep(check_store_fold);
}

static void stream_sum_streams_and_keeps_isal_sums(void **state)
{
	(void)state;
	for (size_t len = 0; len <= MAX_LEN; len += LINE_BYTES) {
		for (unsigned turn = 0; turn < 8; turn++) {
			struct buffer media = buffer_at(0, len, 0), dst = buffer_anywhere(1, len);
			struct buffer base = buffer_anywhere(2, len), src = buffer_anywhere(3, len);
			struct addends addends = { base.bytes,
						   src.bytes,
						   turn % 2 ? 1 : (uint8_t)rng_next(&rng),
						   { base.bytes, src.bytes } };
			char sum[MAX_LEN];

			kernel->stream_sum(media.bytes, dst.bytes, &addends, len, turn & 2);
			reference(sum, base.before, src.before, addends.coefficient, len);
			assert_buffer(media, sum, "media");
			assert_buffer(dst, sum, "dst");
		}
	}
}

/* Sources beyond the harness's buffers overlap, a byte apart. */
static void check_xor_of(unsigned count, size_t len, size_t offset)
{
	struct buffer own[3], shared = buffer_anywhere(3, len + MAX_SOURCES), dst;
	const char *src[MAX_SOURCES];
	char sum[MAX_LEN];
	size_t same = rng_below(&rng, 6);

	for (unsigned i = 0; i < count; i++) {
		if (i < COUNT_OF(own))
			own[i] = i ? buffer_anywhere(i, len) : buffer_at(i, len, offset);
		src[i] = i < COUNT_OF(own) ? own[i].bytes : shared.bytes + i;
		reference(sum, i ? sum : NULL, src[i], 1, len);
	}
	dst = same < count && same < COUNT_OF(own) ? own[same] : buffer_anywhere(4, len);
	kernel->xor_all(dst.bytes, src, count, len);
	assert_buffer(dst, sum, "dst");
}

static void check_xor(size_t len, size_t offset)
{
	check_xor_of(1 + (unsigned)rng_below(&rng, 4), len, offset);
}

static void xor_all_gives_isal_parity(void **state)
{
	(void)state;
	sweep(check_xor);
	for (unsigned count = 1; count <= MAX_SOURCES; count++) {
		check_xor_of(count, 4096, 0);
		check_xor_of(count, 511, 1);
	}
}

static void check_multiply_by(uint8_t coefficient, size_t len, size_t offset)
{
	struct buffer choices[] = { buffer_at(0, len, offset), buffer_anywhere(1, len),
				    buffer_anywhere(2, len) };
	struct buffer src = choices[0], base = choices[1], dst = choices[rng_below(&rng, 3)];
	char sum[MAX_LEN];

	kernel->multiply_add(dst.bytes, base.bytes, src.bytes, coefficient, len);
	assert_buffer(dst, reference(sum, base.before, src.before, coefficient, len), "dst");
}

static void check_multiply(size_t len, size_t offset)
{
	check_multiply_by((uint8_t)rng_next(&rng), len, offset);
}

static void multiply_add_gives_isal_products(void **state)
{
	(void)state;
	sweep(check_multiply);
	for (unsigned coefficient = 0; coefficient <= UINT8_MAX; coefficient++)
		check_multiply_by((uint8_t)coefficient, MAX_LEN - 2, 1);
}

static void check_hash(size_t len, size_t offset)
{
	struct buffer src = buffer_at(0, len, offset);
	uint64_t seed = rng_below(&rng, 4) ? rng_next(&rng) : 0;

	assert_int_equal(kernel->hash(src.bytes, len, seed),
			 XXH3_64bits_withSeed(src.before, len, seed));
}

static void hash_is_xxh3(void **state)
{
	(void)state;
	sweep(check_hash);
	check_hash(60000, 3);
}

/* Every whole number of lines in a sector, and a little beyond, at every alignment of the copy. */
static void load_hash_copies_and_is_xxh3(void **state)
{
	char secret[HASH_SECRET_BYTES];

	(void)state;
	for (size_t len = LINE_BYTES; len <= MAX_LEN; len += LINE_BYTES) {
		for (size_t offset = 0; offset < LINE_BYTES; offset += test_is_quick() ? 13 : 1) {
			struct buffer media = buffer_at(0, len, -offset % LINE_BYTES);
			struct buffer dst = buffer_at(1, len, offset);
			uint64_t seed = offset % 4 ? rng_next(&rng) : 0;
			uint64_t hash = XXH3_64bits_withSeed(media.before, len, seed);

			kernel->hash_secret(secret, seed);
			assert_int_equal(kernel->load_hash(NULL, media.bytes, len, secret, seed),
					 hash);
			assert_int_equal(
				kernel->load_hash(dst.bytes, media.bytes, len, secret, seed), hash);
			assert_buffer(dst, media.before, "dst");
			assert_buffer(media, media.before, "media");
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(load_copies_exactly_the_range),
		cmocka_unit_test(load_ahead_copies_exactly_the_range),
		cmocka_unit_test(store_changes_exactly_the_range),
		cmocka_unit_test(stream_changes_exactly_the_lines),
		cmocka_unit_test(mirror_changes_the_range_on_every_member),
		cmocka_unit_test(store_fold_stores_and_gives_isal_parity),
		cmocka_unit_test(stream_sum_streams_and_keeps_isal_sums),
		cmocka_unit_test(xor_all_gives_isal_parity),
		cmocka_unit_test(multiply_add_gives_isal_products),
		cmocka_unit_test(hash_is_xxh3),
		cmocka_unit_test(load_hash_copies_and_is_xxh3),
	};

	return run_for_kernels(tests, COUNT_OF(tests)) != 0;
}
