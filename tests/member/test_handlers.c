/* SPDX-License-Identifier: BSD-3-Clause */
/* Sharing SIGBUS with the program's own handlers. Each case is a process of its own. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "injury.h"
#include "process.h"

#define MOST_CALLS 64

/* A letter for each of the program's handlers that has run, in memory that outlives the child. */
static char *calls;
static struct sigaction before_a, before_b;
static sigjmp_buf back;

static void note(char letter)
{
	size_t count = strlen(calls);

	if (count == MOST_CALLS)
		_exit(1); /* the handlers call each other in a loop */
	calls[count] = letter;
}

static void chain(const struct sigaction *before, siginfo_t *info, void *context)
{
	if (before->sa_flags & SA_SIGINFO)
		before->sa_sigaction(SIGBUS, info, context);
	else if (before->sa_handler != SIG_DFL)
		before->sa_handler(SIGBUS);
}

static void a_chains(int signo, siginfo_t *info, void *context)
{
	note(signo == SIGBUS && info->si_signo == SIGBUS ? 'a' : '?');
	chain(&before_a, info, context);
}

static void b_chains_without_info(int signo)
{
	note(signo == SIGBUS ? 'b' : '?');
	chain(&before_b, NULL, NULL);
}

static void e_ends(int signo)
{
	note(signo == SIGBUS ? 'e' : '?');
}

static void j_jumps(int signo)
{
	note('j');
	siglongjmp(back, signo);
}

/* Puts back the handler that it found, as crash reporters do. The instruction then faults again. */
static void r_restores(int signo)
{
	note('r');
	sigaction(signo, &before_a, NULL);
}

static void set_plain(void (*handler)(int), int flags, struct sigaction *before)
{
	assert_sys(sigaction(
		SIGBUS, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, before));
}

static void set_a(void)
{
	assert_sys(sigaction(
		SIGBUS, &(struct sigaction){ .sa_sigaction = a_chains, .sa_flags = SA_SIGINFO },
		&before_a));
}

static void reopen(struct fixture *fix)
{
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
}

static void survive_a_loss(struct fixture *fix)
{
	file_resize(fix->members[0], 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	model_check(fix, FILLED_BYTES, 0);
	assert_failed_slots(fix, SLOT(0));
}

static void fault_in_own_memory(void)
{
	const volatile char *past_the_end = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED,
						 assert_sys(memfd_create("empty", 0)), 0);

	(void)*past_the_end;
}

static unsigned displacements(struct fixture *fix)
{
	return take_events(fix->vol)->count[PMRAID_EVENT_HANDLER_DISPLACED];
}

static void each_open_takes_the_front_again(struct fixture *fix)
{
	set_plain(e_ends, 0, NULL);
	reopen(fix);
	survive_a_loss(fix);
	note('.');
	(void)raise(SIGBUS);
}

static void handlers_that_chain_to_ours_run_once_each(struct fixture *fix)
{
	set_plain(e_ends, 0, NULL);
	reopen(fix);
	set_a();
	reopen(fix);
	set_plain(b_chains_without_info, 0, &before_b);
	reopen(fix);
	survive_a_loss(fix);
	(void)raise(SIGBUS);
	(void)raise(SIGBUS);
}

static void a_handler_that_is_set_before_each_open_does_not_loop(struct fixture *fix)
{
	set_plain(e_ends, 0, NULL);
	/* The handler is installed more often than the library has hooks. */
	for (unsigned i = 0; i < 20; i++) {
		reopen(fix);
		set_a();
	}
	reopen(fix);
	survive_a_loss(fix);
	(void)raise(SIGBUS);
	(void)raise(SIGBUS);
}

static void a_handler_without_siginfo_that_is_set_twice_does_not_loop(struct fixture *fix)
{
	for (unsigned i = 0; i < 2; i++) {
		set_plain(b_chains_without_info, 0, &before_b);
		reopen(fix);
	}
	fault_in_own_memory();
}

static void a_handler_that_jumps_gets_every_signal(struct fixture *fix)
{
	set_plain(j_jumps, 0, NULL);
	reopen(fix);
	for (volatile unsigned i = 0; i < 3; i++) {
		if (i == 2)
			set_a();
		if (!sigsetjmp(back, 1))
			fault_in_own_memory();
	}
}

static void a_handler_that_puts_ours_back_lets_the_fault_kill(struct fixture *fix)
{
	set_plain(r_restores, 0, &before_a);
	reopen(fix);
	fault_in_own_memory();
}

/* A plugin withdraws its handler like this before it is unloaded. */
static void a_handler_that_has_withdrawn_is_not_called(struct fixture *fix)
{
	set_plain(e_ends, 0, NULL);
	reopen(fix);
	set_a();
	reopen(fix);
	assert_sys(sigaction(SIGBUS, &before_a, NULL));
	assert_int_equal(displacements(fix), 0);
	survive_a_loss(fix);
	(void)raise(SIGBUS);
}

static void an_open_mends_our_handler_after_signal_put_it_back(struct fixture *fix)
{
	assert_true(signal(SIGBUS, signal(SIGBUS, e_ends)) == e_ends);
	assert_int_equal(displacements(fix), 1);
	reopen(fix);
	assert_int_equal(displacements(fix), 0);
	survive_a_loss(fix);
}

static void a_one_shot_handler_runs_once_each_time_that_it_is_set(struct fixture *fix)
{
	for (unsigned i = 0; i < 2; i++) {
		set_plain(e_ends, (int)SA_RESETHAND, NULL);
		reopen(fix);
		(void)raise(SIGBUS);
	}
	survive_a_loss(fix);
	note('.');
	(void)raise(SIGBUS);
}

static void ignoring_holds_for_signals_but_not_for_faults(struct fixture *fix)
{
	set_plain(SIG_IGN, 0, NULL);
	reopen(fix);
	survive_a_loss(fix);
	(void)raise(SIGBUS);
	note('.');
	fault_in_own_memory();
}

static void a_displacing_handler_that_chains_keeps_the_program_alive(struct fixture *fix)
{
	set_a();
	survive_a_loss(fix);
	assert_true(calls[0] == 'a');
	memset(calls, 0, MOST_CALLS);
}

static void each_displacement_is_one_event(struct fixture *fix)
{
	void (*const handlers[])(int) = { e_ends, SIG_IGN, SIG_DFL };

	for (size_t i = 0; i < COUNT_OF(handlers); i++) {
		assert_int_equal(displacements(fix), 0);
		set_plain(handlers[i], 0, &before_a);
		assert_int_equal(displacements(fix), 1);
		assert_int_equal(displacements(fix), 0);
		assert_sys(sigaction(SIGBUS, &before_a, NULL));
	}
}

static void the_service_thread_notices_a_displacement(struct fixture *fix)
{
	struct pollfd events = { .events = POLLIN };

	fixture_open(fix, 0);
	events.fd = pmraid_event_fd(fix->vol);
	set_plain(e_ends, 0, NULL);
	assert_int_equal(poll(&events, 1, WAIT_MS), 1);
	assert_int_equal(displacements(fix), 1);
}

static void a_program_that_keeps_sigbus_is_left_alone(struct fixture *fix)
{
	sigbus_use_own();
	fixture_open(fix, PMRAID_OPEN_NO_SIGBUS_HANDLER);
	assert_true(sigbus_is_own());
	assert_int_equal(displacements(fix), 0);
}

static void a_handler_too_many_stays_in_front_with_an_event(struct fixture *fix)
{
	struct sigaction action = { .sa_handler = e_ends };
	int taken = 0;

	do {
		assert_sys(sigaddset(&action.sa_mask, SIGRTMIN + taken));
		assert_sys(sigaction(SIGBUS, &action, NULL));
		reopen(fix);
	} while (!displacements(fix) && ++taken);
	assert_int_equal(taken, 15); /* SIG_DFL was the first of 16 */
	(void)raise(SIGBUS);
}

static int load(void *address)
{
	return *(const volatile char *)address;
}

static void a_forked_child_gets_sigsegv_in_a_map(struct fixture *fix)
{
	void *view;

	assert_ok(pmraid_map(fix->vol, &view, PAGE_BYTES, 0, 0));
	assert_int_equal(child_run(load, view), -SIGSEGV);
	assert_int_equal(load(view), 0);
}

struct scene {
	void (*play)(struct fixture *fix);
	const char *calls;
	int status;
	struct fixture *fix;
};

#define SCENE(play, calls, status)                                                                 \
	{                                                                                          \
		#play, run_scene, NULL, NULL, &(struct scene)                                      \
		{                                                                                  \
			play, calls, status, NULL                                                  \
		}                                                                                  \
	}

static int play_in_child(void *arg)
{
	const struct scene *scene = arg;

	assert_sys(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	set_plain(SIG_DFL, 0, NULL);
	scene->fix->shape = (struct shape)UNSTRIPED(1, 2);
	assert_ok(fixture_try_create(scene->fix, PMRAID_OPEN_NO_THREAD));
	scene->play(scene->fix);
	return 0;
}

static void run_scene(void **state)
{
	struct scene *scene = *state;
	void *fix = NULL;
	int status;

	memset(calls, 0, MOST_CALLS);
	assert_int_equal(fixture_setup(&fix), 0);
	scene->fix = fix;
	status = child_run(play_in_child, scene);
	assert_int_equal(fixture_teardown(&fix), 0);
	assert_string_equal(calls, scene->calls);
	assert_int_equal(status, scene->status);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE(each_open_takes_the_front_again, ".e", 0),
		SCENE(handlers_that_chain_to_ours_run_once_each, "baebae", 0),
		SCENE(a_handler_that_is_set_before_each_open_does_not_loop, "aeae", 0),
		SCENE(a_handler_without_siginfo_that_is_set_twice_does_not_loop, "b", -SIGBUS),
		SCENE(a_handler_that_jumps_gets_every_signal, "jjaj", 0),
		SCENE(a_handler_that_puts_ours_back_lets_the_fault_kill, "r", -SIGBUS),
		SCENE(a_handler_that_has_withdrawn_is_not_called, "e", 0),
		SCENE(an_open_mends_our_handler_after_signal_put_it_back, "", 0),
		SCENE(a_one_shot_handler_runs_once_each_time_that_it_is_set, "ee.", -SIGBUS),
		SCENE(ignoring_holds_for_signals_but_not_for_faults, ".", -SIGBUS),
		SCENE(a_displacing_handler_that_chains_keeps_the_program_alive, "", 0),
		SCENE(each_displacement_is_one_event, "", 0),
		SCENE(the_service_thread_notices_a_displacement, "", 0),
		SCENE(a_program_that_keeps_sigbus_is_left_alone, "", 0),
		SCENE(a_forked_child_gets_sigsegv_in_a_map, "", 0),
		SCENE(a_handler_too_many_stays_in_front_with_an_event, "e", 0),
	};

	calls = mmap(NULL, MOST_CALLS + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	return calls == MAP_FAILED || cmocka_run_group_tests(tests, NULL, NULL);
}
