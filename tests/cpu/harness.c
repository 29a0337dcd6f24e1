/* SPDX-License-Identifier: BSD-3-Clause */
/* The guarded buffers, and the lengths and offsets, that the kernels' tests run with. */
#include "harness.h"

#include <string.h>
#include <sys/mman.h>

/* A whole number of pages, whatever their size. */
#define ARENA_BYTES ((size_t)64 * 1024)
#define MARGIN_BYTES ((size_t)256)
#define NOISE_BYTES ((size_t)256 * 1024)

const struct kernel *kernel;
struct rng rng;

static char *arenas[BUFFER_SLOTS];
static char noise[NOISE_BYTES];
static bool at_arena_end;

static void map_arenas(void)
{
	for (unsigned slot = 0; slot < BUFFER_SLOTS; slot++) {
		char *map =
			mmap(NULL, 3 * ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		assert_true(map != MAP_FAILED);
		arenas[slot] = map + ARENA_BYTES;
		assert_sys(mprotect(arenas[slot], ARENA_BYTES, PROT_READ | PROT_WRITE));
	}
}

static int run_for(const struct kernel *each, const struct CMUnitTest *tests, size_t count)
{
	if (!each->supported()) {
		print_message("kernel %s: skipped, as this CPU lacks it\n", each->name);
		return 0;
	}
	print_message("kernel %s\n", each->name);
	kernel = each;
	return _cmocka_run_group_tests(each->name, tests, count, NULL, NULL);
}

int run_for_kernels(const struct CMUnitTest *tests, size_t count)
{
	int failed = 0;

	rng = rng_stream(0);
	rng_fill(&rng, noise, sizeof(noise));
	map_arenas();
	for (const struct kernel *const *each = kernel_list; *each; each++)
		failed += run_for(*each, tests, count);
	failed += run_for(&kernel_avx512_gfni_emulated, tests, count);
	failed += run_for(&kernel_avx2_gfni_emulated, tests, count);
	return failed + run_for(&kernel_avx512_emulated, tests, count);
}

static void sweep_lengths(void (*check)(size_t len, size_t offset), size_t first, size_t last)
{
	size_t step = test_is_quick() ? 13 : 1;

	for (size_t len = first; len <= last; len++) {
		for (size_t offset = 0; offset < LINE_BYTES; offset += step) {
			at_arena_end = rng_below(&rng, 2);
			check(len, offset);
		}
	}
}

void sweep(void (*check)(size_t len, size_t offset))
{
	sweep_lengths(check, 0, 600);
	sweep_lengths(check, 4096 - 1, 4096 + 1);
	if (test_is_long())
		sweep_lengths(check, 4096 - 320, MAX_LEN);
	for (size_t len = 4096 - 320; len <= MAX_LEN; len++) {
		check(len, 0);
		check(len, rng_below(&rng, LINE_BYTES));
	}
}

struct buffer buffer_at(unsigned slot, size_t len, size_t offset)
{
	size_t start = offset;
	struct buffer buffer = { .len = len, .lead = offset, .trail = MARGIN_BYTES };

	if (at_arena_end) {
		buffer.lead = MARGIN_BYTES;
		buffer.trail = -(offset + len) % LINE_BYTES;
		start = ARENA_BYTES - buffer.trail - len;
	}
	buffer.bytes = arenas[slot] + start;
	buffer.before =
		noise + MARGIN_BYTES + rng_below(&rng, NOISE_BYTES - len - 2 * MARGIN_BYTES);
	memcpy(buffer.bytes - buffer.lead, buffer.before - buffer.lead,
	       buffer.lead + len + buffer.trail);
	return buffer;
}

struct buffer buffer_anywhere(unsigned slot, size_t len)
{
	return buffer_at(slot, len, rng_below(&rng, LINE_BYTES));
}

void assert_buffer(struct buffer buffer, const char *expected, const char *what)
{
	const char *fault = NULL;

	if (memcmp(buffer.bytes, expected, buffer.len) != 0)
		fault = "holds wrong bytes";
	else if (memcmp(buffer.bytes - buffer.lead, buffer.before - buffer.lead, buffer.lead) != 0)
		fault = "was underrun";
	else if (memcmp(buffer.bytes + buffer.len, buffer.before + buffer.len, buffer.trail) != 0)
		fault = "was overrun";
	if (fault)
		fail_test("%s: %s %s: %zu bytes at %p", kernel->name, what, fault, buffer.len,
			  (void *)buffer.bytes);
}
