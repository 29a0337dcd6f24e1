/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads that block every signal, as a server's workers do. Each case is a process of its own. */
#include <pthread.h>
#include <signal.h>

#include "every_call.h"
#include "injury.h"
#include "process.h"

static const struct shape shapes[] = { REDUNDANT_SHAPES };
static const struct shape mirror = UNSTRIPED(1, 2);

static void block_everything(void)
{
	sigset_t all;

	sigfillset(&all);
	assert_int_equal(pthread_sigmask(SIG_SETMASK, &all, NULL), 0);
}

static bool is_blocked(int signo)
{
	sigset_t mask;

	assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
	return sigismember(&mask, signo);
}

static void on_a_new_thread(void *(*work)(void *arg), void *arg)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, work, arg), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

/* With no service thread to notice, the next access is sure to fault. Return: the slot. */
static unsigned start_and_lose_a_member(struct fixture *fix)
{
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	slot = place_of(fix, 0).slot;
	file_resize(fix->members[slot], 0);
	return slot;
}

static void *read_blocked(void *fix)
{
	block_everything();
	model_check(fix, FILLED_BYTES, 0);
	assert_true(is_blocked(SIGTERM) && is_blocked(SIGSEGV));
	return NULL;
}

static void *write_blocked(void *fix)
{
	block_everything();
	model_write(fix, FILLED_BYTES, 0, 0);
	return NULL;
}

static void *write_atomically_blocked(void *fix)
{
	block_everything();
	model_write(fix, 100, 7, PMRAID_WRITE_ATOMIC);
	return NULL;
}

static int lose_a_member_under_workers(void *arg)
{
	void *(*const workers[])(void *) = { read_blocked, write_blocked,
					     write_atomically_blocked };
	struct fixture *fix = arg;

	for (size_t i = 0; i < COUNT_OF(workers); i++) {
		unsigned slot = start_and_lose_a_member(fix);

		on_a_new_thread(workers[i], fix);
		assert_failed_slots(fix, SLOT(slot));
		model_check(fix, FILLED_BYTES, 0);
	}
	return 0;
}

static void a_worker_survives_a_loss_in_its_first_call(void **state)
{
	assert_int_equal(child_run(lose_a_member_under_workers, *state), 0);
}

static void *open_then_block(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	file_resize(fix->members[place_of(fix, 0).slot], 0);
	return read_blocked(fix);
}

static int block_after_opening(void *fix)
{
	start_volume(fix, 0);
	on_a_new_thread(open_then_block, fix);
	return 0;
}

static int block_after_io_and_then_ask(void *arg)
{
	struct fixture *fix = arg;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	block_everything();
	(void)volume_info(fix->vol);
	file_resize(fix->members[0], 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_failed_slots(fix, SLOT(0));
	return 0;
}

static sigjmp_buf back;

/* The jump does not restore the mask, so SIGBUS stays blocked. */
static void jump_back(int signo)
{
	(void)signo;
	siglongjmp(back, 1);
}

static int be_left_blocked_by_a_handler(void *arg)
{
	struct fixture *fix = arg;

	start_volume(fix, 0);
	assert_true(signal(SIGBUS, jump_back) != SIG_ERR);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	if (!sigsetjmp(back, 0))
		(void)raise(SIGBUS);
	assert_true(is_blocked(SIGBUS));
	file_resize(fix->members[place_of(fix, 0).slot], 0);
	model_check(fix, FILLED_BYTES, 0);
	return 0;
}

static const void *map;

static void *load_from_the_map(void *fix)
{
	model_compare(fix, map, FILLED_BYTES, 0);
	return NULL;
}

static int map_while_blocked(void *arg)
{
	struct fixture *fix = arg;
	struct place place;
	void *mapped;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, 0);
	block_everything();
	assert_ok(pmraid_map(fix->vol, &mapped, FILLED_BYTES, 0, 0));
	map = mapped;
	file_resize(fix->members[place.slot], 0);
	on_a_new_thread(load_from_the_map, fix); /* which inherits the mask, and calls nothing */
	return 0;
}

static int scrub_and_close_while_blocked(void *arg)
{
	struct fixture *fix = arg;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	block_everything();
	poison_file(fix->members[1], place_of(fix, 0).at);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_int_equal(poisoned_pages(), 0);
	file_resize(fix->members[0], 0);
	fixture_close(fix);
	return !is_blocked(SIGBUS);
}

static int open_with_a_service_thread_while_blocked(void *arg)
{
	struct fixture *fix = arg;

	block_everything();
	start_volume(fix, 0);
	poison_file(fix->members[1], place_of(fix, 0).at);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	return poisoned_pages() != 0;
}

static volatile sig_atomic_t deliveries;

static void count_delivery(int signo)
{
	(void)signo;
	deliveries++;
}

/* A SIGBUS that is pending shows whether the call could have taken a fault. */
static void leave_one_pending(void)
{
	deliveries = 0;
	assert_sys(raise(SIGBUS));
	assert_int_equal(deliveries, 0);
}

static void assert_taken_and_blocked_again(const char *call)
{
	if (deliveries != 1)
		fail_test("%s ran with SIGBUS blocked", call);
	if (!is_blocked(SIGBUS) || !is_blocked(SIGTERM))
		fail_test("%s changed the thread's mask", call);
}

static int make_every_call_while_blocked(void *fix)
{
	assert_true(signal(SIGBUS, count_delivery) != SIG_ERR);
	block_everything();
	fixture_create(fix);
	make_every_call(fix,
			&(struct bracket){ leave_one_pending, assert_taken_and_blocked_again });
	return 0;
}

#define MIRROR_TEST(name, body)                                                                    \
	static void name(void **state)                                                             \
	{                                                                                          \
		((struct fixture *)*state)->shape = mirror;                                        \
		assert_int_equal(child_run(body, *state), 0);                                      \
	}

MIRROR_TEST(a_thread_may_block_between_its_open_and_its_io, block_after_opening)
MIRROR_TEST(a_thread_that_blocks_later_is_safe_after_any_other_call, block_after_io_and_then_ask)
MIRROR_TEST(a_handler_may_jump_out_with_sigbus_blocked, be_left_blocked_by_a_handler)
MIRROR_TEST(a_map_is_safe_for_its_maker_and_the_threads_that_it_starts, map_while_blocked)
MIRROR_TEST(a_scrub_and_a_close_survive_faults, scrub_and_close_while_blocked)
MIRROR_TEST(the_service_thread_does_not_inherit_the_block, open_with_a_service_thread_while_blocked)
MIRROR_TEST(other_calls_take_sigbus_and_put_the_mask_back, make_every_call_while_blocked)

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_thread_may_block_between_its_open_and_its_io),
		FIXTURE_TEST(a_thread_that_blocks_later_is_safe_after_any_other_call),
		FIXTURE_TEST(a_handler_may_jump_out_with_sigbus_blocked),
		FIXTURE_TEST(a_map_is_safe_for_its_maker_and_the_threads_that_it_starts),
		FIXTURE_TEST(a_scrub_and_a_close_survive_faults),
		FIXTURE_TEST(the_service_thread_does_not_inherit_the_block),
		FIXTURE_TEST(other_calls_take_sigbus_and_put_the_mask_back),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(a_worker_survives_a_loss_in_its_first_call, shapes);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
