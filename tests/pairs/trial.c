/* SPDX-License-Identifier: BSD-3-Clause */
/* The course of a trial: the first feature, the second, and then all that must still hold. */
#include "trial.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Of random bytes at each end of a zone, so that no job has only zeros to copy. */
#define FILLED_BYTES (320 * KIB)

bool refused(struct trial *trial, const char *code, const char *message)
{
	struct refusal *refusal = &trial->refusal;

	if (!*refusal->code) {
		(void)snprintf(refusal->code, sizeof(refusal->code), "%s", code);
		(void)snprintf(refusal->message, sizeof(refusal->message), "%s", message);
	}
	return false;
}

const char *error_name(int error)
{
	return error == ENOTSUP ? "ENOTSUP" : strerrorname_np(error);
}

bool succeeds(struct trial *trial, int rc)
{
	return !rc || refused(trial, error_name(-rc), pmraid_errormsg());
}

static void write_first_data(struct trial *trial)
{
	struct fixture *fix = trial->fix;

	if (trial->owner->is_database) {
		hand_over(trial, trial->owner, false);
		assert_true(trial->owner->write(trial));
		if (trial->first->holder != trial->owner)
			hand_over(trial, &own_handle, false);
		return;
	}
	for (unsigned i = 0; i < volume_info(fix->vol).zone_count; i++) {
		struct pmraid_zone_info zone = zone_info(fix->vol, i);

		model_write(fix, FILLED_BYTES, zone.offset, 0);
		model_write(fix, FILLED_BYTES, zone.offset + zone.size_bytes - FILLED_BYTES, 0);
	}
}

static bool holder_knows_data(const struct trial *trial)
{
	return trial->holder == trial->owner || !trial->owner->is_database;
}

/* A round of writes. @second: that feature is under way too. */
static void work(struct trial *trial, bool second)
{
	if (holder_knows_data(trial) && !trial->readonly && !trial->holder->write(trial))
		fail_test("a write failed: %s", trial->refusal.message);
	if (trial->first->use && !trial->first_ended)
		(void)trial->first->use(trial);
	if (second && trial->second->use)
		(void)trial->second->use(trial);
}

static void check(struct trial *trial)
{
	if (holder_knows_data(trial))
		trial->holder->check(trial);
}

bool end_first(struct trial *trial)
{
	bool had_ended = trial->first_ended;

	trial->first_ended = true;
	return had_ended || !trial->first->finish || trial->first->finish(trial);
}

/* A refusal must change nothing, and leave no file. */
static bool start_second(struct trial *trial)
{
	uint64_t digest = volume_digest(trial);
	unsigned file_count = trial->file_count;

	if (!trial->second->start || trial->second->start(trial))
		return true;
	assert_int_equal(volume_digest(trial), digest);
	for (unsigned i = file_count; i < trial->file_count; i++)
		assert_false(file_exists(format_text("%s/%u", trial->fix->dir.text, i).text));
	return false;
}

static bool finish_second(struct trial *trial)
{
	return !trial->second->finish || trial->second->finish(trial);
}

/* What was refused as busy must work once the first feature has ended. */
static void try_again(struct trial *trial)
{
	struct refusal refusal = trial->refusal;

	if (strcmp(refusal.code, "EBUSY") || !trial->first->finish || trial->first == &spare ||
	    trial->second->kind == KIND_HOLDER)
		return;
	*trial->refusal.code = 0;
	if (!start_second(trial) || !finish_second(trial))
		fail_test("it is refused afterwards too: %s", trial->refusal.message);
	trial->refusal = refusal;
}

static void fill_empty_slots(struct trial *trial)
{
	struct pmraid *vol = trial->fix->vol;

	assert_ok(pmraid_wait(vol, PATIENCE_MS));
	for (unsigned slot = 0; slot < volume_info(vol).member_count; slot++)
		if (member_info(vol, slot).state != PMRAID_MEMBER_ACTIVE)
			assert_ok(pmraid_replace(vol, slot, new_file(trial).text, 0));
	assert_ok(pmraid_wait(vol, PATIENCE_MS));
	assert_int_equal(volume_info(vol).state, PMRAID_STATE_HEALTHY);
}

static void assert_scrubs_clean(struct pmraid *vol)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_ok(pmraid_scrub(vol, 0));
	assert_ok(pmraid_wait(vol, PATIENCE_MS));
	assert_ok(pmraid_get_progress(vol, &progress));
	assert_int_equal(progress.mismatched_bytes, 0);
	assert_int_equal(progress.skipped_bytes, 0);
	assert_int_equal(progress.damaged_superblock_slots, 0);
}

/* As many members as the level tolerates are absent, if that is any. */
static void check_after_loss(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	struct pmraid_info info = volume_info(fix->vol);
	unsigned slot = (unsigned)rng_below(&fix->rng, info.member_count);

	names_refresh(trial);
	for (unsigned i = 0; i < info.tolerates; i++)
		names_drop(trial, member_info(fix->vol, (slot + i) % info.member_count).path);
	trial->lacks_member = true;
	hand_over(trial, trial->owner, true);
	check(trial);
}

static void assert_whole(struct trial *trial)
{
	uint64_t digest = volume_digest(trial);

	hand_over(trial, &own_handle, false);
	assert_int_equal(volume_digest(trial), digest);
	assert_false(volume_info(trial->fix->vol).recovered);
	check(trial);
	fill_empty_slots(trial);
	assert_scrubs_clean(trial->fix->vol);
	(void)volume_digest(trial); /* no checksum has failed */
	check_after_loss(trial);
	let_go(trial);
}

static const struct holder *owner_of(const struct trial *trial)
{
	if (trial->first->holder && trial->first->holder->is_engine)
		return trial->first->holder->is_database ? trial->first->holder : &own_handle;
	if (trial->second->holder && trial->second->holder->is_database)
		return trial->second->holder;
	return &own_handle;
}

void trial_run(struct trial *trial)
{
	bool started;

	trial->owner = owner_of(trial);
	if (!volume_make(trial))
		return;
	write_first_data(trial);
	if (trial->first->start && !trial->first->start(trial))
		fail_test("the first feature is refused by itself: %s", trial->refusal.message);
	if (trial->second->start)
		work(trial, false);
	started = start_second(trial);
	work(trial, started);
	check(trial);
	if (started)
		(void)finish_second(trial);
	if (!end_first(trial) && !started)
		fail_test("the refusal has harmed the first feature");
	if (!started)
		try_again(trial);
	work(trial, false);
	check(trial);
	assert_whole(trial);
}
