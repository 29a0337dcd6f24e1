/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a dead connection left in the cache of a server without multi-conn, where no flush need
 * reach it. The cache is one nbdkit, and the member's server is another in front of it.
 */
#include <time.h>
#include <unistd.h>

#include "process.h"
#include "rig.h"
#include "trace.h"

#define SINGLE_CONN "--filter=multi-conn multi-conn-mode=disable "
#define AT (5 * REGION_BYTES + 100)
#define LEN (2 * REGION_BYTES)
/* These offsets are as doc/format.md gives them. */
#define LOG_OFFSET (256 * KIB)
#define CELL_BYTES (68 * KIB)
#define CELLS 64

static struct server *cache_of(struct rig *rig)
{
	return &rig->servers[MOST_SLOTS - 1];
}

static void start_front(struct rig *rig, const char *fua_mode)
{
	struct path command = format_text(
		"nbdkit --foreground --log=null --pidfile pid --unix socket --filter=multi-conn "
		"--filter=fua nbd socket=%s/socket multi-conn-mode=disable fuamode=%s",
		cache_of(rig)->dir.text, fua_mode);

	server_kill(rig->far);
	server_start_command(rig->far, command.text);
}

static int write_and_die(void *arg)
{
	struct rig *rig = arg;

	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_write(rig->fix->vol, rig->fix->model + AT, LEN, AT, 0));
	_exit(0);
}

static void what_recovery_read_outlasts_the_cache(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct server *cache = cache_of(rig);
	const char *file;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	server_init(cache, path_join(fix->dir.text, "cache").text);
	server_start(cache, CACHED);
	start_front(rig, "force");
	assert_ok(rig_try_create(rig, 0));
	fixture_close(fix);

	/* These writes stay in the cache, as those that were in flight at a crash would. */
	start_front(rig, "discard");
	rng_fill(&fix->rng, fix->model + AT, LEN);
	assert_int_equal(child_run(write_and_die, rig), 0);

	/* Now each write is durable at once, so the server has no work for a flush. */
	start_front(rig, "force");
	assert_ok(rig_try_open(rig, *(const uint64_t *)rig->variant, PMRAID_OPEN_DEGRADED));
	assert_true(volume_info(fix->vol).recovered);
	model_check(fix, LEN, AT);
	fixture_close(fix);

	server_kill(cache);
	file = cache->file.text;
	assert_ok(open_members(&fix->vol, &file, 1, PMRAID_OPEN_DEGRADED));
	model_check(fix, LEN, AT);
}

struct offer {
	const char *options;
	bool rewrites;
};

static const struct offer single_conn = { LOGGED SINGLE_CONN, true };
static const struct offer multi_conn = { LOGGED, false };

static bool was_written(const struct trace *trace, uint64_t offset)
{
	for (const struct command *command = trace->commands;
	     command < trace->commands + trace->count; command++)
		if (command->kind == COMMAND_WRITE && command->fua &&
		    offset - command->offset < command->len)
			return true;
	return false;
}

static void recovery_rewrites_the_log_where_it_must(void **state)
{
	struct rig *rig = *state;
	const struct offer *offer = rig->variant;
	const struct trace *trace;
	uint64_t mark;

	rig_start_mirror(rig, offer->options, 0);
	fixture_close(rig->fix);
	assert_int_equal(child_run(write_and_die, rig), 0);
	mark = trace_mark(rig->far);
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	trace = trace_since(rig->far, mark);
	for (unsigned cell = 0; cell < CELLS; cell++)
		assert_int_equal(was_written(trace, LOG_OFFSET + cell * CELL_BYTES),
				 offer->rewrites);
}

/*
 * The returning member's own log names the region, which is equal on both copies and so is not
 * copied.
 */
static void a_return_rewrites_what_it_keeps_where_it_must(void **state)
{
	struct rig *rig = *state;
	const struct offer *offer = rig->variant;
	uint64_t mark;

	rig_plan(rig, PMRAID_LEVEL_1, "RR");
	rig_serve(rig, offer->options);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	model_write(rig->fix, 100, AT, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	mark = trace_mark(rig->far);
	assert_ok(pmraid_readd(rig->fix->vol, rig->far->uri.text, 0));
	assert_int_equal(await_health(rig), 0);
	assert_int_equal(was_written(trace_since(rig->far, mark),
				     member_info(rig->fix->vol, 1).data_offset + AT),
			 offer->rewrites);
	assert_mirrored(rig);
}

static uint64_t now_ms(void)
{
	struct timespec now;

	assert_sys(clock_gettime(CLOCK_MONOTONIC, &now));
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* The write is answered after its timeout, so no flush follows it. */
static void an_unflushed_write_is_given_time_to_land(void **state)
{
	struct rig *rig = *state;
	uint64_t thawed_ms;

	rig_start_mirror(rig, SINGLE_CONN NO_FUA, 0);
	rig_reopen_impatient(rig, 0);
	model_write(rig->fix, 4 * KIB, 0, 0);
	server_freeze(rig->far);
	model_write(rig->fix, 4 * KIB, 0, 0);
	await_failure(rig, 1, "timeout");
	thawed_ms = now_ms();
	server_thaw(rig->far);
	await_health(rig);
	assert_true(now_ms() - thawed_ms >= SHORT_TIMEOUT_MS);
	assert_mirrored(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(what_recovery_read_outlasts_the_cache, "alone", &(uint64_t){ SLOT(1) }),
		SLOW(RIG_VARIANT(what_recovery_read_outlasts_the_cache, "beside a local copy",
				 &(uint64_t){ SLOT(0) | SLOT(1) })),
		RIG_VARIANT(recovery_rewrites_the_log_where_it_must, "single", &single_conn),
		SLOW(RIG_VARIANT(recovery_rewrites_the_log_where_it_must, "multi", &multi_conn)),
		RIG_VARIANT(a_return_rewrites_what_it_keeps_where_it_must, "single", &single_conn),
		RIG_VARIANT(a_return_rewrites_what_it_keeps_where_it_must, "multi", &multi_conn),
		SLOW(RIG_TEST(an_unflushed_write_is_given_time_to_land)),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
