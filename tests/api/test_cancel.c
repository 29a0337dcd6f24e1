/* SPDX-License-Identifier: BSD-3-Clause */
/* pthread_cancel() takes effect between calls, never within one. The members' msync is real. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "every_call.h"
#include "injury.h"

static const struct shape shapes[] = { UNSTRIPED(1, 2), STRIPED(0, 2), STRIPED(5, 3) };

static void create_with_page_members(struct fixture *fix)
{
	fixture_use_directory(fix, "/var/tmp");
	fixture_create(fix);
	if (member_info(fix->vol, 0).persistence != PMRAID_PERSISTENCE_PAGE)
		skip();
}

static void write_and_map(void *arg)
{
	struct fixture *fix = arg;
	void *map = NULL;

	fixture_open(fix, 0);
	cancellable_io(fix);
	CANCELLABLE(model_run(fix, 10));
	if (fix->shape.level == PMRAID_LEVEL_5)
		return;
	CANCELLABLE(assert_ok(pmraid_map(fix->vol, &map, MIB, 0, PMRAID_MAP_WRITE)));
	CANCELLABLE(assert_ok(pmraid_persist(fix->vol, map, MIB)));
	CANCELLABLE(assert_ok(pmraid_copy(fix->vol, map, fix->model, 100)));
	CANCELLABLE(assert_ok(pmraid_flush(fix->vol, map, MIB)));
	CANCELLABLE(assert_ok(pmraid_drain(fix->vol)));
	CANCELLABLE(assert_ok(pmraid_flush(fix->vol, map, MIB)));
	CANCELLABLE(assert_ok(pmraid_unmap(fix->vol, map)));
}

static void io_on_page_members_is_not_cancelled(void **state)
{
	create_with_page_members(*state);
	fixture_close(*state);
	run_with_cancel_pending(write_and_map, *state);
}

static void call_with_and_without_a_service_thread(void *arg)
{
	struct fixture *fix = arg;

	for (unsigned way = 0; way < 2; way++) {
		struct pmraid_event event = { .sz = sizeof(event) };

		assert_ok(fixture_try_create(fix, way ? PMRAID_OPEN_NO_THREAD : 0));
		assert_ok(pmraid_scrub(fix->vol, 0));
		assert_ok(pmraid_scrub_cancel(fix->vol));
		CANCELLABLE(assert_true(pmraid_event_fd(fix->vol) >= 0));
		CANCELLABLE(assert_ok(pmraid_event_next(fix->vol, &event)));
		CANCELLABLE(while (!pmraid_event_next(fix->vol, &event)));
		make_every_call(fix, &(struct bracket){ allow_cancel, forbid_cancel });
	}
}

static void no_other_call_is_cancelled(void **state)
{
	struct fixture *fix = *state;

	fix->shape = shapes[0];
	run_with_cancel_pending(call_with_and_without_a_service_thread, fix);
}

static atomic_uint writes;

static void *keep_writing(void *vol)
{
	while (!pmraid_zero(vol, 4 * KIB, 0, writes % 2 ? PMRAID_WRITE_ATOMIC : 0)) {
		writes++;
		pthread_testcancel();
	}
	return NULL;
}

static void a_handle_outlives_its_cancelled_writers(void **state)
{
	struct fixture *fix = *state;

	fix->shape = shapes[0];
	create_with_page_members(fix);
	for (unsigned round = 0; round < 5; round++) {
		unsigned before = writes;
		pthread_t thread;
		void *result;

		assert_int_equal(pthread_create(&thread, NULL, keep_writing, fix->vol), 0);
		while (writes == before)
			sched_yield();
		assert_int_equal(pthread_cancel(thread), 0);
		assert_int_equal(pthread_join(thread, &result), 0);
		assert_non_null(result);
		model_write(fix, 4 * KIB, 0, PMRAID_WRITE_ATOMIC);
		model_check(fix, 8 * KIB, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(no_other_call_is_cancelled),
		FIXTURE_TEST(a_handle_outlives_its_cancelled_writers),
	};
	int failed = RUN_FOR_SHAPES(io_on_page_members_is_not_cancelled, shapes);

	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
