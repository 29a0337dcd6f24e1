/* SPDX-License-Identifier: BSD-3-Clause */
#include "every_call.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "process.h"
#include "reads.h"

#define CALL(call)                                                                                 \
	do {                                                                                       \
		int rc;                                                                            \
                                                                                                   \
		bracket->before();                                                                 \
		rc = (call);                                                                       \
		bracket->after(#call);                                                             \
		if (rc < 0)                                                                        \
			fail_test("%s: %s", #call, pmraid_errormsg());                             \
	} while (0)

static void describe(struct pmraid *vol, const struct bracket *bracket)
{
	struct pmraid_member_info member = { .sz = sizeof(member) };
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	struct pmraid_zone_info zone = { .sz = sizeof(zone) };
	struct pmraid_info info = { .sz = sizeof(info) };

	CALL(pmraid_get_info(vol, &info));
	CALL(pmraid_zone_get_info(vol, 0, &zone));
	CALL(pmraid_member_get_info(vol, 0, &member));
	CALL(pmraid_get_progress(vol, &progress));
}

static void repair(struct fixture *fix, const struct bracket *bracket)
{
	struct pmraid_mismatch mismatch = { .sz = sizeof(mismatch) };
	struct path spare = path_join(fix->dir.text, "spare");

	CALL(pmraid_match(fix->vol, fix->members, fix->shape.members));
	CALL(pmraid_limit_rate(fix->vol, 0));
	CALL(pmraid_fail(fix->vol, 0));
	CALL(pmraid_readd(fix->vol, fix->members[0], 0));
	CALL(pmraid_wait(fix->vol, -1));
	CALL(pmraid_scrub(fix->vol, 0));
	CALL(pmraid_scrub_cancel(fix->vol));
	CALL(pmraid_scrub_start(fix->vol, NULL));
	CALL(pmraid_scrub_cancel(fix->vol));
	CALL(pmraid_scrub_get_mismatch(fix->vol, 0, &mismatch) == -ERANGE ? 0 : -1);
	CALL(pmraid_rename(fix->vol, "renamed", 0));
	CALL(pmraid_grow(fix->vol, NULL) == -EALREADY ? 0 : -1);
	CALL(pmraid_attach(fix->vol, fix->members[0], 0) ? 0 : -1);
	CALL(pmraid_detach(fix->vol, PMRAID_MAX_MEMBERS) ? 0 : -1);
	CALL(pmraid_spare_add(fix->vol, spare.text, 0));
	CALL(pmraid_spare_remove(fix->vol, spare.text));
	CALL(pmraid_replace(fix->vol, 0, spare.text, 0));
	CALL(pmraid_fail(fix->vol, 0));
}

/* The volume needs no rescue, so the plan has no range and reads nothing. */
static void rescue(struct fixture *fix, const struct bracket *bracket)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };
	struct pmraid_rescue_info info = { .sz = sizeof(info) };
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct pmraid_rescue *plan;
	uint64_t len;

	CALL(pmraid_rescue_plan(&plan, fix->members + 1, fix->shape.members - 1, NULL));
	CALL(pmraid_rescue_get_info(plan, &info));
	CALL(pmraid_rescue_get_member(plan, 0, &member));
	CALL(pmraid_rescue_next_lost(plan, 0, &lost) == -ENOENT ? 0 : -1);
	CALL(pmraid_rescue_read(plan, &len, sizeof(len), 0) == -EINVAL ? 0 : -1);
	CALL(pmraid_rescue_apply(plan));
	pmraid_rescue_free(plan);
}

/* This callback is a cancellation point, as most are. */
static void on_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)done_bytes;
	(void)total_bytes;
	pthread_testcancel();
	*(bool *)arg = true;
}

void make_every_call(struct fixture *fix, const struct bracket *bracket)
{
	const struct pmraid_open_opts inspect = { .sz = sizeof(inspect),
						  .flags = PMRAID_OPEN_INSPECT };
	bool called_back = false;
	const struct pmraid_create_opts anew = { .sz = sizeof(anew),
						 .flags = PMRAID_CREATE_FORCE,
						 .level = PMRAID_LEVEL_LINEAR,
						 .progress = on_progress,
						 .progress_arg = &called_back };
	struct pmraid_examination found = { .sz = sizeof(found) };
	const char *dir = fix->dir.text;
	struct pmraid_survey *survey;
	struct pmraid *other;

	describe(fix->vol, bracket);
	CALL(pmraid_open(&other, fix->members, fix->shape.members, &inspect));
	describe(other, bracket);
	CALL(pmraid_close(other));
	CALL(pmraid_examine(fix->members[1], &found));
	CALL(pmraid_survey_take(&survey, &dir, 1, 0));
	pmraid_survey_free(survey);
	CALL(pmraid_backup(fix->vol, path_join(dir, "image").text, NULL, NULL));
	assert_sys(unlink(path_join(dir, "image").text));
	repair(fix, bracket);
	CALL(pmraid_close(fix->vol));
	assert_sys(unlink(path_join(dir, "spare").text));
	rescue(fix, bracket);
	CALL(pmraid_takeover(fix->members[0], NULL));
	CALL(pmraid_wipe(fix->members, 1, 0));
	CALL(pmraid_create(&fix->vol, fix->members, 1, &anew));
	assert_true(called_back);
	fixture_close(fix);
}

void allow_cancel(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
}

void forbid_cancel(const char *call)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	if (state != PTHREAD_CANCEL_ENABLE)
		fail_test("%s left cancellation disabled", call);
}

struct job {
	void (*body)(void *arg);
	void *arg;
	bool finished;
};

/* Cancellation drops this frame without telling ASan, which would then report the next one. */
static __attribute__((no_sanitize_address)) void *run_job(void *arg)
{
	struct job *job = arg;

	forbid_cancel("pthread_create()");
	pthread_cancel(pthread_self());
	job->body(job->arg);
	job->finished = true;
	allow_cancel();
	pthread_testcancel();
	return NULL;
}

static int supervise(void *arg)
{
	const struct job *job = arg;
	pthread_t thread;
	void *result;

	assert_int_equal(pthread_create(&thread, NULL, run_job, arg), 0);
	assert_int_equal(pthread_join(thread, &result), 0);
	return !job->finished ? 1 : result != PTHREAD_CANCELED ? 2 : 0; /* NOLINT: glibc's cast */
}

void run_with_cancel_pending(void (*body)(void *arg), void *arg)
{
	int status = child_run(supervise, &(struct job){ body, arg, false });

	if (status == 1)
		fail_test("the thread was cancelled within a call");
	assert_int_equal(status, 0);
}

void cancellable_io(struct fixture *fix)
{
	CANCELLABLE(model_check(fix, 256 * KIB, 0));
	CANCELLABLE(model_write(fix, 256 * KIB, 0, 0));
	CANCELLABLE(reads_check_random(fix, 256 * KIB));
	CANCELLABLE(model_write(fix, 100, 7, PMRAID_WRITE_ATOMIC));
	CANCELLABLE(model_write(fix, 64 * KIB, 0, PMRAID_WRITE_FRESH));
	CANCELLABLE(model_check(fix, 256 * KIB, 0));
}
