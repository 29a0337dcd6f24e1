/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernels while another thread rewrites what they read. TSan must stay quiet, too. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "harness.h"

#define SHARED_BYTES 1024
#define MAX_OFFSET 64

static _Alignas(LINE_BYTES) char shared[SHARED_BYTES];
static atomic_bool stop;
static pthread_t writer;

/* Every word of `shared` is always eight equal bytes. TSan sees these stores. */
static void *rewrite(void *unused)
{
	volatile uint64_t *words = (volatile uint64_t *)shared;

	for (uint8_t fill = 0; !atomic_load(&stop); fill++) {
		for (size_t i = 0; i < SHARED_BYTES / sizeof(*words); i++)
			words[i] = fill * UINT64_C(0x0101010101010101);
	}
	return unused;
}

static int start_writer(void **state)
{
	(void)state;
	atomic_store(&stop, false);
	return pthread_create(&writer, NULL, rewrite, NULL);
}

static int stop_writer(void **state)
{
	(void)state;
	atomic_store(&stop, true);
	return pthread_join(writer, NULL);
}

/* Repeats `check` until the writer has been seen to make progress many times. */
static void race(void (*check)(size_t len, size_t offset))
{
	unsigned rounds = test_rounds(20000), changes = 0;
	char last = 0, now;

	for (unsigned round = 0; round < rounds || changes < 10; round++) {
		check(rng_below(&rng, SHARED_BYTES - MAX_OFFSET), rng_below(&rng, MAX_OFFSET));
		kernel->load(&now, shared, 1);
		changes += now != last;
		last = now;
	}
}

static void check_words(size_t len, size_t offset)
{
	struct buffer dst = buffer_anywhere(0, len);

	if (len % 2)
		kernel->load(dst.bytes, shared + offset, len);
	else
		kernel->load_ahead(dst.bytes, shared + offset, len, shared, len / 2);
	for (size_t at = -offset % sizeof(uint64_t); at + sizeof(uint64_t) <= len;
	     at += sizeof(uint64_t)) {
		if (memcmp(dst.bytes + at, dst.bytes + at + 1, sizeof(uint64_t) - 1) != 0)
			fail_test("%s: torn word at %zu of %zu bytes from %zu", kernel->name, at,
				  len, offset);
	}
}

static void load_never_tears_a_word(void **state)
{
	(void)state;
	race(check_words);
}

static void check_outputs(size_t len, size_t offset)
{
	struct buffer first = buffer_at(0, len, offset), second = buffer_at(1, len, offset);
	struct buffer q = buffer_anywhere(2, len);
	const char *src = shared + rng_below(&rng, MAX_OFFSET);

	kernel->mirror((char *[]){ first.bytes, second.bytes }, 2, src, len, false);
	assert_buffer(second, first.bytes, "the second mirror");
	kernel->store_fold(first.bytes, src, len, false, &(struct fold){ .out = second.bytes },
			   &(struct fold){ .out = q.bytes }, 1);
	assert_buffer(second, first.bytes, "P");
	assert_buffer(q, first.bytes, "Q");
	/* The calls below have no defined result in a race, and are run for TSan. */
	kernel->xor_all(q.bytes, &src, 1, len);
	kernel->multiply_add(q.bytes, src, src, 2, len);
	kernel->hash(src, len, 0);
}

static void outputs_agree_while_the_source_changes(void **state)
{
	(void)state;
	race(check_outputs);
}

static void check_hashed_copy(size_t len, size_t offset)
{
	struct buffer dst = buffer_at(0, len - len % LINE_BYTES + LINE_BYTES, offset);
	char secret[HASH_SECRET_BYTES];
	uint64_t hash;

	kernel->hash_secret(secret, offset);
	hash = kernel->load_hash(dst.bytes, shared, dst.len, secret, offset);
	assert_int_equal(hash, kernel->hash(dst.bytes, dst.len, offset));
}

static void load_hash_hashes_the_bytes_that_it_copied(void **state)
{
	(void)state;
	race(check_hashed_copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(load_never_tears_a_word, start_writer, stop_writer),
		cmocka_unit_test_setup_teardown(outputs_agree_while_the_source_changes,
						start_writer, stop_writer),
		cmocka_unit_test_setup_teardown(load_hash_hashes_the_bytes_that_it_copied,
						start_writer, stop_writer),
	};

	return run_for_kernels(tests, COUNT_OF(tests)) != 0;
}
