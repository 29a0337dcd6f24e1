/* SPDX-License-Identifier: BSD-3-Clause */
/* Losing the primary, coming back to it, and two writers at once. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process.h"
#include "rig.h"

#define EXTENTS 4
#define SHARE_BYTES (SPAN_BYTES / EXTENTS)
#define LONGEST_EXTENT (48 * KIB)
#define SERVER_OPTIONS ONE_THREAD NO_FUA CACHED

/* A writer's progress, in memory that its process shares with the test. */
struct writer {
	struct rig *rig;
	uint64_t stream;
	unsigned flags;
	atomic_uint acknowledged;
};

/* Fills @image as the writer's batch number @index does. */
static void make_batch(const struct writer *writer, unsigned index, uint8_t *image,
		       struct pmraid_iov iov[EXTENTS])
{
	struct rng rng = rng_stream(writer->stream + index);

	for (unsigned i = 0; i < EXTENTS; i++) {
		size_t len = 1 + rng_below(&rng, LONGEST_EXTENT);
		uint64_t offset = i * SHARE_BYTES + rng_below(&rng, SHARE_BYTES - len);

		rng_fill(&rng, image + offset, len);
		iov[i] = (struct pmraid_iov){ offset, image + offset, len };
	}
}

static int write_until_killed(void *arg)
{
	struct writer *writer = arg;
	struct fixture *fix = writer->rig->fix;
	struct pmraid_iov iov[EXTENTS];

	rig_reopen(writer->rig, 0);
	for (unsigned index = 0; index < 100000; index++) {
		make_batch(writer, index, fix->model, iov);
		assert_ok(pmraid_writev(fix->vol, iov, EXTENTS, writer->flags));
		atomic_store(&writer->acknowledged, index + 1);
	}
	return 1;
}

static void kill_a_writer(struct rig *rig, struct writer *writer)
{
	pid_t child;

	fixture_close(rig->fix);
	writer->stream = rng_next(&rig->fix->rng);
	atomic_store(&writer->acknowledged, 0);
	child = child_start(write_until_killed, writer);
	wait_until(atomic_load(&writer->acknowledged) > 0);
	usleep((useconds_t)rng_below(&rig->fix->rng, 3000));
	assert_sys(kill(child, SIGKILL));
	assert_int_equal(child_wait(child), -SIGKILL);
}

/* All that was acknowledged is there, and the next batch as its flags allow. The model follows. */
static void check_survivor(struct fixture *fix, struct writer *writer)
{
	unsigned acknowledged = atomic_load(&writer->acknowledged);
	static uint8_t found[SPAN_BYTES], next[SPAN_BYTES];
	struct pmraid_iov iov[EXTENTS];

	for (unsigned index = 0; index < acknowledged; index++)
		make_batch(writer, index, fix->model, iov);
	memcpy(next, fix->model, SPAN_BYTES);
	make_batch(writer, acknowledged, next, iov);
	assert_ok(pmraid_read(fix->vol, found, SPAN_BYTES, 0));
	if (!memcmp(found, next, SPAN_BYTES))
		memcpy(fix->model, next, SPAN_BYTES);
	for (unsigned i = 0; !(writer->flags & PMRAID_WRITE_ATOMIC) && i < EXTENTS; i++)
		for (uint64_t at = iov[i].offset; at < iov[i].offset + iov[i].len; at++)
			if (found[at] == next[at])
				fix->model[at] = next[at];
	model_compare(fix, found, SPAN_BYTES, 0);
}

static void take_over(struct rig *rig, bool by_uri)
{
	const char *file = rig->far->file.text;

	if (by_uri) {
		assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	} else {
		server_kill(rig->far);
		assert_ok(open_members(&rig->fix->vol, &file, 1, PMRAID_OPEN_DEGRADED));
	}
	assert_true(volume_info(rig->fix->vol).recovered);
}

static void fail_back(struct rig *rig)
{
	fixture_close(rig->fix);
	if (!rig->far->pid)
		server_start(rig->far, SERVER_OPTIONS);
	rig_reopen(rig, 0);
	assert_int_equal(member_info(rig->fix->vol, 0).state, PMRAID_MEMBER_FAILED);
	assert_ok(pmraid_readd(rig->fix->vol, rig->fix->members[0], 0));
	/* The copy covers what the new primary wrote, and perhaps where the old one was writing. */
	assert_in_range(await_health(rig), REGION_BYTES, (1 + 2 * EXTENTS) * REGION_BYTES);
	assert_mirrored(rig);
}

static void the_far_copy_survives_the_writer(void **state)
{
	struct rig *rig = *state;
	struct writer *writer = mmap(NULL, sizeof(*writer), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(writer, MAP_FAILED);
	writer->rig = rig;
	writer->flags = *(const unsigned *)rig->variant;
	rig_start_mirror(rig, SERVER_OPTIONS, 0);
	for (unsigned round = 0; round < (test_is_long() ? 100 : test_rounds(16)); round++) {
		kill_a_writer(rig, writer);
		/* Few rounds go by URI, where recovery waits a second for late writes. */
		take_over(rig, round % 16 == (writer->flags ? 1 : 8));
		check_survivor(rig->fix, writer);
		model_write(rig->fix, 5000, 4 * SPAN_BYTES, 0);
		fail_back(rig);
	}
	assert_int_equal(rig_scrub(rig, 0).mismatched_bytes, 0);
	munmap(writer, sizeof(*writer));
}

static void copies_that_were_both_written_are_refused(void **state)
{
	struct rig *rig = *state;
	uint64_t digest;

	rig_start_mirror(rig, PLAIN, 0);
	for (unsigned slot = 0; slot < 2; slot++) {
		assert_ok(rig_try_open(rig, SLOT(slot), PMRAID_OPEN_DEGRADED));
		model_write(rig->fix, 100, 0, 0);
	}
	fixture_close(rig->fix);
	digest = scratch_digest(rig->far->dir.text);
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), ENOTUNIQ);
	assert_message_has(rig->far->uri.text);
	assert_int_equal(scratch_digest(rig->far->dir.text), digest);
}

/*
 * The first writer notices the second by itself if it has a thread, and else before its next epoch.
 */
static void a_second_writer_keeps_the_far_copy(void **state)
{
	struct rig *rig = *state;
	uint64_t flags = *(const uint64_t *)rig->variant;
	struct pmraid *second;
	uint64_t digest;

	rig_start_mirror(rig, PLAIN, flags);
	model_write(rig->fix, MIB, 0, 0);
	assert_ok(open_members(&second, &rig->fix->members[1], 1, PMRAID_OPEN_DEGRADED));
	assert_ok(pmraid_write(second, "second", 6, 0, 0));
	assert_ok(pmraid_close(second));
	digest = scratch_digest(rig->far->dir.text);
	if (!flags) {
		await_failure(rig, 1, "second writer");
		model_write(rig->fix, 100, 0, 0);
		await_event(rig, PMRAID_EVENT_REBUILD_FAILED);
	}
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), ENOTUNIQ);
	assert_int_equal(scratch_digest(rig->far->dir.text), digest);
}

static void tools_reach_a_writer_through_its_remote_member(void **state)
{
	struct rig *rig = *state;
	struct pmraid *tool;

	rig_start_mirror(rig, PLAIN, 0);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	model_write(rig->fix, 100, 0, 0);
	assert_ok(open_members(&tool, &rig->fix->members[1], 1, PMRAID_OPEN_CONTROL));
	assert_true(volume_info(tool).live);
	assert_ok(pmraid_readd(tool, rig->fix->members[0], 0));
	assert_ok(pmraid_close(tool));
	assert_int_equal(await_health(rig), REGION_BYTES);
	assert_mirrored(rig);
}

static int use_the_inherited_handle(void *arg)
{
	struct fixture *fix = arg;
	char byte = 0;

	assert_refused(pmraid_write(fix->vol, &byte, 1, 0, 0), EBADF);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 0), EBADF);
	(void)pmraid_close(fix->vol);
	return 0;
}

static void a_forked_child_does_no_harm(void **state)
{
	struct rig *rig = *state;
	uint64_t epoch;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	epoch = volume_info(rig->fix->vol).epoch;
	assert_int_equal(child_run(use_the_inherited_handle, rig->fix), 0);
	model_write(rig->fix, MIB, 0, 0);
	assert_int_equal(volume_info(rig->fix->vol).epoch, epoch);
	assert_mirrored(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(the_far_copy_survives_the_writer, "plain", &(unsigned){ 0 }),
		RIG_VARIANT(the_far_copy_survives_the_writer, "atomic",
			    &(unsigned){ PMRAID_WRITE_ATOMIC }),
		RIG_TEST(copies_that_were_both_written_are_refused),
		SLOW(RIG_VARIANT(a_second_writer_keeps_the_far_copy, "thread", &(uint64_t){ 0 })),
		RIG_VARIANT(a_second_writer_keeps_the_far_copy, "no thread",
			    &(uint64_t){ PMRAID_OPEN_NO_THREAD }),
		RIG_TEST(tools_reach_a_writer_through_its_remote_member),
		RIG_TEST(a_forked_child_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
