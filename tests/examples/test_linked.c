/* SPDX-License-Identifier: BSD-3-Clause */
/* examples/linked.c keeps each number that it has called added, through kills and lost members. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"
#include "process.h"

#define KEYS 65536
#define BATCH 256 /* A pipe holds several, and their answers. */
#define REVOKED "linked: the map was revoked\n"

enum fate {
	UNSENT,
	SENT,
	ADDED
};

/* One run of the example. Its standard error is mixed with its output. */
struct run {
	const char *directory;
	int input[2], output[2];
	pid_t pid;
	FILE *answers;
	unsigned unanswered, revocations;
};

static enum fate fates[KEYS];

static int become_example(void *arg)
{
	const struct run *run = arg;

	assert_sys(dup2(run->input[0], STDIN_FILENO));
	assert_sys(dup2(run->output[1], STDOUT_FILENO));
	assert_sys(dup2(run->output[1], STDERR_FILENO));
	return execl(LINKED, LINKED, run->directory, NULL);
}

static struct run start(const struct fixture *fix)
{
	struct run run = { .directory = fix->dir.text };

	assert_sys(pipe2(run.input, O_CLOEXEC));
	assert_sys(pipe2(run.output, O_CLOEXEC));
	run.pid = child_start(become_example, &run);
	close(run.output[1]);
	run.answers = fdopen(run.output[0], "r");
	assert_non_null(run.answers);
	return run;
}

static void send_batch(struct fixture *fix, struct run *run)
{
	char text[BATCH * 8];
	size_t len = 0;

	for (unsigned i = 0; i < BATCH; i++) {
		uint64_t key = rng_below(&fix->rng, KEYS);

		fates[key] = fates[key] == ADDED ? ADDED : SENT;
		len += (size_t)snprintf(text + len, sizeof(text) - len, "%" PRIu64 "\n", key);
	}
	assert_int_equal(write(run->input[1], text, len), len);
	run->unanswered += BATCH;
}

/* Reads up to the next line that has a key after @word. Return: KEYS at the end of the output. */
static uint64_t next_key(struct run *run, const char *word)
{
	char line[1024];

	while (fgets(line, sizeof(line), run->answers)) {
		if (!strncmp(line, word, strlen(word))) {
			uint64_t key = strtoull(line + strlen(word), NULL, 10);

			if (key >= KEYS || fates[key] == UNSENT)
				fail_test("a key that was never sent: %s", line);
			return key;
		}
		/* It looks for the file of a revoked map, before tsan.supp can be applied. */
		if (strstr(line, "LLVMSymbolizer"))
			continue;
		if (!strcmp(line, REVOKED))
			run->revocations++;
		else if (!strstr(line, "lost its primary"))
			fail_test("the example said: %s", line);
	}
	return KEYS;
}

static bool take_answer(struct run *run)
{
	uint64_t key = next_key(run, "added ");

	if (key == KEYS)
		return false;
	fates[key] = ADDED;
	run->unanswered--;
	return true;
}

static void await_answers(struct run *run, unsigned left)
{
	while (run->unanswered > left)
		assert_true(take_answer(run));
}

/* Leaves the example at work on a batch. */
static void get_going(struct fixture *fix, struct run *run)
{
	send_batch(fix, run);
	send_batch(fix, run);
	await_answers(run, BATCH + (unsigned)rng_below(&fix->rng, BATCH));
}

static void reap(struct run *run, int status)
{
	assert_int_equal(child_wait(run->pid), status);
	(void)fclose(run->answers);
	close(run->input[0]);
}

static void kill_it(struct run *run)
{
	assert_sys(kill(run->pid, SIGKILL));
	while (take_answer(run))
		;
	close(run->input[1]);
	reap(run, -SIGKILL);
}

/* The list is in order, and has each key that was added. Any other that it has must now stay. */
static void finish_and_check(struct run *run)
{
	uint64_t from = 0, key;

	await_answers(run, 0);
	close(run->input[1]);
	do {
		key = next_key(run, "has ");
		assert_true(key >= from);
		for (; from < key; from++)
			if (fates[from] == ADDED)
				fail_test("%" PRIu64 " was added, but is not in the list", from);
		if (key < KEYS)
			fates[from++] = ADDED;
	} while (key < KEYS);
	reap(run, 0);
}

static void check_list(const struct fixture *fix)
{
	struct run run = start(fix);

	finish_and_check(&run);
}

static void make_list(struct fixture *fix)
{
	struct run run = start(fix);

	memset(fates, 0, sizeof(fates));
	send_batch(fix, &run);
	finish_and_check(&run);
}

static struct pmraid *open_directory(const struct fixture *fix, uint64_t flags)
{
	struct pmraid *vol = NULL;

	assert_ok(open_members(&vol, &(const char *){ fix->dir.text }, 1, flags));
	return vol;
}

/* The map's primary, or the other member, while the example runs. */
static struct pmraid_member_info find_member(const struct fixture *fix, bool primary)
{
	struct pmraid *vol = open_directory(fix, PMRAID_OPEN_INSPECT);
	struct pmraid_member_info members[] = { member_info(vol, 0), member_info(vol, 1) };

	assert_ok(pmraid_close(vol));
	assert_true(!members[0].primary_bytes != !members[1].primary_bytes);
	return members[!members[0].primary_bytes == primary];
}

static void replace(const struct fixture *fix, const struct pmraid_member_info *lost)
{
	struct pmraid *vol = open_directory(fix, PMRAID_OPEN_DEGRADED);

	assert_int_equal(volume_info(vol).state, PMRAID_STATE_DEGRADED);
	if (file_exists(lost->path))
		assert_sys(unlink(lost->path));
	assert_ok(pmraid_replace(vol, lost->slot, lost->path, 0));
	assert_ok(pmraid_wait(vol, -1));
	assert_int_equal(volume_info(vol).state, PMRAID_STATE_HEALTHY);
	assert_ok(pmraid_close(vol));
}

static void kills_lose_nothing(void **state)
{
	struct fixture *fix = *state;

	make_list(fix);
	for (unsigned round = 0; round < 12; round++) {
		struct run run = start(fix);

		get_going(fix, &run);
		kill_it(&run);
		assert_int_equal(run.revocations, 0);
		if (round % 3 == 2)
			check_list(fix);
	}
}

/* A kill alone loses no store, so only this shows that each one was persisted. */
static void a_kill_and_a_lost_member_lose_nothing(void **state)
{
	struct fixture *fix = *state;

	make_list(fix);
	for (unsigned round = 0; round < 4; round++) {
		struct run run = start(fix);
		struct pmraid_member_info victim;

		get_going(fix, &run);
		victim = find_member(fix, round != 1);
		get_going(fix, &run);
		kill_it(&run);
		assert_sys(unlink(victim.path));
		check_list(fix);
		replace(fix, &victim);
	}
	check_list(fix);
}

static void cut_short(const struct fixture *fix, const struct pmraid_member_info *victim)
{
	(void)fix;
	file_resize(victim->path, 0);
}

static void fail_by_request(const struct fixture *fix, const struct pmraid_member_info *victim)
{
	struct pmraid *vol = open_directory(fix, PMRAID_OPEN_CONTROL);

	assert_ok(pmraid_fail(vol, victim->slot));
	assert_ok(pmraid_close(vol));
}

static void lose_while_running(struct fixture *fix, bool primary)
{
	make_list(fix);
	for (unsigned round = 0; round < 4; round++) {
		struct run run = start(fix);
		struct pmraid_member_info victim;

		get_going(fix, &run);
		victim = find_member(fix, primary);
		get_going(fix, &run);
		(round % 2 ? cut_short : fail_by_request)(fix, &victim);
		await_answers(&run, 0);
		get_going(fix, &run);
		if (round < 2)
			finish_and_check(&run);
		else
			kill_it(&run);
		assert_int_equal(run.revocations != 0, primary);
		check_list(fix);
		replace(fix, &victim);
	}
	check_list(fix);
}

static void it_goes_on_without_the_primary(void **state)
{
	lose_while_running(*state, true);
}

static void it_does_not_notice_the_loss_of_the_other_copy(void **state)
{
	lose_while_running(*state, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(kills_lose_nothing),
		FIXTURE_TEST(a_kill_and_a_lost_member_lose_nothing),
		FIXTURE_TEST(it_goes_on_without_the_primary),
		FIXTURE_TEST(it_does_not_notice_the_loss_of_the_other_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
