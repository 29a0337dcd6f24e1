/* SPDX-License-Identifier: BSD-3-Clause */
/* Persist, flush, drain and copy take a map's stores to every copy, as the members' files show. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "mapped.h"
#include "process.h"

#define NOTED_FLUSHES UINT64_C(64)

static const struct shape mirrors[] = { MIRROR_SHAPES, STRIPED(10, 4) };
static const struct shape plain[] = { PLAIN_SHAPES };

/* Lengths on both sides of a line, a block and a row, placed across the edges of those. */
static void change_in_every_way(struct fixture *fix, struct view view, bool mirrored)
{
	static const size_t lengths[] = { 1, 8, 63, 64, 65, 256, 4096, 4097, 65536, 300001 };

	for (unsigned i = 0; i < 3 * WAYS * COUNT_OF(lengths); i++) {
		size_t len = lengths[i / 3 / WAYS];
		const uint64_t starts[] = { HUGE_BYTES - rng_below(&fix->rng, len), HUGE_BYTES,
					    view.offset + view.len - len };
		uint64_t offset = starts[i / WAYS % 3];
		uint64_t from = offset - 2 * CACHE_LINE;

		view_change(fix, view, len, offset, (enum way)(i % WAYS));
		if (mirrored)
			assert_int_equal(slots_behind(fix, len + 4 * CACHE_LINE, from), 0);
		model_check(fix, len + 4 * CACHE_LINE, from);
	}
	view_check(fix, view);
}

static void each_call_reaches_every_copy(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start_volume(fix, 0);
	view = view_map(fix, MAPPED_BYTES - 1000, 333, PMRAID_MAP_WRITE);
	assert_int_equal((uintptr_t)view.addr % HUGE_BYTES, 333);
	view_scatter(fix, view);
	assert_int_equal(slots_behind(fix, view.len, view.offset), secondaries(fix));
	assert_ok(pmraid_persist(fix->vol, view.addr, view.len));
	assert_int_equal(slots_behind(fix, view.len, view.offset), 0);
	change_in_every_way(fix, view, true);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void the_calls_work_without_redundancy(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);

	change_in_every_way(fix, view, false);
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check(fix, MAPPED_BYTES, 0);
}

static void the_calls_work_in_whole_cache_lines(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view = start_mapped(fix, 0);
	for (unsigned way = 0; way < WAYS; way++) {
		for (uint64_t lines = 1; lines <= 3; lines++) {
			view_store(fix, view, lines * CACHE_LINE, PAGE_BYTES);
			view_change(fix, view, (lines - 1) * CACHE_LINE + 1, PAGE_BYTES + 30,
				    (enum way)way);
			assert_int_equal(slots_behind(fix, lines * CACHE_LINE, PAGE_BYTES), 0);
		}
	}
}

static void store_and_flush(struct fixture *fix, struct view view, uint64_t offset)
{
	view_store(fix, view, 100, offset);
	assert_ok(pmraid_flush(fix->vol, view_at(view, offset), 100));
}

static void a_persist_or_a_copy_drains_too(void **state)
{
	struct fixture *fix = *state;
	struct view view, other, loads;

	fix->shape = mirrors[0];
	view = start_mapped(fix, 0);
	other = view_map(fix, MIB, 8 * MIB, PMRAID_MAP_WRITE);
	loads = view_map(fix, MIB, 12 * MIB, 0);
	for (unsigned i = 0; i < 2 * WAYS; i++) {
		store_and_flush(fix, view, 1000);
		view_change(fix, other, i < WAYS ? 8 : 0, other.offset, (enum way)(i % WAYS));
		assert_int_equal(slots_behind(fix, 100, 1000), 0);
		assert_int_equal(slots_behind(fix, 8, other.offset), 0);
	}
	store_and_flush(fix, view, 1000);
	assert_ok(pmraid_persist(fix->vol, loads.addr, 1));
	assert_int_equal(slots_behind(fix, 100, 1000), 0);
}

static uint64_t fences_so_far(void)
{
	struct pmraid_costs costs = { .sz = sizeof(costs) };

	assert_ok(pmraid_get_thread_costs(&costs));
	return costs.fences;
}

static void a_call_has_one_fence_and_flushes_share_theirs(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	uint64_t before;

	fix->shape = mirrors[0];
	view = start_mapped(fix, 0);
	for (unsigned way = 0; way < WAYS; way++) {
		before = fences_so_far();
		view_change(fix, view, 256, 0, (enum way)way);
		assert_int_equal(fences_so_far() - before, 1);
	}
	before = fences_so_far();
	for (uint64_t i = 0; i < NOTED_FLUSHES; i++)
		store_and_flush(fix, view, i * 256);
	assert_int_equal(fences_so_far(), before);
	assert_ok(pmraid_drain(fix->vol));
	assert_in_range(fences_so_far() - before, 1, 2);
}

/* They overlap, repeat, and fall in rows that share a lock. */
static void any_number_of_flushes_is_drained(void **state)
{
	static const uint64_t counts[] = { NOTED_FLUSHES, NOTED_FLUSHES + 1, 1000 };
	struct fixture *fix = *state;
	struct view view;

	start_volume(fix, 0);
	view = view_map(fix, fix->size, 0, PMRAID_MAP_WRITE);
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		for (uint64_t flush = 0; flush < counts[i]; flush++)
			store_and_flush(fix, view,
					flush % 3 * 4 * MIB +
						rng_below(&fix->rng, 2 * counts[i]) * 150);
		assert_ok(pmraid_drain(fix->vol));
		for (uint64_t place = 0; place < 3; place++)
			assert_int_equal(slots_behind(fix, 320 * KIB, place * 4 * MIB), 0);
	}
}

/* The second volume finds the thread's list full of the first one's flushes. */
static void flushes_to_two_volumes_are_kept_apart(void **state)
{
	struct fixture *fixes[2] = { *state };
	struct view views[2];
	void *second = NULL;

	assert_ok(fixture_setup(&second));
	fixes[1] = second;
	for (unsigned i = 0; i < 2; i++) {
		fixes[i]->shape = mirrors[0];
		views[i] = start_mapped(fixes[i], 0);
	}
	for (uint64_t flush = 0; flush < 5 * NOTED_FLUSHES; flush++) {
		uint64_t i = flush < 2 * NOTED_FLUSHES ? flush / NOTED_FLUSHES : flush % 2;

		store_and_flush(fixes[i], views[i], flush * KIB);
	}
	assert_refused(pmraid_persist(fixes[0]->vol, views[1].addr, 1), EINVAL);
	for (unsigned i = 0; i < 2; i++) {
		assert_ok(pmraid_drain(fixes[i]->vol));
		assert_int_equal(slots_behind(fixes[i], MIB, 0), 0);
	}
	assert_ok(fixture_teardown(&second));
}

static void *drain_in_thread(void *vol)
{
	return pmraid_drain(vol) ? NULL : vol;
}

static void another_threads_drain_leaves_a_flush_to_its_own(void **state)
{
	struct fixture *fix = *state;
	pthread_t thread;
	void *drained;

	fix->shape = mirrors[0];
	store_and_flush(fix, start_mapped(fix, 0), 0);
	assert_int_equal(pthread_create(&thread, NULL, drain_in_thread, fix->vol), 0);
	assert_int_equal(pthread_join(thread, &drained), 0);
	assert_non_null(drained);
	assert_int_equal(slots_behind(fix, 100, 0), secondaries(fix));
	assert_ok(pmraid_drain(fix->vol));
	assert_int_equal(slots_behind(fix, 100, 0), 0);
}

/* Longer than the buffer that such a source is first copied to, and never persisted itself. */
static void the_source_may_be_in_a_writable_map(void **state)
{
	const size_t len = 700001;
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	struct pmraid_iov batch[] = { { 3 * MIB, view.addr + 7, 200000 },
				      { 7 * MIB + 1, view.addr + 300000, 50000 } };

	view_store(fix, view, len, 7);
	assert_ok(pmraid_copy(fix->vol, view.addr + HUGE_BYTES - 999, view.addr + 7, len));
	memcpy(fix->model + HUGE_BYTES - 999, fix->model + 7, len);
	assert_ok(pmraid_write(fix->vol, view.addr + 7, len, 5 * MIB + 3, 0));
	memcpy(fix->model + 5 * MIB + 3, fix->model + 7, len);
	assert_ok(pmraid_writev(fix->vol, batch, COUNT_OF(batch), PMRAID_WRITE_ATOMIC));
	for (size_t i = 0; i < COUNT_OF(batch); i++)
		memcpy(fix->model + batch[i].offset, batch[i].buf, batch[i].len);
	assert_int_equal(slots_behind(fix, 7 * MIB, MIB), 0);
	view_check(fix, view);
}

/* An msync that fails shows that it was called. */
static void ordinary_files_get_an_msync_on_each_copy(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	msync_use(fix);
	view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	change_in_every_way(fix, view, true);
	for (unsigned i = 0; i < 2 * WAYS; i++) {
		unsigned slot = first_slot(i < WAYS ? secondaries(fix) : primaries(fix));

		msync_fail_once(fix->members[slot]);
		if (i < WAYS) {
			view_change(fix, view, 100, 0, (enum way)i);
		} else {
			assert_ok(i % WAYS == BY_DRAIN ? pmraid_flush(fix->vol, view.addr, 100)
						       : 0);
			assert_refused(i % WAYS == BY_DRAIN ? pmraid_drain(fix->vol)
				       : i % WAYS == BY_COPY
					       ? pmraid_copy(fix->vol, view.addr, fix->model, 100)
					       : pmraid_persist(fix->vol, view.addr, 100),
				       EIO);
			assert_revoked(fix, view);
			view_unmap(fix, view);
			view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
		}
		assert_failed_slots(fix, SLOT(slot));
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void a_map_takes_a_mapping_for_each_chunk(void **state)
{
	struct fixture *fix = *state;
	unsigned before;
	struct view view;

	start_volume(fix, 0);
	before = count_mappings(fix->dir.text);
	view = view_map(fix, 8 * MIB, 0, PMRAID_MAP_WRITE);
	assert_int_equal(count_mappings(fix->dir.text) - before,
			 fix->shape.chunk_bytes ? view.len / fix->shape.chunk_bytes : 1);
	view_unmap(fix, view);
	assert_int_equal(count_mappings(fix->dir.text), before);
}

static int load_in_child(void *addr)
{
	return *(volatile uint8_t *)addr;
}

static int persist_in_child(void *vol)
{
	char byte = 0;

	return pmraid_persist(vol, &byte, 1) != -EBADF || pmraid_flush(vol, &byte, 1) != -EBADF ||
	       pmraid_copy(vol, &byte, "", 1) != -EBADF || pmraid_drain(vol) != -EBADF ||
	       pmraid_close(vol);
}

static void a_forked_child_has_neither_the_map_nor_its_flushes(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	store_and_flush(fix, view, 0);
	assert_int_equal(child_run(load_in_child, view.addr), -SIGSEGV);
	assert_int_equal(child_run(persist_in_child, fix->vol), 0);
	assert_int_equal(slots_behind(fix, 100, 0), secondaries(fix));
	assert_ok(pmraid_drain(fix->vol));
	assert_int_equal(slots_behind(fix, 100, 0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_calls_work_in_whole_cache_lines),
		FIXTURE_TEST(a_persist_or_a_copy_drains_too),
		FIXTURE_TEST(a_call_has_one_fence_and_flushes_share_theirs),
		FIXTURE_TEST(flushes_to_two_volumes_are_kept_apart),
		FIXTURE_TEST(another_threads_drain_leaves_a_flush_to_its_own),
		SLOW_FIXTURE_TEST(ordinary_files_get_an_msync_on_each_copy),
		FIXTURE_TEST(a_forked_child_has_neither_the_map_nor_its_flushes),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(each_call_reaches_every_copy, mirrors);
	failed += RUN_FOR_SHAPES(the_calls_work_without_redundancy, plain);
	failed += RUN_FOR_SHAPES(any_number_of_flushes_is_drained, mirrors);
	failed += RUN_FOR_SHAPES(the_source_may_be_in_a_writable_map, mirrors);
	failed += RUN_FOR_SHAPES(a_map_takes_a_mapping_for_each_chunk, mirrors);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
