/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/watch.h"

#include "io/full_member.h"
#include "io/heal.h"
#include "map/stand_ins.h"
#include "member/sigbus.h"
#include "meta/beat.h"
#include "meta/findings.h"
#include "meta/vanished.h"
#include "repair/private.h"
#include "repair/rebuild.h"
#include "repair/spare.h"

#define WATCH_NS SECOND_NS
/*
 * The time between the two beats of a pair. Copies of all members that are taken within it agree on
 * the heartbeat.
 */
#define SECOND_BEAT_NS (WATCH_NS / 10 * 7)

/* How long a member's new errors may wait for an epoch, so that a burst of them costs only one. */
#define ERRORS_NS (10 * SECOND_NS)

/* Verifying a remote member also shows whether an idle server has died or hung. */
static void verify_members(const struct group *group)
{
	const struct member_set *set = group_members(group);

	for (unsigned i = 0; i < set->count; i++)
		fingerprints_verify(set->all[i]);
}

/* Heals the faults that no I/O has healed. When a check is `due`, first looks for new ones. */
static void watch(struct repair *repair, bool due)
{
	struct pmraid *vol = repair->vol;

	for (unsigned i = 0; i < vol->geometry->group_count; i++) {
		struct group *group = &vol->geometry->groups[i];
		uint64_t fault_seq;

		if (due) {
			kill_vanished(vol, group);
			verify_members(group);
			(void)check_space_for_retry(vol, group); /* for its event */
		}
		fault_seq = fault_seq_read(&group->fault_seq);
		if (has_faults(fault_seq) && (fault_seq != repair->fault_seqs[i] || due))
			(void)heal_group(vol, group); /* the next I/O on the group gets the error */
		repair->fault_seqs[i] = fault_seq;
	}
}

void watch_faults(struct repair *repair)
{
	watch(repair, false);
}

void watch_sigbus_handler(struct repair *repair)
{
	struct pmraid *vol = repair->vol;
	bool displaced = !(vol->flags & PMRAID_OPEN_NO_SIGBUS_HANDLER) && !sigbus_is_installed();

	if (!atomic_exchange(&repair->displaced, displaced) && displaced)
		event_raise(
			&vol->events, PMRAID_EVENT_HANDLER_DISPLACED,
			(struct subject){ .slot = PMRAID_NO_SLOT },
			"the program has replaced the library's SIGBUS handler, so a lost member "
			"may kill it; set that handler before opening the volume, or have it "
			"call pmraid_handle_sigbus() first");
}

void watch_members(struct repair *repair)
{
	watch_sigbus_handler(repair);
	spares_verify(repair->vol);
	if (!may_change_unasked(repair->vol))
		return;
	watch(repair, true);
	rebuild_notice_space(repair);
	stand_ins_trim(repair->vol);
}

static void record_errors(struct repair *repair, uint64_t now)
{
	if (now - repair->errors_recorded_ns < ERRORS_NS || !may_change_unasked(repair->vol))
		return;
	repair->errors_recorded_ns = now;
	(void)meta_record_errors(repair->vol); /* it is tried again */
}

int watch_tick(struct repair *repair)
{
	uint64_t now = monotonic_ns();
	uint64_t due;

	if (!has_service_thread(repair) && !repair->endpoints)
		repair->watched_ns = now;
	if (now - repair->watched_ns >= WATCH_NS) {
		repair->watched_ns = now;
		watch_members(repair);
		record_errors(repair, now);
		repair->beats_again = heartbeat_beat(repair->vol);
	} else if (repair->beats_again && now - repair->watched_ns >= SECOND_BEAT_NS) {
		repair->beats_again = false;
		(void)heartbeat_beat(repair->vol);
	} else if (may_change_unasked(repair->vol)) {
		watch(repair, false);
	}
	due = repair->watched_ns + (repair->beats_again ? SECOND_BEAT_NS : WATCH_NS);
	return (int)((due - now - 1) / MS_NS + 1);
}
