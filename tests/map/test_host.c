/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps beside the program's own signal handlers, masks and stacks, and as the buffers of calls. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "machine_check.h"
#include "process.h"

#define TARGET (256 * KIB)
#define CALL_BYTES (100 * KIB)

enum call {
	A_WRITE,
	AN_ATOMIC_WRITE,
	A_COPY,
	A_READ,
	A_BATCH_OF_READS,
	CALLS
};

static int call_with(struct pmraid *vol, enum call call, uint8_t *buf, uint8_t *map)
{
	const struct pmraid_read_iov batch[] = { { TARGET + 999, buf + 999, CALL_BYTES - 999 },
						 { TARGET, buf, 999 } };

	switch (call) {
	case A_WRITE:
		return pmraid_write(vol, buf, CALL_BYTES, TARGET, 0);
	case AN_ATOMIC_WRITE:
		return pmraid_write(vol, buf, CALL_BYTES, TARGET, PMRAID_WRITE_ATOMIC);
	case A_COPY:
		return pmraid_copy(vol, map + TARGET, buf, CALL_BYTES);
	case A_READ:
		return pmraid_read(vol, buf, CALL_BYTES, TARGET);
	default:
		return pmraid_readv(vol, batch, COUNT_OF(batch));
	}
}

static bool call_reaches_the_program(struct pmraid *vol, enum call call, uint8_t *buf, uint8_t *map)
{
	volatile bool reached = true;

	program.awaited = true;
	if (!sigsetjmp(program.back, 1)) {
		(void)call_with(vol, call, buf, map);
		reached = false;
	}
	program.awaited = false;
	return reached;
}

/* Whatever the library had left in the frames that the handler jumped out of is gone. */
static __attribute__((noinline)) void scribble_on_the_stack(void)
{
	volatile uint8_t junk[64 * KIB];

	for (size_t i = 0; i < sizeof(junk); i++)
		junk[i] = 0x5a;
}

/* The rows stay free, and a later fault of the library's own is still survived. */
static void a_handler_may_jump_out_of_a_call_whose_buffer_is_in_a_revoked_map(void **state)
{
	struct fixture *fix = *state;
	struct view view, revoked;

	fix->shape = (struct shape)HUGE_LEVEL_10;
	start_reporting(fix, 0);
	view = view_map(fix, HUGE_BYTES, 0, PMRAID_MAP_WRITE);
	revoked = view_map(fix, HUGE_BYTES, HUGE_BYTES, PMRAID_MAP_WRITE);
	assert_ok(pmraid_fail(fix->vol, 2));
	for (unsigned call = 0; call < CALLS; call++) {
		assert_true(call_reaches_the_program(fix->vol, (enum call)call, revoked.addr,
						     view.addr));
		assert_in_range((uintptr_t)program.address - (uintptr_t)revoked.addr, 0,
				CALL_BYTES);
		scribble_on_the_stack();
		assert_true(load_reaches_the_program(revoked.addr));
		view_check(fix, view);
		poison_file(fix->members[1], copy_at(fix, TARGET));
		model_write(fix, CALL_BYTES, TARGET, PMRAID_WRITE_ATOMIC);
	}
	view_unmap(fix, revoked);
	view_unmap(fix, view);
	assert_ok(pmraid_readd(fix->vol, fix->members[2], 0));
	assert_resynced(fix);
}

/* The bytes are computed under a lock, which a fault in the buffer must not find held. */
static void a_degraded_read_may_go_into_a_writable_map(void **state)
{
	struct fixture *fix = *state, *mirror;
	void *second = NULL;
	struct view view;

	assert_ok(fixture_setup(&second));
	mirror = second;
	mirror->shape = (struct shape)UNSTRIPED(1, 2);
	view = start_mapped(mirror, 0);
	fix->shape = (struct shape)STRIPED(5, 3);
	start_reporting(fix, 0);
	assert_ok(pmraid_fail(fix->vol, place_of(fix, TARGET).slot));
	for (unsigned call = A_READ; call < CALLS; call++) {
		assert_ok(call_with(fix->vol, (enum call)call, view.addr + call, NULL));
		memcpy(mirror->model + call, fix->model + TARGET, CALL_BYTES);
		assert_ok(pmraid_persist(mirror->vol, view.addr + call, CALL_BYTES));
		assert_int_equal(slots_behind(mirror, FILLED_BYTES, 0), 0);
	}
	assert_ok(pmraid_copy(mirror->vol, view.addr, view_map(fix, MIB, 0, 0).addr, MIB));
	memcpy(mirror->model, fix->model, MIB);
	assert_int_equal(slots_behind(mirror, MIB, 0), 0);

	assert_ok(pmraid_fail(mirror->vol, first_slot(primaries(mirror))));
	for (unsigned call = A_READ; call < CALLS; call++) {
		assert_true(call_reaches_the_program(fix->vol, (enum call)call, view.addr, NULL));
		model_write(fix, CALL_BYTES, TARGET, 0);
	}
	assert_ok(fixture_teardown(&second));
}

struct job {
	struct fixture *fix;
	struct view view;
	enum way way;
	int result;
};

static void *persist_with_signals_blocked(void *arg)
{
	struct job *job = arg;
	struct pmraid *vol = job->fix->vol;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	if (job->way == BY_COPY)
		job->result = pmraid_copy(vol, job->view.addr, job->fix->model, 256);
	else if (job->way == BY_PERSIST)
		job->result = pmraid_persist(vol, job->view.addr, 256);
	else
		job->result = pmraid_flush(vol, job->view.addr, 256) || pmraid_drain(vol);
	return NULL;
}

static void a_threads_first_call_unblocks_sigbus(void **state)
{
	struct job job = { .fix = *state };
	pthread_t thread;

	job.fix->shape = (struct shape)UNSTRIPED(1, 2);
	job.view = start_mapped(job.fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned way = 0; way < WAYS; way++) {
		job.way = (enum way)way;
		poison_file(job.fix->members[first_slot(secondaries(job.fix))], DATA_AT);
		assert_int_equal(pthread_create(&thread, NULL, persist_with_signals_blocked, &job),
				 0);
		assert_int_equal(pthread_join(thread, NULL), 0);
		assert_int_equal(job.result, 0);
		assert_int_equal(slots_behind(job.fix, PAGE_BYTES, 0), 0);
	}
}

#define STACK_BYTES (256 * KIB)
#define STACK_FILL 0x5a

static void do_nothing(int signo)
{
	(void)signo;
}

static void on_alternate_stack(int signo, siginfo_t *info, void *context)
{
	if (!pmraid_handle_sigbus(info, context))
		(void)signal(signo, SIG_DFL);
}

static size_t stack_used(const uint8_t *stack)
{
	size_t untouched = 0;

	while (untouched < STACK_BYTES && stack[untouched] == STACK_FILL)
		untouched++;
	return STACK_BYTES - untouched;
}

/* Linux's frames, whose size depends on the CPU, are not counted. A probe may add a second. */
static int measure_the_stack(void *arg)
{
	struct sigaction empty = { .sa_handler = do_nothing, .sa_flags = SA_ONSTACK };
	struct sigaction own = { .sa_sigaction = on_alternate_stack,
				 .sa_flags = SA_SIGINFO | SA_ONSTACK };
	uint8_t *stack = memset(must_alloc(STACK_BYTES), STACK_FILL, STACK_BYTES);
	struct fixture *fix = arg;
	struct view view;
	size_t frame;

	assert_sys(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES }, NULL));
	assert_sys(sigaction(SIGUSR1, &empty, NULL));
	assert_sys(raise(SIGUSR1));
	frame = stack_used(stack);
	start_volume(fix, PMRAID_OPEN_NO_SIGBUS_HANDLER | PMRAID_OPEN_NO_THREAD);
	assert_sys(sigaction(SIGBUS, &own, NULL));
	view = view_map(fix, FILLED_BYTES, 0, 0);
	file_resize(fix->members[0], 0);
	if (fix->shape.level == PMRAID_LEVEL_6)
		file_resize(fix->members[1], 0);
	view_check(fix, view);
	assert_in_range(stack_used(stack), frame + KIB, 2 * frame + 22 * KIB);
	return 0;
}

static void mending_a_map_takes_about_20_kib_of_stack(void **state)
{
	if (SANITIZED)
		skip();
	assert_int_equal(child_run(measure_the_stack, *state), 0);
}

int main(void)
{
	static const struct shape mended[] = { UNSTRIPED(1, 2), STRIPED(5, 3), STRIPED(6, 4),
					       CHECKED(6, 4, 0) };
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_handler_may_jump_out_of_a_call_whose_buffer_is_in_a_revoked_map),
		FIXTURE_TEST(a_degraded_read_may_go_into_a_writable_map),
		FIXTURE_TEST(a_threads_first_call_unblocks_sigbus),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(mending_a_map_takes_about_20_kib_of_stack, mended);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
