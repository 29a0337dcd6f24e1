/* SPDX-License-Identifier: BSD-3-Clause */
/* When a remote member is taken back, and what is believed of the export that answers. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"
#include "trace.h"

/* Several times the first back-off. A slow machine can only make these tests miss a fault. */
#define QUIET_MS 400

/*
 * A scrub finds that the server is gone. After an unanswered write, the member's return would take
 * a second more.
 */
static void lose_the_server(struct rig *rig)
{
	server_kill(rig->far);
	rig_scrub(rig, 0);
	await_failure(rig, 1, "lost its connection");
	model_write(rig->fix, 4 * KIB, 7 * SPAN_BYTES + REGION_BYTES, 0);
}

static void an_idle_server_is_missed(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	server_kill(rig->far);
	await_failure(rig, 1, "lost its connection");
	server_start(rig->far, PLAIN);
	assert_int_equal(await_health(rig), 0);
	assert_mirrored(rig);
}

static void without_a_thread_it_returns_in_wait(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, MIB, 0, 0);
	lose_the_server(rig);
	server_start(rig->far, LOGGED);
	model_write(rig->fix, 4 * KIB, 7 * SPAN_BYTES, 0);
	assert_int_equal(trace_since(rig->far, 0)->count, 0);
	assert_int_equal(await_health(rig), 2 * REGION_BYTES);
	assert_mirrored(rig);
}

static void each_kind_of_write_is_caught_up(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct pmraid_iov iov[4];

	rig_plan(rig, PMRAID_LEVEL_1, rig->variant);
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, 0));
	model_write(fix, MIB, 0, 0);
	lose_the_server(rig);
	for (unsigned atomic = 0; atomic < 2; atomic++) {
		for (unsigned i = 0; i < COUNT_OF(iov); i++) {
			uint64_t offset = (1 + atomic) * MIB + 3 * REGION_BYTES * i + 1;

			iov[i] = (struct pmraid_iov){ offset, fix->model + offset, 100 };
			rng_fill(&fix->rng, fix->model + offset, iov[i].len);
		}
		assert_ok(pmraid_writev(fix->vol, iov, COUNT_OF(iov),
					atomic ? PMRAID_WRITE_ATOMIC : 0));
	}
	model_write(fix, 5 * REGION_BYTES, 4 * MIB, 0);
	memset(fix->model, 0, 2 * REGION_BYTES);
	assert_ok(pmraid_zero(fix->vol, 2 * REGION_BYTES, 0, 0));
	server_start(rig->far, PLAIN);
	assert_int_equal(await_health(rig), (1 + 2 * COUNT_OF(iov) + 5 + 2) * REGION_BYTES);
	assert_mirrored(rig);
}

static void it_returns_after_a_degraded_open(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	fixture_close(rig->fix);
	server_kill(rig->far);
	assert_refused(rig_try_open(rig, UINT64_MAX, 0), ENXIO);
	assert_message_has(rig->far->uri.text);
	rig_reopen(rig, PMRAID_OPEN_DEGRADED);
	model_write(rig->fix, 4 * KIB, 3 * SPAN_BYTES, 0);
	server_start(rig->far, PLAIN);
	assert_int_equal(await_health(rig), REGION_BYTES);
	assert_mirrored(rig);
}

static void the_next_handle_takes_it_back(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	lose_the_server(rig);
	fixture_close(rig->fix);
	server_start(rig->far, PLAIN);
	rig_reopen(rig, 0);
	assert_int_equal(await_health(rig), REGION_BYTES);
	assert_mirrored(rig);
}

/* Only zeroing is slow, so a catch-up that did not wait would end before the zeros land. */
static void a_late_write_does_not_undo_the_catch_up(void **state)
{
	struct rig *rig = *state;
	const struct trace *trace;
	const struct command *zero;
	uint64_t mark;

	rig_start_mirror(rig, PLAIN, 0);
	fixture_close(rig->fix);
	server_kill(rig->far);
	server_start(rig->far, LOGGED "--filter=delay delay-zero=2200ms");
	rig_reopen_impatient(rig, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, REGION_BYTES, 0, 0);
	mark = trace_mark(rig->far);
	assert_ok(pmraid_zero(rig->fix->vol, 16 * KIB, 0, 0));
	model_write(rig->fix, 16 * KIB, 0, 0);
	await_failure(rig, 1, "timeout");
	await_health(rig);
	wait_until(trace_since(rig->far, mark)->commands[0].ended);
	assert_mirrored(rig);

	trace = trace_since(rig->far, mark);
	zero = &trace->commands[0];
	assert_int_equal(zero->kind, COMMAND_ZERO);
	assert_true(trace->count_of[COMMAND_CONNECT] > 0);
	assert_true(zero->ended < trace->commands[1].began);
}

static void failing_it_ends_the_reconnecting(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, PMRAID_OPEN_NO_THREAD);
	lose_the_server(rig);
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	server_start(rig->far, LOGGED);
	for (unsigned waited_ms = 0; waited_ms < QUIET_MS; waited_ms += wait_a_little(waited_ms))
		assert_ok(pmraid_wait(rig->fix->vol, 0));
	assert_int_equal(trace_since(rig->far, 0)->count, 0);
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_FAILED);

	assert_ok(pmraid_readd(rig->fix->vol, rig->far->uri.text, 0));
	assert_int_equal(await_health(rig), REGION_BYTES);
	assert_mirrored(rig);
}

static void make_blank(struct rig *rig)
{
	file_resize(rig->far->file.text, MEMBER_BYTES);
}

static void make_foreign(struct rig *rig)
{
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .level = PMRAID_LEVEL_1,
					   .member_bytes = MEMBER_BYTES };
	const char *members[] = { rig->fix->paths[2].text, rig->far->file.text };
	struct pmraid *other;

	assert_ok(pmraid_create(&other, members, COUNT_OF(members), &opts));
	assert_ok(pmraid_close(other));
}

struct stranger {
	void (*make)(struct rig *rig);
};

static void a_stranger_is_left_alone(void **state)
{
	struct rig *rig = *state;
	const struct stranger *stranger = rig->variant;
	const struct trace *trace;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	lose_the_server(rig);
	assert_sys(unlink(rig->far->file.text));
	stranger->make(rig);
	server_start(rig->far, LOGGED);
	assert_int_equal(await_event(rig, PMRAID_EVENT_REBUILD_FAILED)->slot, 1);
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	model_write(rig->fix, 4 * KIB, 0, 0);
	trace = trace_since(rig->far, 0);
	assert_true(trace->count_of[COMMAND_READ] > 0);
	assert_int_equal(trace->count_of[COMMAND_WRITE] + trace->count_of[COMMAND_ZERO], 0);
	model_check_windows(rig->fix);
}

static void a_snapshot_gets_a_full_copy(void **state)
{
	struct rig *rig = *state;
	struct path snapshot = path_join(rig->fix->dir.text, "snapshot");
	bool same_epoch = *(const bool *)rig->variant;
	uint64_t epoch;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	epoch = volume_info(rig->fix->vol).epoch;
	file_copy(rig->far->file.text, snapshot.text);
	model_write(rig->fix, 100, 5 * SPAN_BYTES, 0);
	/* The new handle sees no write that could give the snapshot away. */
	if (!same_epoch)
		rig_reopen(rig, 0);

	assert_int_equal(volume_info(rig->fix->vol).epoch == epoch, same_epoch);
	lose_the_server(rig);
	file_copy(snapshot.text, rig->far->file.text);
	server_start(rig->far, PLAIN);
	assert_int_equal(await_health(rig), rig->fix->size);
	assert_mirrored(rig);
}

static void an_old_copy_is_not_opened(void **state)
{
	struct rig *rig = *state;
	struct path snapshot = path_join(rig->fix->dir.text, "snapshot");

	rig_start_mirror(rig, PLAIN, 0);
	fixture_close(rig->fix);
	file_copy(rig->far->file.text, snapshot.text);
	rig_reopen(rig, 0);
	model_write(rig->fix, MIB, 0, 0);
	fixture_close(rig->fix);
	file_copy(snapshot.text, rig->far->file.text);
	assert_refused(rig_try_open(rig, UINT64_MAX, 0), ENXIO);
	assert_message_has("old copy");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SLOW(RIG_TEST(an_idle_server_is_missed)),
		RIG_TEST(without_a_thread_it_returns_in_wait),
		RIG_VARIANT(each_kind_of_write_is_caught_up, "by a local copy", "LR"),
		RIG_VARIANT(each_kind_of_write_is_caught_up, "by a remote copy", "RR"),
		SLOW(RIG_TEST(it_returns_after_a_degraded_open)),
		SLOW(RIG_TEST(the_next_handle_takes_it_back)),
		RIG_TEST(a_late_write_does_not_undo_the_catch_up),
		SLOW(RIG_TEST(failing_it_ends_the_reconnecting)),
		SLOW(RIG_VARIANT(a_stranger_is_left_alone, "blank",
				 &(struct stranger){ make_blank })),
		RIG_VARIANT(a_stranger_is_left_alone, "foreign",
			    &(struct stranger){ make_foreign }),
		RIG_VARIANT(a_snapshot_gets_a_full_copy, "of an older epoch", &(bool){ false }),
		RIG_VARIANT(a_snapshot_gets_a_full_copy, "of the same epoch", &(bool){ true }),
		RIG_TEST(an_old_copy_is_not_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
