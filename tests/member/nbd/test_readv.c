/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_readv() and long reads, where the only copies left are remote. */
#include <errno.h>
#include <unistd.h>

#include "reads.h"
#include "rig.h"
#include "trace.h"

#define ROW_BYTES (64 * KIB)
#define FILLED_BYTES (4 * MIB)
/* nbdkit logs a request once one of its 16 threads has it. */
#define TOGETHER 8

static void start_remote_only(struct rig *rig, const char *options)
{
	rig_start_mirror(rig, options, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, FILLED_BYTES, 0, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 0));
}

static void batches_read_what_was_written(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	start_remote_only(rig, rig->variant);
	for (unsigned round = 0; round < 1 + test_rounds(8); round++) {
		model_run(fix, 2);
		reads_check_random(fix, FILLED_BYTES);
	}
	model_check(fix, FILLED_BYTES, 3);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_READONLY));
	reads_check_random(fix, FILLED_BYTES);
}

/* Level 10, of whose pairs the first has only its remote copy left. */
static void start_striped(struct rig *rig, const char *options)
{
	rig_plan(rig, PMRAID_LEVEL_10, "LRLR");
	rig->fix->shape.chunk_bytes = ROW_BYTES;
	rig_serve(rig, options);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	model_write(rig->fix, FILLED_BYTES, 0, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 0));
}

static void a_batch_may_mix_local_and_remote_copies(void **state)
{
	struct rig *rig = *state;
	uint64_t mark;

	start_striped(rig, LOGGED);
	mark = trace_mark(&rig->servers[3]);
	for (unsigned round = 0; round < 1 + test_rounds(8); round++)
		reads_check_random(rig->fix, FILLED_BYTES);
	assert_int_equal(trace_since(&rig->servers[3], mark)->count, 0);
}

struct call {
	pthread_t thread;
	struct pmraid *vol;
	struct reads reads;
	bool single; /* pmraid_read() of the first extent */
	atomic_bool returned;
	int result;
};

static void *make_call(void *arg)
{
	struct call *call = arg;
	const struct pmraid_read_iov *iov = call->reads.iov;

	call->result = call->single ? pmraid_read(call->vol, iov->buf, iov->len, iov->offset)
				    : pmraid_readv(call->vol, iov, call->reads.count);
	atomic_store(&call->returned, true);
	return NULL;
}

static void start_call(struct rig *rig, struct call *call)
{
	call->vol = rig->fix->vol;
	assert_int_equal(pthread_create(&call->thread, NULL, make_call, call), 0);
}

static void finish_call(struct rig *rig, struct call *call)
{
	assert_int_equal(pthread_join(call->thread, NULL), 0);
	assert_int_equal(call->result, 0);
	reads_compare(rig->fix, &call->reads, call->reads.count);
	reads_clear(&call->reads);
}

static unsigned reads_since(const struct server *server, uint64_t mark)
{
	return trace_since(server, mark)->count_of[COMMAND_READ];
}

/* Starts a call, and returns once the server, which answers nothing, has so many requests. */
static void start_held_call(struct rig *rig, struct call *call, unsigned requests)
{
	uint64_t mark = trace_mark(rig->far);

	server_pause(rig->far, true);
	start_call(rig, call);
	wait_until(reads_since(rig->far, mark) >= requests);
	assert_false(atomic_load(&call->returned));
}

struct pattern {
	const char *options;
	size_t count, len;
	uint64_t stride;
};

static void requests_are_in_flight_together(void **state)
{
	struct rig *rig = *state;
	const struct pattern *pattern = rig->variant;
	struct call call = { .single = pattern->count == 1 };
	uint64_t mark;

	rig->timeout_ms = 2 * PATIENCE_MS;
	start_remote_only(rig, pattern->options);
	reads_add_strided(&call.reads, pattern->count, pattern->len, 0, pattern->stride);
	mark = trace_mark(rig->far);
	start_held_call(rig, &call, TOGETHER);
	server_pause(rig->far, false);
	finish_call(rig, &call);
	assert_int_equal(reads_since(rig->far, mark), TOGETHER);
}

static void two_servers_are_asked_together(void **state)
{
	struct rig *rig = *state;
	struct server *servers[] = { &rig->servers[1], &rig->servers[3] };
	struct call call = { 0 };
	uint64_t marks[2];

	rig->timeout_ms = 2 * PATIENCE_MS;
	start_striped(rig, LOGGED PAUSABLE);
	assert_ok(pmraid_fail(rig->fix->vol, 2));
	reads_add_strided(&call.reads, TOGETHER, 4 * KIB, 0, ROW_BYTES);
	for (size_t i = 0; i < 2; i++) {
		marks[i] = trace_mark(servers[i]);
		server_pause(servers[i], true);
	}
	start_call(rig, &call);
	for (size_t i = 0; i < 2; i++)
		wait_until(reads_since(servers[i], marks[i]) == TOGETHER / 2);
	for (size_t i = 0; i < 2; i++)
		server_pause(servers[i], false);
	finish_call(rig, &call);
}

/* The server has threads for all 64 rows, so its log would show them all. */
static void a_long_read_has_a_bounded_flight(void **state)
{
	struct rig *rig = *state;
	struct call call = { .single = true };
	const struct trace *trace;
	uint64_t mark;

	rig->timeout_ms = 2 * PATIENCE_MS;
	start_remote_only(rig, "--threads=64 " LOGGED PAUSABLE);
	reads_add(&call.reads, FILLED_BYTES, 0);
	mark = trace_mark(rig->far);
	start_held_call(rig, &call, MIB / ROW_BYTES);
	usleep(50000);
	server_pause(rig->far, false);
	finish_call(rig, &call);
	trace = trace_since(rig->far, mark);
	assert_int_equal(trace->count, FILLED_BYTES / ROW_BYTES);
	for (unsigned i = 0; i < trace->count; i++) {
		uint64_t bytes = 0;

		for (unsigned other = 0; other <= i; other++)
			if (trace->commands[other].ended > trace->commands[i].began)
				bytes += trace->commands[other].len;
		assert_in_range(bytes, 1, MIB);
	}
}

/* Each call wants 32 blocks of 64 KiB, and a connection has 4 MiB for them all. */
static void share_memory(struct rig *rig, size_t threads)
{
	const unsigned blocks = 4 * MIB / ROW_BYTES;
	uint64_t mark = trace_mark(rig->far);
	struct call calls[4] = { 0 };

	server_pause(rig->far, true);
	for (size_t i = 0; i < threads; i++) {
		reads_add_strided(&calls[i].reads, 32, 100, i * ROW_BYTES, 100);
		start_call(rig, &calls[i]);
	}
	wait_until(reads_since(rig->far, mark) >= blocks);
	usleep(50000);
	assert_int_equal(reads_since(rig->far, mark), blocks);
	server_pause(rig->far, false);
	for (size_t i = 0; i < threads; i++)
		finish_call(rig, &calls[i]);
	assert_int_equal(reads_since(rig->far, mark), 32 * threads);
}

static void threads_share_a_connections_memory(void **state)
{
	struct rig *rig = *state;

	rig->timeout_ms = 2 * PATIENCE_MS;
	start_remote_only(rig, "--threads=80 " LOGGED PAUSABLE BLOCKS("64K", "64K"));
	share_memory(rig, 4);
	/* Two calls fit exactly, if all of the memory was given back. */
	share_memory(rig, 2);
}

static void a_batch_outlives_one_of_two_servers(void **state)
{
	struct rig *rig = *state;
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct call call = { 0 };

	rig->timeout_ms = 2 * PATIENCE_MS;
	rig_plan(rig, PMRAID_LEVEL_1, "RR");
	rig_serve(rig, LOGGED PAUSABLE);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	model_write(rig->fix, FILLED_BYTES, 0, 0);
	assert_ok(pmraid_locate(rig->fix->vol, 0, &extent));
	rig->far = &rig->servers[extent.slot];
	reads_add_strided(&call.reads, 50, 5000, 0, ROW_BYTES);
	start_held_call(rig, &call, TOGETHER);
	server_kill(rig->far);
	finish_call(rig, &call);
	await_failure(rig, extent.slot, "connection");
}

static void a_read_error_fails_the_batch_and_loses_nothing(void **state)
{
	struct rig *rig = *state;
	struct reads reads = { 0 };

	start_remote_only(rig, BLOCKS("4K", "4K") FAILING("pread", "EIO"));
	reads_add_strided(&reads, 40, 10000, 5000, ROW_BYTES);
	server_set_trigger(rig->far, "broken", true);
	assert_refused(pmraid_readv(rig->fix->vol, reads.iov, reads.count), EIO);
	assert_message_has("offset 5000");
	assert_message_has("server");
	server_set_trigger(rig->far, "broken", false);
	assert_int_equal(volume_info(rig->fix->vol).lost_bytes, 0);
	reads_check(rig->fix, &reads);
}

/* The answers come after the call has given up, and must not reach its buffers. */
static void a_batch_that_times_out_is_left_alone(void **state)
{
	struct rig *rig = *state;
	struct reads reads = { 0 };

	rig_start_mirror(rig, ONE_THREAD, PMRAID_OPEN_NO_THREAD);
	rig_reopen_impatient(rig, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_fail(rig->fix->vol, 0));
	reads_add_strided(&reads, 40, 4 * KIB, 0, ROW_BYTES);
	server_freeze(rig->far);
	assert_refused(pmraid_readv(rig->fix->vol, reads.iov, reads.count), EIO);
	server_thaw(rig->far);
	(void)pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
	assert_reads_untouched(&reads);
	reads_clear(&reads);
}

/* The writers' rows and those that are read share locks. */
static void batches_and_writers_do_not_deadlock(void **state)
{
	struct rig *rig = *state;
	struct call calls[3] = { 0 };

	start_remote_only(rig, PLAIN);
	load_start(&rig->load, rig->fix, SPAN_BYTES, 4 * KIB);
	for (unsigned round = 0; round < 1 + test_rounds(5); round++) {
		for (size_t i = 0; i < COUNT_OF(calls); i++) {
			for (unsigned extent = 0; extent < 100; extent++)
				reads_add(&calls[i].reads, 3000,
					  SPAN_BYTES + rng_below(&rig->fix->rng, 16 * MIB));
			start_call(rig, &calls[i]);
		}
		load_await(&rig->load, 2);
		for (size_t i = 0; i < COUNT_OF(calls); i++)
			finish_call(rig, &calls[i]);
	}
	load_stop(&rig->load);
	reads_check_random(rig->fix, SPAN_BYTES);
}

#define TOGETHER_TEST(name, options, count, len, stride)                                           \
	RIG_VARIANT(requests_are_in_flight_together, name,                                         \
		    (&(struct pattern){ LOGGED PAUSABLE options, count, len, stride }))

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(batches_read_what_was_written, "any size", PLAIN),
		RIG_VARIANT(batches_read_what_was_written, "small blocks", BLOCKS("512", "16K")),
		RIG_TEST(a_batch_may_mix_local_and_remote_copies),
		TOGETHER_TEST("many rows", PLAIN, TOGETHER, 4 * KIB, ROW_BYTES),
		TOGETHER_TEST("one block", BLOCKS("4K", "64K"), TOGETHER, 100, 100),
		TOGETHER_TEST("one long read", PLAIN, 1, TOGETHER * ROW_BYTES, 0),
		TOGETHER_TEST("split by the server's limit", BLOCKS("4K", "4K"), 2, 16 * KIB,
			      ROW_BYTES),
		RIG_TEST(two_servers_are_asked_together),
		RIG_TEST(a_long_read_has_a_bounded_flight),
		RIG_TEST(threads_share_a_connections_memory),
		RIG_TEST(a_batch_outlives_one_of_two_servers),
		RIG_TEST(a_read_error_fails_the_batch_and_loses_nothing),
		SLOW(RIG_TEST(a_batch_that_times_out_is_left_alone)),
		RIG_TEST(batches_and_writers_do_not_deadlock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
