/* SPDX-License-Identifier: BSD-3-Clause */
/* Wrong uses of the map calls get an error with a remedy, or a stated outcome, and lose nothing. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mapped.h"
#include "process.h"

static const struct shape writable[] = { STRIPED(0, 2), UNSTRIPED(1, 2), HUGE_LEVEL_10 };
static const struct shape loadable[] = { STRIPED(0, 2), UNSTRIPED(1, 2), STRIPED(5, 3) };
static const struct shape read_only[] = { STRIPED(4, 3), STRIPED(5, 3), STRIPED(6, 4),
					  CHECKED(1, 2, 0), CHECKED(10, 4, 0) };
static const struct shape strips[] = { STRIP_SHAPES };

static void assert_range_refused(struct fixture *fix, void *addr, size_t len, const char *words)
{
	assert_refused(pmraid_persist(fix->vol, addr, len), EINVAL);
	assert_message_has(words);
	assert_refused(pmraid_flush(fix->vol, addr, len), EINVAL);
	assert_message_has(words);
	assert_refused(pmraid_copy(fix->vol, addr, fix->model + MIB, len), EINVAL);
	assert_message_has(words);
}

static void a_range_must_lie_within_one_map(void **state)
{
	struct fixture *fix = *state;
	struct view view, gone;
	uint8_t local = 0;

	start_volume(fix, 0);
	view = view_map(fix, 1000, 100, PMRAID_MAP_WRITE);
	gone = view_map(fix, MIB, HUGE_BYTES, PMRAID_MAP_WRITE);
	view_change(fix, gone, 1, gone.offset, BY_PERSIST);
	view_unmap(fix, gone);
	assert_range_refused(fix, gone.addr, 1, "an address that pmraid_map() gave");
	assert_range_refused(fix, &local, 1, "an address that pmraid_map() gave");
	assert_range_refused(fix, NULL, 1, "an address that pmraid_map() gave");
	assert_range_refused(fix, view.addr - 101, 200, "not within a map");
	assert_range_refused(fix, view.addr + 1, SIZE_MAX, "past the end");
	assert_range_refused(fix, view.addr + 900, HUGE_BYTES + 100, "run 2097152 past the end");
	/* Without redundancy, a persist may be rounded out to the map's pages, as it always could.
	 */
	if (fix->shape.level != PMRAID_LEVEL_0) {
		assert_range_refused(fix, view.addr, 1001, "run 1 past the end");
		assert_range_refused(fix, view.addr - 1, 2, "not within a map");
	} else {
		assert_ok(pmraid_persist(fix->vol, view.addr - 100, PAGE_BYTES));
	}
	assert_ok(pmraid_drain(fix->vol));
	model_check(fix, MAPPED_BYTES, 0);
	view_change(fix, view, view.len, view.offset, BY_COPY);
}

static void no_bytes_need_no_address_and_null_is_refused(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	void *addr;

	assert_ok(pmraid_persist(fix->vol, NULL, 0));
	assert_ok(pmraid_flush(fix->vol, NULL, 0));
	assert_ok(pmraid_copy(fix->vol, NULL, NULL, 0));
	assert_ok(pmraid_drain(fix->vol));
	assert_refused(pmraid_copy(fix->vol, view.addr, NULL, 1), EINVAL);
	assert_message_has("pmraid_zero()");
	assert_refused(pmraid_map(fix->vol, NULL, 1, 0, PMRAID_MAP_WRITE), EINVAL);
	assert_refused(pmraid_unmap(fix->vol, NULL), EINVAL);

	assert_refused(pmraid_map(NULL, &addr, 1, 0, 0), EINVAL);
	assert_refused(pmraid_unmap(NULL, view.addr), EINVAL);
	assert_refused(pmraid_persist(NULL, view.addr, 1), EINVAL);
	assert_refused(pmraid_flush(NULL, view.addr, 1), EINVAL);
	assert_refused(pmraid_copy(NULL, view.addr, "", 1), EINVAL);
	assert_refused(pmraid_drain(NULL), EINVAL);
	view_check(fix, view);

	for (uint64_t offset = 0; offset <= fix->size; offset += fix->size) {
		struct view empty = view_map(fix, 0, offset, PMRAID_MAP_WRITE);

		assert_refused(pmraid_flush(fix->vol, empty.addr, 1), EINVAL);
		view_unmap(fix, empty);
	}
	assert_refused(pmraid_map(fix->vol, &addr, 1, fix->size, PMRAID_MAP_WRITE), ERANGE);
	view_unmap(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
}

static void a_copy_refuses_a_source_that_overlaps(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);

	assert_refused(pmraid_copy(fix->vol, view.addr, view.addr + 99, 100), EINVAL);
	assert_message_has("memmove()");
	assert_refused(pmraid_copy(fix->vol, view.addr + 99, view.addr, 100), EINVAL);
	assert_refused(pmraid_copy(fix->vol, view.addr, view.addr, 1), EINVAL);
	view_check(fix, view);
	assert_ok(pmraid_copy(fix->vol, view.addr + 100, view.addr, 100));
	memcpy(fix->model + 100, fix->model, 100);
	model_check(fix, PAGE_BYTES, 0);
}

static void a_read_only_map_has_nothing_to_persist(void **state)
{
	struct fixture *fix = *state;
	void *addr;

	start_volume(fix, 0);
	for (unsigned reading = 0; reading < 2; reading++) {
		struct view view;

		fixture_open(fix, reading ? PMRAID_OPEN_READONLY : 0);
		view = view_map(fix, MIB, 0, 0);
		assert_ok(pmraid_persist(fix->vol, view.addr, view.len));
		assert_ok(pmraid_flush(fix->vol, view.addr, view.len));
		assert_ok(pmraid_drain(fix->vol));
		assert_refused(pmraid_persist(fix->vol, view.addr, MAPPED_BYTES), EINVAL);
		assert_refused(pmraid_copy(fix->vol, view.addr, "new", 3), EACCES);
		assert_message_has("PMRAID_MAP_WRITE");
		assert_int_equal(syscall(SYS_getrandom, view.addr, 1, 0), -1);
		assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
		view_check(fix, view);
	}
	assert_refused(pmraid_map(fix->vol, &addr, 1, 0, PMRAID_MAP_WRITE),
		       fix->shape.level == PMRAID_LEVEL_5 ? ENOTSUP : EROFS);
}

static void parity_and_checksums_map_only_for_loads(void **state)
{
	struct fixture *fix = *state;
	uint64_t epoch;
	void *addr;

	start_volume(fix, 0);
	epoch = volume_info(fix->vol).epoch;
	assert_refused(pmraid_map(fix->vol, &addr, MIB, 0, PMRAID_MAP_WRITE), ENOTSUP);
	assert_message_has(fix->shape.checksums ? "checksums" : "parity");
	assert_message_has("pmraid_write()");
	assert_int_equal(volume_info(fix->vol).epoch, epoch);
	view_check(fix, view_map(fix, MIB, 0, 0));
}

static void page_strips_do_not_map(void **state)
{
	struct fixture *fix = *state;
	void *addr;

	fixture_create(fix);
	assert_refused(pmraid_map(fix->vol, &addr, MIB, 0, PMRAID_MAP_WRITE), ENOTSUP);
	assert_refused(pmraid_map(fix->vol, &addr, MIB, 0, 0), ENOTSUP);
	assert_message_has("page strips");
	assert_message_has("pmraid_read()");
}

static struct view start_with_a_flush(struct fixture *fix)
{
	struct view view;

	fix->shape = (struct shape)UNSTRIPED(1, 2);
	view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	view_store(fix, view, 100, MIB);
	assert_ok(pmraid_flush(fix->vol, view.addr + MIB, 100));
	return view;
}

static void an_unmap_and_a_close_drain_their_own_thread(void **state)
{
	struct fixture *fix = *state;

	view_unmap(fix, start_with_a_flush(fix));
	assert_int_equal(slots_behind(fix, 100, MIB), 0);
	assert_ok(pmraid_drain(fix->vol));
	start_with_a_flush(fix);
	fixture_close(fix);
	assert_int_equal(slots_behind(fix, 100, MIB), 0);
}

struct ending {
	struct pmraid *vol;
	void *addr; /* NULL to close */
	int result;
};

static void *end_map(void *arg)
{
	struct ending *ending = arg;

	ending->result =
		ending->addr ? pmraid_unmap(ending->vol, ending->addr) : pmraid_close(ending->vol);
	return NULL;
}

static void end_in_another_thread(struct pmraid *vol, void *addr)
{
	struct ending ending = { vol, addr, -1 };
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, end_map, &ending), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_int_equal(ending.result, 0);
}

/* A new map of the range, which may have the old one's address, does not hide it. */
static void another_threads_unmap_fails_the_next_drain(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_with_a_flush(fix);

	end_in_another_thread(fix->vol, view.addr);
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	view_store(fix, view, 100, MIB + 128);
	assert_ok(pmraid_flush(fix->vol, view.addr + MIB + 128, 100));
	assert_refused(pmraid_drain(fix->vol), EINVAL);
	assert_message_has("drain before any unmap");
	assert_int_equal(slots_behind(fix, 100, MIB + 128), 0);
	assert_ok(pmraid_drain(fix->vol));
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void the_error_outlasts_any_number_of_later_flushes(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_with_a_flush(fix);

	end_in_another_thread(fix->vol, view.addr);
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	for (uint64_t i = 0; i < 200; i++)
		(void)pmraid_flush(fix->vol, view.addr + i * KIB, 1);
	assert_refused(pmraid_drain(fix->vol), EINVAL);
	assert_ok(pmraid_drain(fix->vol));
}

static void a_flush_to_a_closed_handle_does_not_reach_the_next(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start_with_a_flush(fix);
	end_in_another_thread(fix->vol, NULL);
	fix->vol = NULL;
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	for (unsigned way = 0; way < WAYS; way++)
		view_change(fix, view, 100, 0, (enum way)way);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static uint64_t max_map_count(void)
{
	FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
	char line[32] = "";

	assert_non_null(file);
	assert_non_null(fgets(line, sizeof(line), file));
	(void)fclose(file);
	return strtoull(line, NULL, 10);
}

/* In a child, which first takes all but 6,000 of its mappings. */
static int map_with_few_mappings_left(void *arg)
{
	static const enum pmraid_level levels[] = { PMRAID_LEVEL_5, PMRAID_LEVEL_10 };
	uint64_t pages = max_map_count() - count_mappings("") - 6000;
	char *ballast =
		mmap(NULL, pages * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct fixture *fix = arg;
	void *addr;

	assert_ptr_not_equal(ballast, MAP_FAILED);
	for (uint64_t page = 0; page < pages; page += 2)
		assert_sys(mprotect(ballast + page * PAGE_BYTES, PAGE_BYTES, PROT_READ));
	sigbus_use_library();
	for (size_t i = 0; i < COUNT_OF(levels); i++) {
		unsigned flags = levels[i] == PMRAID_LEVEL_10 ? PMRAID_MAP_WRITE : 0;
		const char *advice;

		fixture_create_as(fix, levels[i], 4, PAGE_BYTES);
		assert_refused(pmraid_map(fix->vol, &addr, fix->size, 0, flags), ENOMEM);
		assert_message_has("vm.max_map_count");
		assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
		advice = strstr(pmraid_errormsg(), "use chunks of ");
		assert_non_null(advice);
		fixture_create_as(fix, levels[i], 4,
				  strtoull(advice + strlen("use chunks of "), NULL, 10) * KIB);
		model_write(fix, MIB, 0, 0);
		assert_ok(pmraid_fail(fix->vol, 0));
		model_compare(fix, view_map(fix, fix->size, 0, flags).addr, MIB, 0);
	}
	return 0;
}

static void too_many_mappings_are_refused_with_a_chunk_size_that_does(void **state)
{
	if (max_map_count() > 70000)
		skip();
	assert_int_equal(child_run(map_with_few_mappings_left, *state), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(an_unmap_and_a_close_drain_their_own_thread),
		FIXTURE_TEST(another_threads_unmap_fails_the_next_drain),
		FIXTURE_TEST(the_error_outlasts_any_number_of_later_flushes),
		FIXTURE_TEST(a_flush_to_a_closed_handle_does_not_reach_the_next),
		SLOW_FIXTURE_TEST(too_many_mappings_are_refused_with_a_chunk_size_that_does),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(a_range_must_lie_within_one_map, writable);
	failed += RUN_FOR_SHAPES(no_bytes_need_no_address_and_null_is_refused, writable);
	failed += RUN_FOR_SHAPES(a_copy_refuses_a_source_that_overlaps, writable);
	failed += RUN_FOR_SHAPES(a_read_only_map_has_nothing_to_persist, loadable);
	failed += RUN_FOR_SHAPES(parity_and_checksums_map_only_for_loads, read_only);
	failed += RUN_FOR_SHAPES(page_strips_do_not_map, strips);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
