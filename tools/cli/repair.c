/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "checksums.h"
#include "incident.h"
#include "interrupt.h"
#include "loss.h"
#include "maps.h"
#include "message.h"
#include "progress.h"
#include "report.h"
#include "stray.h"
#include "survey.h"

#define POLL_MS 100

bool repair_check(int err)
{
	if (err)
		complain_library();
	return !err;
}

struct description *repair_inspect(const char *const operands[], size_t count)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct description *volume;
	struct pmraid *vol;

	if (open_with_timeout(&vol, operands, count, &opts))
		return NULL;
	volume = describe_quietly(vol);
	pmraid_close(vol);
	return volume;
}

bool repair_refresh(struct repair *repair)
{
	struct description *volume = describe_quietly(repair->vol);

	/* The writer may be another command, which leaves as soon as its work is called off. */
	for (int tries = 0; !volume && repair->live && tries < 2; tries++)
		volume = repair_inspect(repair->operands, repair->operand_count);
	if (!volume) {
		complain_library();
		return false;
	}
	free(repair->volume);
	repair->volume = volume;
	return true;
}

static bool read_progress(struct repair *repair)
{
	repair->progress.sz = sizeof(repair->progress);
	return repair_check(pmraid_get_progress(repair->vol, &repair->progress));
}

bool repair_open(struct repair *repair, const char *const operands[], size_t count,
		 struct pmraid_open_opts opts)
{
	struct pmraid *vol;

	opts.sz = sizeof(opts);
	opts.flags |= repair->degraded ? PMRAID_OPEN_DEGRADED : 0;
	repair->operands = operands;
	repair->operand_count = count;
	interrupt_defer();
	repair->open_error = open_with_timeout(&vol, operands, count, &opts);
	repair->vol = repair->open_error ? NULL : vol;
	return !repair->open_error;
}

static bool limit_rate(struct repair *repair)
{
	if (repair->rate == RATE_UNCHANGED)
		return true;
	if (!read_progress(repair) || !repair_check(pmraid_limit_rate(repair->vol, repair->rate)))
		return false;
	repair->old_rate = repair->progress.rate_limit;
	return true;
}

bool repair_prepare(struct repair *repair)
{
	if (!repair_refresh(repair))
		return false;
	repair->live = repair->volume->info.live;
	repair->standard = risk_standard(repair->volume);
	repair->old_lost_bytes = repair->volume->info.lost_bytes;
	repair->known_out = description_inactive_slots(repair->volume);
	/* Without delay, since the open may have resumed a rebuild or a resync. */
	if (!limit_rate(repair))
		return false;
	stray_warn(repair->volume, repair->operands, repair->operand_count, repair->member);
	if (repair->live)
		timeout_warn_if_held(repair->operands, repair->operand_count);
	return true;
}

unsigned repair_slot_being_filled_on(const char *member)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	if (!member || is_uri(member) || pmraid_examine(member, &found))
		return PMRAID_NO_SLOT;
	return found.state == PMRAID_MEMBER_REBUILDING ? found.slot : PMRAID_NO_SLOT;
}

bool repair_begin(struct repair *repair, const char *const operands[], size_t count)
{
	repair_open(repair, operands, count,
		    (struct pmraid_open_opts){ .flags = PMRAID_OPEN_CONTROL });
	return repair_check(repair->open_error) && repair_prepare(repair);
}

bool repair_begin_join(struct repair *repair, const char *const operands[], size_t count)
{
	repair->resumed_slot = repair_slot_being_filled_on(repair->member);
	return repair_begin(repair, operands, count);
}

bool repair_check_join(const struct repair *repair, int err)
{
	return (err == -EALREADY && repair->resumed_slot != PMRAID_NO_SLOT) || repair_check(err);
}

bool repair_has_slot(const struct repair *repair, unsigned slot)
{
	unsigned count = repair->volume->info.member_count;

	if (slot >= count)
		complain("there is no slot %u: this volume has slots 0 to %u", slot, count - 1);
	return slot < count;
}

/* What a command waits for. Each kind of work may run before or after the others. */
enum goal {
	GOAL_REBUILDS,
	GOAL_GROW,
	GOAL_SCRUB,
	GOAL_ALL /* the resync too */
};

static void explain_interruption(struct repair *repair, enum goal goal)
{
	bool known;

	if (goal == GOAL_SCRUB && repair_check(pmraid_scrub_cancel(repair->vol)))
		complain("interrupted; the scrub is cancelled, and the next starts from the "
			 "beginning");
	if (goal == GOAL_GROW) {
		complain(repair->live
				 ? "interrupted; the grow goes on in the application, at that "
				   "one's own rate, and 'pmraid detail' shows how far it is"
				 : "interrupted; unless the grow had just ended, the volume keeps "
				   "its size, and the next starts from the beginning");
		return;
	}
	known = repair_refresh(repair);
	if (!known || !description_rebuilding_slots(repair->volume)) {
		if (known && goal == GOAL_ALL && repair->volume->info.mapped_bytes)
			complain("interrupted; the resync resumes when the volume is next opened "
				 "for "
				 "writing, or with 'pmraid recover'");
		else if (goal != GOAL_SCRUB)
			complain("interrupted; no rebuild is left to do");
	} else if (repair->live) {
		complain("interrupted; the rebuild goes on in the application, at that one's own "
			 "rate, and 'pmraid detail' shows how far it is");
	} else {
		complain("interrupted; the rebuild resumes when the volume is next opened for "
			 "writing, or with 'pmraid recover'");
	}
}

/* A writer keeps the error of its last job, which may be a scrub of long ago, or a resync. */
static bool error_is_old_news(const struct repair *repair, enum goal goal)
{
	bool may_be_resync = goal == GOAL_REBUILDS && repair->volume->info.resync_bytes;

	return goal != GOAL_SCRUB && repair->progress.error &&
	       (repair->live || repair->called_off || may_be_resync) &&
	       !description_rebuilding_slots(repair->volume);
}

/*
 * Whether only other work is left, which is not worth waiting for: an application's maps may keep
 * the resync busy for ever. Once a scrub has shown as the activity, a resync does so only after it.
 */
static bool is_past(const struct repair *repair, enum goal goal, bool scrub_seen)
{
	bool resyncing = repair->progress.activity == PMRAID_ACTIVITY_RESYNC;

	if (goal == GOAL_SCRUB)
		return resyncing && (scrub_seen || repair->progress.error == -ECANCELED);
	if (goal == GOAL_GROW) /* only a rebuild goes before it */
		return repair->progress.activity != PMRAID_ACTIVITY_GROW;
	if (resyncing && goal == GOAL_ALL)
		return false;
	return !description_rebuilding_slots(repair->volume) ||
	       (resyncing && repair->progress.error);
}

static bool await(struct repair *repair, enum goal goal)
{
	const struct pmraid_progress *now = &repair->progress;
	bool scrub_seen = false;
	int err;

	progress_start("Waiting");
	for (int wait_ms = 0; (err = pmraid_wait(repair->vol, wait_ms)) == -ETIMEDOUT;
	     wait_ms = POLL_MS) {
		if (interrupted()) {
			explain_interruption(repair, goal);
			return false;
		}
		if (!read_progress(repair))
			return false;
		scrub_seen |= now->activity == PMRAID_ACTIVITY_SCRUB;
		if (now->activity != PMRAID_ACTIVITY_IDLE &&
		    now->activity != PMRAID_ACTIVITY_REBUILD) {
			if (goal != GOAL_SCRUB && !repair_refresh(repair))
				return false;
			if (is_past(repair, goal, scrub_seen)) {
				err = now->error;
				break;
			}
		}
		progress_show_job(now);
	}
	progress_clear();
	if (err == -ENOTCONN)
		return repair_check(err);
	if (!read_progress(repair) || !repair_refresh(repair))
		return false;
	if (!err || goal == GOAL_GROW || error_is_old_news(repair, goal))
		return true;
	complain("%s", now->error ? now->message : strerror(-err));
	return false;
}

bool repair_await_rebuilds(struct repair *repair)
{
	return await(repair, GOAL_REBUILDS);
}

bool repair_await_grow(struct repair *repair)
{
	return await(repair, GOAL_GROW);
}

bool repair_await_scrub(struct repair *repair)
{
	return await(repair, GOAL_SCRUB);
}

bool repair_await_all(struct repair *repair)
{
	return await(repair, GOAL_ALL);
}

bool repair_finish_rebuilds(struct repair *repair)
{
	/* A rate limit lasts only as long as the command does. */
	if (repair->live && repair->rate == RATE_UNCHANGED)
		return repair_refresh(repair);
	return repair_await_rebuilds(repair);
}

bool repair_await_slot(struct repair *repair, unsigned slot)
{
	const struct pmraid_member_info *member;
	char joining[PMRAID_PATH_BYTES];

	if (!repair_refresh(repair))
		return false;
	member = &repair->volume->members[slot];
	memcpy(joining, member->rebuilding_path, sizeof(joining));
	if (!repair_await_rebuilds(repair))
		return false;
	member = &repair->volume->members[slot];
	if (member->state == PMRAID_MEMBER_ACTIVE &&
	    (joining[0] ? !strcmp(member->path, joining) : !repair->progress.error))
		return true;
	complain("the rebuild of slot %u ended early: %s", slot,
		 repair->progress.error ? repair->progress.message : "its member was failed");
	return false;
}

bool repair_end(struct repair *repair)
{
	bool ok = true;

	if (repair->live && repair->old_rate != RATE_UNCHANGED) {
		int err = pmraid_limit_rate(repair->vol, repair->old_rate);

		/* The limit of a writer that has gone needs no restoring. */
		ok = err == -ENOTCONN || repair_check(err);
	}
	if (repair->volume && !repair->live)
		(void)incidents_report(repair->vol, repair->known_out);
	ok = repair_check(pmraid_close(repair->vol)) && ok;
	repair->vol = NULL;
	interrupt_deliver();
	return ok;
}

static bool operands_find(const struct repair *repair, const struct pmraid_examination *member)
{
	struct pmraid_examination *found;
	bool among = false;
	size_t count;

	for (size_t i = 0; i < repair->operand_count; i++)
		if (is_search(repair->operands[i]) && member->persistence == PMRAID_PERSISTENCE_DAX)
			return true;
	found = survey_local_members(repair->operands, repair->operand_count, &count);
	for (size_t i = 0; i < count; i++)
		among = among || !strcmp(found[i].member_uuid, member->member_uuid);
	free(found);
	return among;
}

bool repair_is_operand_uri(const struct repair *repair, const char *member)
{
	for (size_t i = 0; is_uri(member) && i < repair->operand_count; i++)
		if (!strcmp(repair->operands[i], member))
			return true;
	return false;
}

void repair_announce_joiner(struct repair *repair, const char *member)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	bool local = !is_uri(member) && !pmraid_examine(member, &found);

	if (local) {
		risk_warn_joining(repair->standard, &found);
		memcpy(repair->last_joiner, found.member_uuid, sizeof(repair->last_joiner));
	}
	if (is_uri(member) ? !repair_is_operand_uri(repair, member)
			   : local && !operands_find(repair, &found))
		complain("note: %s is outside the VOLUME that you gave; name it too from now on, "
			 "here and in the application",
			 is_uri(member) ? member : found.path);
}

bool repair_met_loss(const struct repair *repair)
{
	uint64_t lost_bytes = repair->volume->info.lost_bytes;

	/* A rebuild that the open resumed may meet the loss before the volume is first described.
	 */
	return lost_bytes > repair->old_lost_bytes ||
	       (lost_bytes && !repair->live && repair->progress.copied_bytes);
}

bool repair_report(struct repair *repair, struct json_object *object)
{
	const struct description *volume = repair->volume;
	const struct pmraid_member_info *last_joiner =
		repair->last_joiner[0] ? description_find(volume, repair->last_joiner) : NULL;
	const char *state = state_name(volume->info.state);
	bool ok;

	if (object) {
		loss_add(object, volume);
		report_add_number(object, "resync_bytes", volume->info.resync_bytes);
		report_add_string(object, "state", state);
		report_add_bool(object, "live", repair->live);
		report_print_json(object);
	} else {
		loss_print(volume);
		maps_print_resync_left(volume);
		report_field("State", "%s%s", or_unknown(state),
			     volume->info.lost_bytes ? ", with data lost" : "");
	}
	ok = report_flush();
	if (last_joiner)
		risk_warn_joined(repair->standard, last_joiner);
	checksums_warn_of_unreliable(volume, repair->operands, repair->operand_count);
	loss_complain(volume);
	free(repair->volume);
	repair->volume = NULL;
	return ok;
}
