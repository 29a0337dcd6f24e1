/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/mend.h"

#include <inttypes.h>

#include "base/probe.h"
#include "group/dirty.h"
#include "group/sector_mend.h"
#include "io/full_member.h"
#include "meta/lost.h"
#include "meta/query.h"
#include "meta/slots.h"

/*
 * A member that needs this many repairs of one span, one after another, is failed. A few prove
 * nothing: each store in a burst of stray ones can spoil the span anew.
 */
#define MOST_PASSES 16

/* A run of bad sectors makes one event. */
static void report(struct pmraid *vol, struct member *member, const struct sector_state *state,
		   unsigned position, bool rewritten)
{
	struct span span = state->sector.span;
	struct subject subject = { member->slot, member, span.offset, span.len };
	struct error_news news =
		damage_count_error(&member->damage, span.offset, span.len, rewritten);

	if (news.event)
		event_raise(&vol->events, PMRAID_EVENT_CHECKSUM_ERROR, subject,
			    "slot %u %s at member offset %" PRIu64 ", %s", member->slot,
			    state->refuted & bit(position) ? "failed its checksum"
							   : "has a damaged checksum",
			    span.offset,
			    !state->basis ? "and no good copy is here"
			    : rewritten	  ? "and was repaired from the others"
					: "so the others are used; pmraid scrub --repair mends it");
	if (news.unreliable)
		event_raise(&vol->events, PMRAID_EVENT_MEMBER_UNRELIABLE, subject,
			    "slot %u keeps failing its checksums; replace it, or look for stray "
			    "stores in the program",
			    member->slot);
}

/* Return: as rewrite(). */
static int give_up(struct pmraid *vol, struct group *group, const struct member_set *set,
		   struct sector_state state)
{
	struct span span = state.sector.span;
	int rc;

	if (state.unasked)
		return refuse(-EIO,
			      "the server of %s cannot read the checksum of member offset %" PRIu64
			      ", and no other copy is good; see its log",
			      set->holder[lowest_bit(state.unasked)]->path, span.offset);
	rc = lost_record(vol, group, low_bits(group->width) & ~state.good, span);
	if (rc)
		return rc;
	if (set != group_members(group) || (set->tracking && !dirty_mark(group, set, span)))
		return -EAGAIN;
	return sector_give_up(group, set, &state) ? 0 : -EAGAIN;
}

/*
 * The joiners of empty positions that have missed no write to a span. Another's old bytes could fit
 * a holder's sum too, if the store of a newer sum was lost.
 */
static uint64_t current_joiners(struct pmraid *vol, const struct group *group,
				const struct member_set *set, struct span span)
{
	bool clean = set->tracking && !is_dirty(group, span.offset) &&
		     !is_dirty(group, span_end(span) - 1);
	uint64_t current = 0;
	unsigned position;

	for_each_bit (position, set->joining & ~set->live) {
		unsigned slot = group->first_slot + position;

		if (span_end(span) <= meta_filled(vol, slot) ||
		    (clean && meta_slot(vol, slot).recorded.partial))
			current |= bit(position);
	}
	return current;
}

/* Return: as rewrite(); or -ENOENT if no joiner has the bytes. */
static int mend_from_joiners(struct pmraid *vol, const struct group *group,
			     const struct member_set *set, struct sector_state *state)
{
	uint64_t stand_ins = current_joiners(vol, group, set, state->sector.span);
	struct sector_state found = { .sector = state->sector };
	struct member_set widened = { .count = 0 };

	if (!stand_ins)
		return -ENOENT;
	/* The last field may change under a reader. */
	memcpy(&widened, set, offsetof(struct member_set, older));
	if (!sector_check_joiners(group, &widened, stand_ins, &found))
		return -ENOENT;
	state->basis = found.basis;
	return sector_mend(group, &widened, &found) ? 0 : -EAGAIN;
}

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int rewrite(struct pmraid *vol, struct group *group, const struct member_set *set,
		   struct sector_state *state, enum mend_mode mode, bool *rewritten)
{
	int rc = admit_repair(vol);

	if (rc)
		return rc;
	if (set != group_members(group) || set->blocked || member_set_has_dead(set) ||
	    state->readable != set->live)
		return -EAGAIN;
	if (state->basis)
		rc = sector_mend(group, set, state) ? 0 : -EAGAIN;
	else
		rc = mend_from_joiners(vol, group, set, state);
	if (rc == -ENOENT && mode == MEND_PATIENT && set->tracking)
		return 0;
	if (rc == -ENOENT)
		rc = give_up(vol, group, set, *state);
	*rewritten = !rc;
	return rc;
}

/*
 * For a sector with no good copy that is not to be rewritten. The volume must not pass for healthy,
 * so the loss is recorded, unless some member that is not here may still have the bytes.
 */
static int list_as_lost(struct pmraid *vol, const struct group *group, const struct member_set *set,
			const struct sector_state *state)
{
	int rc;

	if (set->blocked || set->tracking || set->joining || state->unasked ||
	    state->readable != set->live)
		return 0;
	rc = admit_repair(vol);
	if (!rc && set != group_members(group))
		rc = -EAGAIN;
	return rc ? rc
		  : lost_record(vol, group, low_bits(group->width) & ~state->good,
				state->sector.span);
}

static int mend_sector(struct pmraid *vol, struct group *group, struct sector sector,
		       struct mending *job)
{
	const struct member_set *set = group_members(group);
	struct sector_state state;
	bool rewritten = false;
	unsigned position;
	uint64_t news;
	int rc = 0;

	sector_check(group, set, 0, sector, &state);
	if (!sector_failing(&state) && !state.unasked)
		return 0;
	/* Another member may fit its sum and yet be out of date. */
	if (is_enough(group, state.good & job->trusted))
		state.basis = sector_best(group, &state, job->trusted, group->data_members);
	/*
	 * Before recovery a crash may be the cause. Where bytes are lost already, their sums are
	 * only being brought into line.
	 */
	news = vol->published.unrecovered || lost_touches(vol, group, sector.span)
		       ? 0
		       : sector_failing(&state) & ~job->excused;
	if (job->mode != MEND_REPORT && vol->access == MEMBER_WRITE &&
	    !(sector_failing(&state) & job->trusted)) {
		PROBE(heal_start, vol, group->first_slot, sector.span.offset);
		rc = rewrite(vol, group, set, &state, job->mode, &rewritten);
		PROBE(heal_done, rc);
	} else if (vol->access == MEMBER_WRITE && !state.basis) {
		rc = list_as_lost(vol, group, set, &state);
	}
	if (rc == -EAGAIN)
		return rc;
	job->failing |= sector_failing(&state);
	job->left |= !rewritten;
	job->hopeless |= !state.basis;
	for_each_bit (position, news)
		report(vol, set->holder[position], &state, position, rewritten);
	return rc;
}

static int mend_sectors(struct pmraid *vol, struct group *group, struct span span,
			struct mending *job)
{
	int again = 0;

	for_each_sector (sector, group, span) {
		int rc = mend_sector(vol, group, sector, job);

		if (rc == -EAGAIN)
			again = rc;
		else if (rc)
			return rc;
		/* A bounce page must be written back before its row changes any further. */
		if (rc && check_space_for_retry(vol, group))
			break;
	}
	return again;
}

/* Return: -EAGAIN once a member is dead, or -EIO. */
static int fail_forgetful(const struct group *group, uint64_t positions, struct span span)
{
	struct member *member = group_members(group)->holder[lowest_bit(positions)];

	if (member && !group_can_spare(group, member))
		return refuse(-EIO,
			      "%s does not keep the bytes that repair it at member offset %" PRIu64
			      ", and the volume cannot do without it; copy the data off",
			      member->path, span.offset);
	if (member)
		damage_kill(&member->damage, "does not keep the bytes that repair it");
	return -EAGAIN;
}

/* What has been rewritten is verified again, or a write that needs it could try for ever. */
int mend_span(struct pmraid *vol, struct group *group, struct span span, struct mending *job)
{
	for (unsigned pass = 1;
	     !verify_holders(group, group_members(group), group_members(group)->live, span);
	     pass++) {
		struct mending found = { .mode = job->mode,
					 .excused = job->excused,
					 .trusted = job->trusted };
		int rc = mend_sectors(vol, group, span, &found);

		job->failing |= found.failing;
		job->left |= found.left;
		job->hopeless |= found.hopeless;
		if (rc || found.left || !found.failing)
			return rc;
		if (pass == MOST_PASSES)
			return fail_forgetful(group, found.failing, span);
	}
	return 0;
}
