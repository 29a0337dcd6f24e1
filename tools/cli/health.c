/* SPDX-License-Identifier: BSD-3-Clause */
#include "health.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "message.h"
#include "names.h"
#include "operand.h"
#include "progress.h"
#include "report.h"
#include "typed.h"

#define DAY_SECONDS UINT64_C(86400)
/* So long that a monthly scrub has been missed. */
#define SCRUB_OVERDUE_DAYS 45

struct assessment {
	struct health *health;
	const struct description *volume;
	char *plain;	      /* the VOLUME of a command that needs no --degraded */
	char *opening;	      /* and of one that opens the volume */
	const char *idle_uri; /* one that was named, and gave no member; or NULL */
};

__attribute__((format(printf, 4, 5))) static struct concern *
note(struct health *health, const char *kind, uint64_t slots, const char *format, ...)
{
	struct concern concern = { .kind = kind, .slots = slots };
	va_list args;
	int len;

	va_start(args, format);
	len = vasprintf(&concern.message, format, args);
	va_end(args);
	must_have(len < 0 ? NULL : concern.message);
	health->concerns = must_have(
		reallocarray(health->concerns, health->concern_count + 1, sizeof(concern)));
	health->concerns[health->concern_count] = concern;
	return &health->concerns[health->concern_count++];
}

static void advise(struct concern *concern, const char *verb, const char *volume)
{
	int len = asprintf(&concern->command, "pmraid %s %s", verb, volume);

	must_have(len < 0 ? NULL : concern->command);
}

static void advise_replacing(const struct assessment *at, struct concern *concern)
{
	char verb[64];

	snprintf(verb, sizeof(verb), "replace --slot %d --with NEW_MEMBER",
		 __builtin_ctzll(concern->slots));
	advise(concern, verb, at->opening);
}

/* The library tells of a deleted file only in the caveat. */
static bool is_deleted(const struct pmraid_member_info *member)
{
	return strstr(member->caveat, "has been deleted") != NULL;
}

static bool can_come_back(const struct pmraid_member_info *member)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	return member->path[0] && !member->unreliable && !pmraid_examine(member->path, &found) &&
	       !strcmp(found.member_uuid, member->uuid);
}

static const char *find_idle_uri(const struct description *volume, const char *const operands[],
				 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bool idle = is_uri(operands[i]);

		for (unsigned slot = 0; idle && slot < volume->info.member_count; slot++)
			idle = strcmp(volume->members[slot].path, operands[i]) != 0 &&
			       strcmp(volume->members[slot].rebuilding_path, operands[i]) != 0;
		if (idle)
			return operands[i];
	}
	return NULL;
}

/* A server is not asked, as it may admit only one client. Return: false if none is concerned. */
static bool assess_absence(const struct assessment *at, const struct pmraid_member_info *member)
{
	uint64_t slot = UINT64_C(1) << member->slot;
	bool idle = !member->path[0] && at->idle_uri;

	if (member->state == PMRAID_MEMBER_MISSING && idle) {
		char *uri = typed_volume(NULL, &at->idle_uri, 1);

		advise(note(at->health, "member-missing", slot,
			    "slot %u is missing, and a URI that is named gives no member; check "
			    "its "
			    "server, and see what answers there",
			    member->slot),
		       "examine", uri);
		free(uri);
	} else if (member->state == PMRAID_MEMBER_FAILED && !member->unreliable &&
		   (idle || is_uri(member->path))) {
		advise(note(at->health, "member-failed", slot,
			    "slot %u has failed; if it is remote, check its server, and then bring "
			    "it back or learn why not",
			    member->slot),
		       "re-add", at->opening);
	} else {
		return false;
	}
	return true;
}

/*
 * Away from the primary, the other members of a sound volume are missing too. There, each member
 * that is present is reserved for another host.
 */
static bool assess_far_copy(const struct assessment *at)
{
	const struct description *volume = at->volume;
	struct pmraid_examination found = { .sz = sizeof(found) };
	char host[HOST_NAME_MAX + 1] = "";
	unsigned slot = PMRAID_NO_SLOT;

	if (!description_slots_in(volume, PMRAID_MEMBER_MISSING) ||
	    gethostname(host, sizeof(host) - 1))
		return false;
	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const char *path = volume->members[i].path;

		if (!path[0])
			continue;
		if ((is_uri(path) && strncmp(path, "rdma:", strlen("rdma:")) != 0) ||
		    pmraid_examine(path, &found) || !found.reserved_for[0] ||
		    !strcmp(found.reserved_for, host))
			return false;
		slot = i;
	}
	if (slot == PMRAID_NO_SLOT)
		return false;
	note(at->health, "far-copy", UINT64_C(1) << slot,
	     "slot %u is the far copy of the initiator %s, and cannot tell whether it is up to "
	     "date; ask for the status there",
	     slot, found.reserved_for);
	return true;
}

static void assess_failure(const struct assessment *at)
{
	uint64_t out = description_inactive_slots(at->volume);
	bool stale = description_slots_in(at->volume, PMRAID_MEMBER_STALE);

	advise(note(at->health, "failed", out,
		    "it cannot do without %s; put back what is absent%s, or else %ssee what a "
		    "rescue "
		    "would save",
		    slots_text(out).text,
		    stale ? ", ask 'pmraid recover' whether the old copy can be used" : "",
		    at->volume->info.in_use ? "stop the application and " : ""),
	       "recover --force", at->plain);
}

static void assess_rebuild(const struct assessment *at, const struct pmraid_member_info *member)
{
	const struct pmraid_progress *job = &at->volume->progress;
	const struct pmraid_progress paused = { .done_bytes = member->rebuilt_bytes,
						.total_bytes = member->data_bytes };
	bool running = job->activity == PMRAID_ACTIVITY_REBUILD && job->slot == member->slot;
	struct pace_text pace = progress_pace(running ? job : &paused);
	uint64_t slot = UINT64_C(1) << member->slot;

	if (!at->volume->info.in_use)
		advise(note(at->health, "rebuild-paused", slot,
			    "the rebuild of slot %u is paused at %s", member->slot, pace.text),
		       "recover", at->opening);
	else if (job->activity == PMRAID_ACTIVITY_IDLE && job->error)
		note(at->health, "rebuild-paused", slot, "the rebuild of slot %u has stopped (%s)",
		     member->slot, job->message);
	else
		note(at->health, "rebuilding", slot, "slot %u is being rebuilt (%s)", member->slot,
		     pace.text);
}

static void assess_slot(const struct assessment *at, const struct pmraid_member_info *member)
{
	struct health *health = at->health;
	unsigned number = member->slot;
	uint64_t slot = UINT64_C(1) << number;

	if (!member->rebuilding_path[0] && assess_absence(at, member))
		return;
	if (member->rebuilding_path[0])
		assess_rebuild(at, member);
	else if (member->state == PMRAID_MEMBER_MISSING)
		advise_replacing(at, note(health, "member-missing", slot,
					  "slot %u is missing; put it back or name it, or else "
					  "replace it",
					  number));
	else if (member->state == PMRAID_MEMBER_STALE)
		advise(note(health, "member-stale", slot,
			    "slot %u is an old copy; put the current member back, or else bring "
			    "the copy up to date",
			    number),
		       "re-add", at->opening);
	else if (member->state == PMRAID_MEMBER_FAILED && can_come_back(member))
		advise(note(health, "member-failed", slot,
			    "slot %u has failed; replace it, or if it is sound, bring it back",
			    number),
		       "re-add", at->opening);
	else if (member->state == PMRAID_MEMBER_FAILED)
		advise_replacing(at, note(health, "member-failed", slot,
					  "slot %u has no working member", number));
	else if (is_deleted(member))
		advise_replacing(at, note(health, "member-deleted", slot,
					  "the file of slot %u has been deleted; replace it before "
					  "the application closes the volume",
					  number));
	else if (member->unreliable)
		advise_replacing(at, note(health, "member-unreliable", slot,
					  "slot %u keeps failing its checksums", number));
	else if (member->caveat[0])
		note(health, "caveat", slot, "slot %u: %s", number, member->caveat);
}

static void assess_recovery(const struct assessment *at)
{
	const struct pmraid_info *info = &at->volume->info;
	const struct pmraid_progress *job = &at->volume->progress;
	struct size_text left = size_short(info->resync_bytes);

	if (info->needs_recovery)
		advise(note(at->health, "needs-recovery", 0,
			    "its last writer crashed; start the application, or recover it"),
		       "recover", at->opening);
	if (!info->resync_bytes || (info->in_use && !info->live))
		return;
	if (!info->live)
		advise(note(at->health, "resync-waiting", 0, "a resync of %s is waiting",
			    left.text),
		       "recover", at->opening);
	else if (job->activity == PMRAID_ACTIVITY_IDLE && job->error)
		note(at->health, "resync-waiting", 0, "a resync of %s has stopped (%s)", left.text,
		     job->message);
	else
		note(at->health, "resyncing", 0, "the application has %s left to resync",
		     left.text);
}

static uint64_t slots_with_bad_blocks(const struct description *volume)
{
	uint64_t slots = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].bad_bytes > 0)
			slots |= UINT64_C(1) << i;
	return slots;
}

/* A scrub cannot compare what is absent, so none is advised until every slot works. */
static void assess_scrubs(const struct assessment *at)
{
	const struct pmraid_info *info = &at->volume->info;
	uint64_t now = (uint64_t)time(NULL);
	uint64_t days = now > info->scrubbed ? (now - info->scrubbed) / DAY_SECONDS : 0;
	uint64_t bad = slots_with_bad_blocks(at->volume);
	bool running = at->volume->progress.activity == PMRAID_ACTIVITY_SCRUB;
	bool can_start = !running && !description_inactive_slots(at->volume);
	struct health *health = at->health;

	if (info->unrepaired_bytes) {
		struct concern *concern = note(
			health, "mismatch", 0, "a scrub left %s mismatched%s",
			size_short(info->unrepaired_bytes).text,
			can_start ? "; read the report of 'pmraid scrub', then repair it" : "");

		if (can_start)
			advise(concern, "scrub --repair", at->opening);
	} else if (can_start && bad) {
		advise(note(health, "bad-blocks", bad, "there are bad blocks in %s",
			    slots_text(bad).text),
		       "scrub", at->opening);
	} else if (can_start && !info->scrubbed) {
		advise(note(health, "scrub-due", 0, "a first scrub is due"), "scrub", at->opening);
	} else if (can_start && days >= SCRUB_OVERDUE_DAYS) {
		advise(note(health, "scrub-due", 0, "the last scrub was %" PRIu64 " days ago",
			    days),
		       "scrub", at->opening);
	}
	if (running)
		note(health, "scrubbing", 0, "a scrub is running (%s)",
		     progress_pace(&at->volume->progress).text);
}

void health_assess(struct health *health, struct description *volume, const char *const operands[],
		   size_t count)
{
	const struct pmraid_info *info = &volume->info;
	struct assessment at = { health, volume, typed_volume(NULL, operands, count),
				 typed_volume(volume, operands, count),
				 find_idle_uri(volume, operands, count) };
	bool silent = info->in_use && !info->live;
	bool far_copy = silent && assess_far_copy(&at);

	memcpy(health->uuid, info->uuid, sizeof(health->uuid));
	memcpy(health->name, info->name, sizeof(health->name));
	health->volume = volume;
	health->status = description_status(volume);
	if (silent && !far_copy)
		note(health, "holder-silent", 0,
		     "its holder does not answer, so this is only what the members record (it may "
		     "be "
		     "a reader, stopped, another user's or in a container)");
	if (info->superseded) {
		note(health, "superseded", 0, TAKEN_OVER_TEXT);
	} else if (info->state == PMRAID_STATE_FAILED && !far_copy) {
		assess_failure(&at);
	} else if (!far_copy) {
		for (unsigned i = 0; i < info->member_count; i++)
			assess_slot(&at, &volume->members[i]);
		assess_recovery(&at);
	}
	if (info->lost_bytes)
		advise(note(health, "data-lost", 0,
			    "%s of data is lost; write it again, as from a backup, in the ranges "
			    "that this lists",
			    size_short(info->lost_bytes).text),
		       "detail", at.plain);
	assess_scrubs(&at);
	if (volume->progress.activity == PMRAID_ACTIVITY_GROW)
		note(health, "growing", 0, "it is growing (%s)",
		     progress_pace(&volume->progress).text);
	free(at.plain);
	free(at.opening);
}

void health_assess_refusal(struct health *health, int err, const char *message,
			   const char *const operands[], size_t count)
{
	char *volume = typed_volume(NULL, operands, count);

	health->status = status_of_refusal(err);
	/* Two copies of one member give the same error. */
	if (err == -ENOTUNIQ && strstr(message, " have diverged"))
		advise(note(health, "split-brain", 0,
			    "its members were written apart; see the sides, and choose one"),
		       "recover", volume);
	else
		note(health, "unreadable", 0, "%s", message);
	free(volume);
}

const char *health_state(const struct health *health)
{
	return or_unknown(health->volume ? state_name(health->volume->info.state) : NULL);
}

void health_free(struct health *health)
{
	for (size_t i = 0; i < health->concern_count; i++) {
		free(health->concerns[i].message);
		free(health->concerns[i].command);
	}
	free(health->concerns);
	free(health->volume);
}
