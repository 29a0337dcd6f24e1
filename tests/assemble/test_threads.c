/* SPDX-License-Identifier: BSD-3-Clause */
/* Which thread does a create's work, and where, on the machine of volume/machine.h. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "fake_files.h"

/* After the library, whose units it then shares. */
#include "../volume/machine.h"
#include "model.h"
#include "process.h"

#define MEMBERS 3
#define NODES "031"
#define CREATE(flags) create(fix, fix->members, MEMBERS, PMRAID_PLACE_AS_GIVEN, flags)

/* What the thread that made a member's file was like. */
struct maker {
	bool is_caller, takes_sigint, takes_sigbus;
	unsigned cpus;
};

static struct observations {
	pthread_t caller;
	int threads_left; /* that can be started; negative for any number */
	int failing;	  /* the member that cannot be made, or -1 */
	pthread_barrier_t *meeting;
	struct maker makers[PMRAID_MAX_MEMBERS];
	const char *const *members;
	bool reported_elsewhere, reported_too_soon;
	uint64_t done_bytes, total_bytes;
} seen;

static int (*make_on_node)(struct member *member, uint64_t bytes, const struct member *like);

int real_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
	       void *arg) __asm__("__real_pthread_create");
int rationed_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		   void *arg) __asm__("__wrap_pthread_create");

/* The service thread, which has no attributes, can always be had. */
int rationed_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
		   void *arg)
{
	if (attributes && !seen.threads_left)
		return EAGAIN;
	seen.threads_left -= attributes != NULL;
	return real_start(thread, attributes, run, arg);
}

static int watched_make(struct member *member, uint64_t bytes, const struct member *like)
{
	int number = member->path[strlen(member->path) - 1] - '0';
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	seen.makers[number] = (struct maker){ pthread_equal(pthread_self(), seen.caller),
					      !sigismember(&blocked, SIGINT),
					      !sigismember(&blocked, SIGBUS), thread_cpus };
	if (seen.meeting)
		pthread_barrier_wait(seen.meeting);
	return number == seen.failing ? refuse(-ENOSPC, "%s is out of luck", member->path)
				      : make_on_node(member, bytes, like);
}

static void on_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	seen.reported_elsewhere |= !pthread_equal(pthread_self(), seen.caller);
	for (unsigned i = 0; seen.meeting && i < MEMBERS; i++)
		seen.reported_too_soon |= !file_exists(seen.members[i]);
	seen.done_bytes = done_bytes;
	seen.total_bytes = total_bytes;
}

/* Sets the machine up, and leaves no volume. */
static void prepare(struct fixture *fix, const char *nodes)
{
	assert_ok(machine_create(fix, PMRAID_LEVEL_5, PMRAID_PLACE_AS_GIVEN, nodes));
	fixture_close(fix);
	for (unsigned i = 0; nodes[i]; i++)
		assert_sys(unlink(fix->members[i]));
	make_on_node = fake_file_ops.make;
	fake_file_ops.make = watched_make;
	machine.bound = 0;
}

static int create(struct fixture *fix, const char *const members[], size_t count,
		  enum pmraid_placement placement, uint64_t flags)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = flags,
						 .level = PMRAID_LEVEL_5,
						 .placement = placement,
						 .chunk_bytes = MACHINE_CHUNK_BYTES,
						 .member_bytes = MEMBER_BYTES,
						 .progress = on_progress };

	seen.members = members;
	return pmraid_create(&fix->vol, members, count, &opts);
}

static int set_up(void **state)
{
	seen = (struct observations){ .caller = pthread_self(), .threads_left = -1, .failing = -1 };
	return fixture_setup(state);
}

static void assert_all_was_reported(void)
{
	assert_false(seen.reported_elsewhere);
	assert_false(seen.reported_too_soon);
	assert_int_equal(seen.total_bytes, MEMBERS * MEMBER_BYTES);
	assert_int_equal(seen.done_bytes, seen.total_bytes);
	assert_int_equal(thread_cpus, ALL_CPUS);
}

static void fill_with_junk(struct fixture *fix)
{
	uint8_t *junk = must_alloc(MEMBER_BYTES);

	fixture_close(fix);
	memset(junk, 0xa5, MEMBER_BYTES);
	for (unsigned i = 0; i < MEMBERS; i++)
		file_write(fix->members[i], junk, MEMBER_BYTES, 0);
	free(junk);
}

/* The threads meet, which they could not if one came after another. */
static void members_are_made_at_once_from_their_nodes(void **state)
{
	struct fixture *fix = *state;
	pthread_barrier_t meeting;

	prepare(fix, NODES);
	assert_ok(pthread_barrier_init(&meeting, NULL, MEMBERS));
	seen.meeting = &meeting;
	assert_ok(CREATE(0));
	seen.meeting = NULL;
	assert_ok(pthread_barrier_destroy(&meeting));
	for (unsigned i = 0; i < MEMBERS; i++) {
		assert_false(seen.makers[i].is_caller || seen.makers[i].takes_sigint);
		assert_true(seen.makers[i].takes_sigbus);
		assert_int_equal(seen.makers[i].cpus, CPUS_OF(NODES[i] - '0'));
	}
	assert_all_was_reported();

	fill_with_junk(fix);
	seen.done_bytes = 0;
	assert_ok(CREATE(PMRAID_CREATE_FORCE | PMRAID_CREATE_CHECKSUMS));
	assert_all_was_reported();
	model_check(fix, fix->size, 0);
	model_check_redundancy(fix);
}

static void the_caller_does_what_no_thread_can(void **state)
{
	struct fixture *fix = *state;

	prepare(fix, NODES);
	seen.threads_left = 1;
	assert_ok(CREATE(0));
	assert_false(seen.makers[0].is_caller);
	assert_true(seen.makers[1].is_caller && seen.makers[2].is_caller);
	assert_all_was_reported();

	fill_with_junk(fix);
	seen.done_bytes = 0;
	assert_ok(CREATE(PMRAID_CREATE_FORCE));
	assert_all_was_reported();
	model_check(fix, fix->size, 0);
}

static void no_thread_means_none(void **state)
{
	struct fixture *fix = *state;

	prepare(fix, NODES);
	seen.threads_left = 1;
	assert_ok(CREATE(PMRAID_OPEN_NO_THREAD | PMRAID_CREATE_CHECKSUMS));
	fill_with_junk(fix);
	assert_ok(CREATE(PMRAID_OPEN_NO_THREAD | PMRAID_CREATE_FORCE));
	assert_int_equal(seen.threads_left, 1);
	assert_int_equal(machine.bound, 0);
	assert_all_was_reported();
}

static void one_failure_leaves_nothing_behind(void **state)
{
	struct fixture *fix = *state;
	unsigned descriptors;

	prepare(fix, NODES);
	descriptors = count_descriptors();
	seen.failing = 1;
	assert_refused(CREATE(0), ENOSPC);
	assert_message_has("member1 is out of luck");
	for (unsigned i = 0; i < MEMBERS; i++)
		assert_false(file_exists(fix->members[i]));
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings(fix->dir.text), 0);
}

/* Leaves the superblocks, which the caller's thread zeroes, so that another gets the SIGBUS. */
static int cut_short(struct member *member)
{
	return member->node == 3 && truncate(member->path, 8 * MIB) ? -errno : 0;
}

static void a_member_cut_short_fails_the_create(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;
	int rc;

	prepare(fix, NODES);
	for (unsigned i = 0; i < MEMBERS; i++)
		file_resize(fix->members[i], MEMBER_BYTES);
	fake_file_ops.allocate = cut_short;
	rc = CREATE(0);
	fake_file_ops.allocate = file_ops.allocate;
	assert_refused(rc, EIO);
	assert_message_has("member1");
	assert_refused(pmraid_examine(fix->members[0], &found), ENODATA);
}

static void an_empty_slot_stays_with_the_member_before_it(void **state)
{
	struct fixture *fix = *state;
	const char *const *files = fix->members;
	const char *members[] = { NULL, files[0], files[1], NULL, files[2], files[3] };
	const char *const expected[] = { files[1], "", files[3], "", files[0], files[2] };

	prepare(fix, "1010");
	assert_refused(create(fix, members, 6, PMRAID_PLACE_ACROSS_NODES, PMRAID_CREATE_DEGRADED),
		       EINVAL);
	assert_message_has("empty slot");
	assert_ok(create(fix, members, 6, PMRAID_PLACE_PER_NODE, PMRAID_CREATE_DEGRADED));
	assert_int_equal(volume_info(fix->vol).zone_count, 2);
	for (unsigned slot = 0; slot < 6; slot++) {
		struct pmraid_member_info member = member_info(fix->vol, slot);

		assert_string_equal(member.path, expected[slot]);
	}
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, fixture_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(members_are_made_at_once_from_their_nodes),
		TEST(the_caller_does_what_no_thread_can),
		TEST(no_thread_means_none),
		TEST(one_failure_leaves_nothing_behind),
		TEST(a_member_cut_short_fails_the_create),
		TEST(an_empty_slot_stays_with_the_member_before_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
