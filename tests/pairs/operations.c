/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes of members and of shape, and scrubs. A job is held near its start until it is settled. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "trial.h"

/* So slow that a job makes its first step, and no other. */
#define HELD_RATE 1

static void hold_jobs(struct trial *trial)
{
	assert_ok(pmraid_limit_rate(trial->fix->vol, HELD_RATE));
}

static bool is_under_way(struct trial *trial, int rc)
{
	if (!succeeds(trial, rc))
		return false;
	assert_refused(pmraid_wait(trial->fix->vol, 0), ETIMEDOUT);
	return true;
}

static void follow_size(struct fixture *fix)
{
	uint64_t size = volume_info(fix->vol).size_bytes;

	fix->model = mremap(fix->model, fix->size, size, MREMAP_MAYMOVE);
	assert_ptr_not_equal(fix->model, MAP_FAILED);
	fix->size = size;
}

bool settle(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	int rc;

	assert_ok(pmraid_limit_rate(fix->vol, 0));
	/* These writes race the job. */
	if (!trial->readonly && !trial->owner->is_database && !trial->holder->is_engine &&
	    pmraid_wait(fix->vol, 0) == -ETIMEDOUT)
		assert_true(trial->holder->write(trial));
	rc = pmraid_wait(fix->vol, PATIENCE_MS);
	assert_int_not_equal(rc, -ETIMEDOUT);
	(void)succeeds(trial, rc);
	follow_size(fix);
	return !rc;
}

/* It takes all the redundancy that the volume has left. After empty slots, there is none. */
static bool start_failure(struct trial *trial)
{
	struct pmraid *vol = trial->fix->vol;
	unsigned first = has(trial, &empty_slot) ? slots_to_lose(trial) : trial->slot;

	for (unsigned slot = first; slot < first + slots_to_lose(trial); slot++) {
		struct pmraid_member_info before = member_info(vol, slot);

		if (!succeeds(trial, pmraid_fail(vol, slot)))
			return false;
		assert_false(is_working_member(trial, before.path));
	}
	return true;
}

static bool start_spare(struct trial *trial)
{
	trial->spare = new_file(trial);
	return succeeds(trial, pmraid_spare_add(trial->fix->vol, trial->spare.text, 0));
}

/* The spare must take a slot: one that is empty by now, or else one that fails for the purpose. */
static bool finish_spare(struct trial *trial)
{
	struct pmraid *vol;

	if (trial->first != &spare)
		(void)end_first(trial);
	vol = trial->fix->vol;
	(void)settle(trial);
	if (!is_working_member(trial, trial->spare.text)) {
		assert_int_equal(volume_info(vol).state, PMRAID_STATE_HEALTHY);
		assert_ok(pmraid_fail(vol, trial->slot));
		(void)settle(trial);
	}
	assert_true(is_working_member(trial, trial->spare.text));
	return true;
}

static bool start_replacement(struct trial *trial)
{
	hold_jobs(trial);
	trial->successor = new_file(trial);
	return is_under_way(trial,
			    pmraid_replace(trial->fix->vol, trial->slot, trial->successor.text, 0));
}

static bool finish_replacement(struct trial *trial)
{
	bool settled = settle(trial);

	assert_true(is_working_member(trial, trial->successor.text));
	return settled;
}

static bool start_attachment(struct trial *trial)
{
	hold_jobs(trial);
	trial->further_copy = new_file(trial);
	return is_under_way(trial, pmraid_attach(trial->fix->vol, trial->further_copy.text, 0));
}

static bool finish_attachment(struct trial *trial)
{
	bool settled = settle(trial);

	assert_true(is_working_member(trial, trial->further_copy.text));
	return settled;
}

static bool start_scrub(struct trial *trial)
{
	hold_jobs(trial);
	return is_under_way(
		trial, pmraid_scrub(trial->fix->vol, trial->readonly ? 0 : PMRAID_SCRUB_REPAIR));
}

static bool finish_scrub(struct trial *trial)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	bool settled = settle(trial);

	assert_ok(pmraid_get_progress(trial->fix->vol, &progress));
	assert_int_equal(progress.scrub_count, 1);
	assert_int_equal(progress.mismatched_bytes, 0);
	return settled;
}

static bool start_grow(struct trial *trial, const struct pmraid_grow_opts *opts)
{
	hold_jobs(trial);
	trial->size_before_grow = trial->fix->size;
	return is_under_way(trial, pmraid_grow(trial->fix->vol, opts));
}

static bool start_lengthening(struct trial *trial)
{
	const struct pmraid_grow_opts opts = { .sz = sizeof(opts), .member_bytes = LONGER_BYTES };

	return start_grow(trial, &opts);
}

static bool start_new_zone(struct trial *trial)
{
	const char *list[MOST_NAMES];
	struct path files[MOST_NAMES];
	const struct pmraid_grow_opts opts = {
		.sz = sizeof(opts),
		.members = list,
		.member_count =
			trial->fix->shape.level == PMRAID_LEVEL_1 ? 2 : trial->fix->shape.members,
	};

	for (size_t i = 0; i < opts.member_count; i++) {
		files[i] = new_file(trial);
		list[i] = files[i].text;
	}
	return start_grow(trial, &opts);
}

/* A grow that is called off must say so. */
static bool finish_grow(struct trial *trial)
{
	bool settled = settle(trial);

	assert_int_equal(trial->fix->size > trial->size_before_grow, settled);
	return settled;
}

static bool detach(struct trial *trial)
{
	struct pmraid *vol = trial->fix->vol;
	struct pmraid_member_info before = member_info(vol, trial->slot);
	unsigned count = volume_info(vol).member_count;

	if (!succeeds(trial, pmraid_detach(vol, trial->slot)))
		return false;
	assert_int_equal(volume_info(vol).member_count, count - 1);
	assert_false(is_working_member(trial, before.path));
	return true;
}

static bool rename_anew(struct trial *trial)
{
	struct pmraid *vol = trial->fix->vol;
	struct pmraid_info before = volume_info(vol), after;

	if (!succeeds(trial, pmraid_rename(vol, "anew", PMRAID_RENAME_NEW_UUID)))
		return false;
	after = volume_info(vol);
	assert_string_equal(after.name, "anew");
	assert_string_not_equal(after.uuid, before.uuid);
	return true;
}

const struct feature failure = { "Fa", KIND_LASTING, REDUNDANT_LEVELS, .start = start_failure };
const struct feature spare = { "Sp", KIND_LASTING, REDUNDANT_LEVELS, .start = start_spare,
			       .finish = finish_spare };
const struct feature replacement = { "Re", KIND_LASTING, ALL_LEVELS, .start = start_replacement,
				     .finish = finish_replacement };
const struct feature attachment = { "At", KIND_LASTING, LEVEL(1), .start = start_attachment,
				    .finish = finish_attachment };
const struct feature scrub = { "Sc", KIND_PASSING, ALL_LEVELS, .start = start_scrub,
			       .finish = finish_scrub };
const struct feature lengthening = { "GL", KIND_PASSING, ALL_LEVELS, .start = start_lengthening,
				     .finish = finish_grow };
const struct feature new_zone = { "GZ", KIND_PASSING, ALL_LEVELS, .start = start_new_zone,
				  .finish = finish_grow };
const struct feature detachment = { "De", KIND_FINAL, LEVEL(1), .start = detach };
const struct feature renaming = { "Rn", KIND_FINAL, ALL_LEVELS, .start = rename_anew };
