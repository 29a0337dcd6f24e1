/* SPDX-License-Identifier: BSD-3-Clause */
/* What the server is asked, by its own log. */
#include <inttypes.h>

#include "rig.h"
#include "trace.h"

#define BATCH_EXTENTS 8
#define ROW_BYTES (64 * KIB)

static bool is_flushed(const struct trace *trace, const struct command *write)
{
	for (const struct command *next = write; next < trace->commands + trace->count; next++)
		if (next->kind == COMMAND_FLUSH && next->began > write->ended && next->ended)
			return true;
	return false;
}

/* Return: how many writes there were. */
static unsigned assert_durable(const struct trace *trace)
{
	for (const struct command *command = trace->commands;
	     command < trace->commands + trace->count; command++)
		if ((command->kind == COMMAND_WRITE || command->kind == COMMAND_ZERO) &&
		    !(command->ended && (command->fua || is_flushed(trace, command))))
			fail_test("the write of %" PRIu64 "+%" PRIu64 " is not durable",
				  command->offset, command->len);
	return trace->count_of[COMMAND_WRITE] + trace->count_of[COMMAND_ZERO];
}

static void every_call_ends_durable(void **state)
{
	struct rig *rig = *state;
	unsigned writes = 0;

	rig_start_mirror(rig, rig->variant, PMRAID_OPEN_NO_THREAD);
	for (unsigned round = 0; round < 20 + test_rounds(80); round++) {
		uint64_t mark = trace_mark(rig->far);

		model_run(rig->fix, 1);
		writes += assert_durable(trace_since(rig->far, mark));
	}
	assert_true(writes > 0);
}

static void a_small_write_is_one_request(void **state)
{
	struct rig *rig = *state;
	uint64_t data_offset;

	rig_start_mirror(rig, LOGGED, PMRAID_OPEN_NO_THREAD);
	data_offset = member_info(rig->fix->vol, 1).data_offset;
	model_write(rig->fix, 1, 0, 0); /* the first write also records that the volume is in use */
	for (unsigned round = 0; round < 100; round++) {
		uint64_t offset = rng_below(&rig->fix->rng, rig->fix->size / (4 * KIB)) * 4 * KIB;
		uint64_t mark = trace_mark(rig->far);
		const struct trace *trace;

		model_write(rig->fix, 4 * KIB, offset, 0);
		trace = trace_since(rig->far, mark);
		assert_int_equal(trace->count, 1);
		assert_int_equal(trace->commands[0].kind, COMMAND_WRITE);
		assert_int_equal(trace->commands[0].offset, data_offset + offset);
		assert_int_equal(trace->commands[0].len, 4 * KIB);
		assert_true(trace->commands[0].fua);
	}
}

static void reads_stay_local_while_they_can(void **state)
{
	struct rig *rig = *state;
	uint64_t mark;

	rig_plan(rig, PMRAID_LEVEL_1, "RL");
	rig_serve(rig, LOGGED);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	model_write(rig->fix, MIB, 0, 0);
	mark = trace_mark(rig->far);
	model_check(rig->fix, rig->fix->size, 0);
	assert_int_equal(trace_since(rig->far, mark)->count, 0);

	assert_ok(pmraid_fail(rig->fix->vol, 1));
	mark = trace_mark(rig->far);
	model_check(rig->fix, 4 * KIB, 0);
	assert_int_equal(trace_since(rig->far, mark)->count_of[COMMAND_READ], 1);
}

struct call {
	pthread_t thread;
	struct pmraid *vol;
	const struct pmraid_iov *iov;
	size_t count;
	atomic_bool returned;
	int result;
};

static void *make_call(void *arg)
{
	struct call *call = arg;

	call->result = pmraid_writev(call->vol, call->iov, call->count, 0);
	atomic_store(&call->returned, true);
	return NULL;
}

/* The server answers nothing until it has all of the requests. */
static void requests_are_in_flight_together(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	size_t threads = *(const size_t *)rig->variant, share = BATCH_EXTENTS / threads;
	static struct pmraid_iov iov[BATCH_EXTENTS];
	static struct call calls[BATCH_EXTENTS];
	uint64_t mark;

	rig->timeout_ms = 2 * PATIENCE_MS;
	rig_start_mirror(rig, LOGGED PAUSABLE, PMRAID_OPEN_NO_THREAD);
	model_write(fix, 1, 0, 0);
	for (size_t i = 0; i < BATCH_EXTENTS; i++) {
		iov[i] = (struct pmraid_iov){ i * ROW_BYTES, fix->model + i * ROW_BYTES, 4 * KIB };
		rng_fill(&fix->rng, fix->model + iov[i].offset, iov[i].len);
	}
	server_pause(rig->far, true);
	mark = trace_mark(rig->far);
	for (size_t i = 0; i < threads; i++) {
		calls[i] = (struct call){ .vol = fix->vol, .iov = iov + i * share, .count = share };
		assert_int_equal(pthread_create(&calls[i].thread, NULL, make_call, &calls[i]), 0);
	}
	wait_until(trace_since(rig->far, mark)->count_of[COMMAND_WRITE] == BATCH_EXTENTS);
	for (size_t i = 0; i < threads; i++)
		assert_false(atomic_load(&calls[i].returned));
	server_pause(rig->far, false);
	for (size_t i = 0; i < threads; i++) {
		pthread_join(calls[i].thread, NULL);
		assert_int_equal(calls[i].result, 0);
	}
	assert_mirrored(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(every_call_ends_durable, "FUA", LOGGED),
		RIG_VARIANT(every_call_ends_durable, "flush", LOGGED NO_FUA),
		RIG_VARIANT(every_call_ends_durable, "flush and 4K blocks",
			    LOGGED NO_FUA BLOCKS("4K", "64K")),
		RIG_TEST(a_small_write_is_one_request),
		RIG_TEST(reads_stay_local_while_they_can),
		RIG_VARIANT(requests_are_in_flight_together, "one batch", &(size_t){ 1 }),
		RIG_VARIANT(requests_are_in_flight_together, "threads", &(size_t){ BATCH_EXTENTS }),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
