/* SPDX-License-Identifier: BSD-3-Clause */
/* Volumes with page strips: what create says of them, and the commands that must know of pages. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"

#define CREATE "pmraid create --size 32M "
#define PLAN CREATE "--dry-run "
#define FOUR " v/a v/b v/c v/d"
#define FIVE FOUR " v/e"

static void the_page_size_is_reported(void **state)
{
	static const char *const commands[] = { "detail", "examine" };

	(void)state;
	run(0, CREATE "--level 5 --page-size 4K" FIVE);
	assert_has(out, "Padding      none\n");
	assert_int_equal(count_of(out, "would fit") + count_of(err, "would"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		run(0, "pmraid %s v/*", commands[i]);
		assert_has(out, "Page size    4 KiB\n");
		run(0, "pmraid %s --json v/*", commands[i]);
		assert_int_equal(json_number(i ? "/0/page_bytes" : "/page_bytes"), 4 * KIB);
	}
	run(0, "pmraid detail v");
	assert_has(out, "Fragment     1024 bytes of a page on each of 4 data members\n");
	run(0, "pmraid detail --json v");
	assert_int_equal(json_number("/zones/0/fragment_bytes"), KIB);

	run(0, CREATE "--level 5 --force" FOUR);
	assert_int_equal(count_of(out, "Page") + count_of(out, "Padding") + count_of(out, "fit"),
			 0);
	run(0, "pmraid detail --json" FOUR);
	assert_int_equal(json_number("/page_bytes") + json_number("/zones/0/fragment_bytes") +
				 json_number("/zones/0/padding_bytes"),
			 0);
}

static void a_page_size_is_typed_as_any_size_is(void **state)
{
	static const char *const forms[] = { " 4096", "=4k", " 4K", " 4KiB", " 4 KiB", " '4 KB'" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		run(0, PLAN "--json --level 6 --page-size%s" FOUR, forms[i]);
		assert_int_equal(json_number("/page_bytes"), 4 * KIB);
	}
}

static void what_cannot_work_is_refused(void **state)
{
	(void)state;
	refused(USAGE, "leave the option out", CREATE "--level 5 --page-size 0" FOUR);
	refused(USAGE, "did you mean 4K?", CREATE "--level 5 --page-size 4" FOUR);
	refused(USAGE, "from 512 to 64K", CREATE "--level 5 --page-size 256" FOUR);
	refused(USAGE, "from 512 to 64K", CREATE "--level 5 --page-size 128K" FOUR);
	refused(USAGE, "from 512 to 64K", CREATE "--level 5 --page-size 3000" FOUR);
	refused(USAGE, "needs a value", CREATE "--level 5 --page-size ''" FOUR);
	refused(USAGE, "'v/a' is not a size", CREATE "--level 5 --page-size" FIVE);
	refused(USAGE, "given twice", CREATE "--level 5 --page-size 4K --page-size 8K" FOUR);
	refused(USAGE, "did you mean --page-size?", CREATE "--level 5 --pagesize 4K" FOUR);
	refused(USAGE, "leave --page-size out", CREATE "--page-size 4K --level 10" FOUR);
	refused(USAGE, "level linear has no parity", CREATE "--level linear --page-size 4K" FOUR);
	refused(USAGE, "32 KiB or more", CREATE "--level 5 --page-size 64K --chunk 16K" FOUR);
	run(0, "ls -A v");
	assert_string_equal(out, "");
}

static void padding_is_what_the_layout_of_md_would_hold_more(void **state)
{
	int64_t plain;

	(void)state;
	run(0, PLAN "--json --level 5" FOUR);
	plain = json_number("/size_bytes");
	run(0, PLAN "--json --level 5 --chunk 64K --page-size 4K" FOUR);
	assert_int_equal(json_number("/zones/0/padding_bytes"), plain - json_number("/size_bytes"));
	/* A row holds 46 pages where it would hold 48. */
	run(0, PLAN "--level 5 --chunk 64K --page-size 4K" FOUR);
	assert_has(out, "or 4.2% of the capacity\n");
	assert_has(out, "3 or 5 members would fit");
	assert_has(err, "warning: fragments of 1408 bytes are not multiples of the 256");
	assert_int_equal(count_of(err, "padding"), 0);

	run(0, PLAN "--level 5 --page-size 512" FOUR);
	assert_has(err, "of the capacity; 3 members would need none\n");
	run(0, PLAN "--level 5 --page-size 4K --chunk 4K" FOUR);
	assert_has(err, "warning: padding costs 33.3%");
	assert_has(err, "leaving --chunk out");
	run(0, PLAN "--level 6 --page-size 512" FIVE " v/f");
	assert_has(out, "Padding      none\n");
	assert_has(err, "4 members, or --page-size 1K, would fit");
}

/* Return: whether create, which must accept them, finds that so many members fit the page. */
static bool plan_fits(int level, int64_t page, int64_t count)
{
	bool fits;

	run(0, PLAN "--json --level %d --page-size %" PRId64 " $(seq -f v/%%g %" PRId64 ")", level,
	    page, count);
	fits = !json_number("/zones/0/padding_bytes") &&
	       json_number("/zones/0/fragment_bytes") % 256 == 0;
	assert_int_equal(json_object_array_length(json_at("/better_fit")), !fits);
	return fits;
}

static int64_t suggested(const char *pointer)
{
	return json_at(pointer) ? json_number(pointer) : 0;
}

static void what_is_suggested_is_nearest_and_fits(void **state)
{
	static const struct {
		int level;
		int64_t page, count, fewer, more, larger_page;
	} cases[] = {
		{ 5, 4 * KIB, 4, 3, 5, 0 },    { 6, 4 * KIB, 7, 6, 10, 0 },
		{ 4, 512, 4, 3, 0, 0 },	       { 5, 512, 9, 3, 0, 2 * KIB },
		{ 5, 4 * KIB, 18, 17, 0, 0 },  { 6, 4 * KIB, 34, 18, 0, 8 * KIB },
		{ 5, 64 * KIB, 64, 33, 0, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int level = cases[i].level;

		assert_false(plan_fits(level, cases[i].page, cases[i].count));
		assert_int_equal(suggested("/better_fit/0/fewer_members"), cases[i].fewer);
		assert_int_equal(suggested("/better_fit/0/more_members"), cases[i].more);
		assert_int_equal(suggested("/better_fit/0/page_bytes"), cases[i].larger_page);
		assert_true(plan_fits(level, cases[i].page, cases[i].fewer));
		assert_true(!cases[i].more || plan_fits(level, cases[i].page, cases[i].more));
		assert_true(!cases[i].larger_page ||
			    plan_fits(level, cases[i].larger_page, cases[i].count));
	}
}

static void pages_across_nodes_draw_a_warning(void **state)
{
	(void)state;
	run(0, "pmraid-pretend create --dry-run --size 32M --level 5 --page-size 4K v/near0 "
	       "v/near1 v/far");
	assert_has(err, "warning: the members are on 2 NUMA nodes");
	run(0, "pmraid-pretend create --dry-run --size 32M --level 5 --page-size 4K v/far0 v/far1 "
	       "v/far2");
	assert_int_equal(count_of(err, "NUMA"), 0);
	run(0, "pmraid-pretend create --dry-run --size 32M --level 5 v/near0 v/near1 v/far");
	assert_int_equal(count_of(err, "NUMA"), 0);
}

static void the_whole_volume_returns_what_was_written(void **state)
{
	static const char *const shapes[] = { "5 --page-size 512", "4 --page-size 4K",
					      "6 --page-size 64K" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		run(0, CREATE "--json --level %s" FOUR "%s", shapes[i], i == 2 ? " v/e" : "");
		make_random_file("data", json_number("/size_bytes") - 12345);
		run(0, "pmraid write --offset 12345 v < data && pmraid scrub v && rm v/b");
		run(0, "pmraid read --degraded --offset 12345 v | cmp - data && rm v/* data");
	}
}

static void an_interrupted_write_leaves_no_half_page(void **state)
{
	char text[701];
	struct job job;

	(void)state;
	run(0, CREATE "--level 5 --page-size 512" FOUR);
	snprintf(text, sizeof(text), "%0700d", 0);
	job = start("exec pmraid write --offset 100 v");
	feed(&job, text);
	await_drained(&job);
	kill(job.pid, SIGTERM);
	finish(&job, KILLED_BY(SIGTERM));
	assert_has(err, "interrupted; stored 412 bytes from offset 100");
	run(0, "pmraid read --length 1K v | tr -d '\\0' | wc -c");
	assert_string_equal(out, "412\n");
}

static void skip_lost_keeps_the_fragments_that_survive(void **state)
{
	(void)state;
	make_random_file("data", 4 * KIB);
	/* On level 4, slot N holds fragment N of every page. */
	run(0, CREATE "--level 4 --page-size 4K" FIVE " && pmraid write v < data && rm v/b v/c");
	run(1, "pmraid read --skip-lost --length 4K v > copy");
	assert_has(err, "lost 2 KiB (2048 bytes) at offset 1024;");
	run(0, "dd if=/dev/zero of=data bs=1K seek=1 count=2 conv=notrunc && cmp data copy");
}

/* Takes the next number of a line, or gives @otherwise at the end of its list. */
static int64_t next_number(char **at, int64_t otherwise)
{
	*at += strcspn(*at, "0123456789;");
	return **at == ';' ? otherwise : strtoll(*at, at, 10);
}

/* Zeroes in the file "data" what the last read has listed as lost. Return: how many bytes. */
static int64_t zero_what_is_listed(void)
{
	static const char zeros[64 * KIB];
	FILE *file = fopen("data", "r+e");
	int64_t total = 0;

	require(file);
	for (char *at = strstr(err, ": lost "); at; at = strstr(at, ": lost ")) {
		char *exact = strpbrk(at, "(;");
		int64_t len, offset, times[2], step[2];

		require(exact);
		at = *exact == '(' ? exact : at;
		len = next_number(&at, 0);
		offset = next_number(&at, 0);
		require(len <= (int64_t)sizeof(zeros));
		for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
			times[i] = next_number(&at, 1);
			step[i] = next_number(&at, 0);
		}
		for (int64_t i = 0; i < times[0] * times[1]; i++, total += len) {
			int64_t place = offset + i % times[0] * step[0] + i / times[0] * step[1];

			assert_return_code(fseeko(file, place, SEEK_SET), 0);
			assert_int_equal(fwrite(zeros, (size_t)len, 1, file), 1);
		}
	}
	assert_int_equal(fclose(file), 0);
	return total;
}

static void skip_lost_lists_every_range_in_few_lines(void **state)
{
	static const struct {
		const char *shape, *gone;
	} cases[] = {
		{ "5 --page-size 4K" FIVE, "v/b v/c" },
		{ "5 --page-size 2K" FOUR, "v/a v/c" },
		{ "6 --page-size 8K" FIVE " v/f", "v/a v/c v/f" },
		{ "4 --page-size 4K" FIVE, "v/a v/d" },
	};
	char total[64];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		make_random_file("data", 8 * MIB);
		run(0, CREATE "--level %s && pmraid write v < data && rm %s", cases[i].shape,
		    cases[i].gone);
		run(1, "pmraid read --skip-lost --length 8M v > copy");
		assert_in_range(count_of(err, "\n"), 3, 40);
		snprintf(total, sizeof(total), "(%" PRId64 " bytes) in ", zero_what_is_listed());
		assert_has(err, total);
		run(0, "cmp data copy && rm v/* data");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLI_TEST(the_page_size_is_reported),
		CLI_TEST(a_page_size_is_typed_as_any_size_is),
		CLI_TEST(what_cannot_work_is_refused),
		CLI_TEST(padding_is_what_the_layout_of_md_would_hold_more),
		CLI_TEST(what_is_suggested_is_nearest_and_fits),
		CLI_TEST(pages_across_nodes_draw_a_warning),
		CLI_TEST(the_whole_volume_returns_what_was_written),
		CLI_TEST(an_interrupted_write_leaves_no_half_page),
		CLI_TEST(skip_lost_keeps_the_fragments_that_survive),
		CLI_TEST(skip_lost_lists_every_range_in_few_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
