/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/scrub.h"

#include <inttypes.h>
#include <stdio.h>

#include "group/block.h"
#include "group/verify.h"
#include "io/heal.h"
#include "meta/findings.h"
#include "meta/meta.h"
#include "meta/slots.h"
#include "repair/findings.h"
#include "repair/private.h"
#include "repair/resync.h"
#include "repair/trust.h"

static void check_superblocks(struct repair *repair, struct member *member)
{
	struct pmraid *vol = repair->vol;
	bool repaired = false;

	fingerprints_verify(member);
	if (damage_is_fatal(&member->damage) ||
	    (fingerprints_intact(member) == BOTH_SUPERBLOCKS && !fingerprints_destroyed(member)))
		return;
	if (vol->access == MEMBER_WRITE)
		repaired = meta_repair_superblock(vol, member);
	repair->report.damaged_superblock_slots |= bit(member->slot);
	repair->report.repaired_superblock_slots |= repaired ? bit(member->slot) : 0;
	event_raise(&vol->events, PMRAID_EVENT_MISMATCH,
		    (struct subject){ .slot = member->slot, .member = member },
		    "one of the two superblocks of slot %u was damaged%s", member->slot,
		    repaired			  ? ", and has been written anew"
		    : vol->access == MEMBER_WRITE ? ", and cannot be written; replace the member"
						  : "; scrub with a writing handle to repair it");
}

/*
 * Superblocks are checked before the data: a member that has been overwritten must not be compared
 * with the others.
 */
static void check_members(struct repair *repair)
{
	struct member_list members;

	volume_list_members(repair->vol, &members);
	for (unsigned i = 0; i < members.count; i++)
		check_superblocks(repair, members.at[i]);
}

int scrub_start(struct repair *repair, bool repairs, uint64_t trusted)
{
	int rc = volume_check_access(repair->vol, repairs ? ALLOW_WRITES : ALLOW_READS);

	if (rc)
		return rc;
	if (repair->scrub.running)
		return refuse(-EBUSY, "a scrub is running; wait for it, or cancel it");
	if (trusted && !repairs)
		return refuse(-EINVAL, "trusted slots only decide what a repair rewrites; add "
				       "PMRAID_SCRUB_REPAIR, or trust none");
	rc = trust_check(repair->vol, trusted);
	if (rc)
		return rc;
	memset(&repair->scrub, 0, sizeof(repair->scrub));
	repair->scrub.running = true;
	repair->scrub.repairs = repairs;
	repair->scrub.trusted = trusted;
	repair->scrub.awaits_resync = resync_is_due(repair);
	repair->resync.offset = 0;
	repair->report.skipped_bytes = 0;
	repair->report.scrub_count++;
	findings_reset(repair);
	job_keep_error(repair, 0);
	if (!repair->rebuild.joiner)
		job_begin(repair, 0);
	event_raise(&repair->vol->events, PMRAID_EVENT_SCRUB_STARTED,
		    (struct subject){ .slot = PMRAID_NO_SLOT }, "a scrub has started");
	check_members(repair);
	return 0;
}

/* A result that the members have no space for is still in the report, and in the event. */
static void record(struct repair *repair, bool finished)
{
	const struct pmraid_progress *report = &repair->report;

	(void)meta_record_scrub(repair->vol, finished, report->mismatched_bytes,
				report->mismatched_bytes - report->repaired_bytes);
}

static void end(struct repair *repair, int rc)
{
	const struct pmraid_progress *report = &repair->report;
	char guessed[64] = "", skipped[96] = "";

	repair->scrub.running = false;
	if (report->guessed_bytes)
		(void)snprintf(guessed, sizeof(guessed), ", %" PRIu64 " of them on a guess",
			       report->guessed_bytes);
	if (report->skipped_bytes)
		(void)snprintf(skipped, sizeof(skipped),
			       ", but did not compare %" PRIu64 " that are mapped for stores",
			       report->skipped_bytes);
	if (rc)
		job_keep_error(repair, rc);
	if (may_change_unasked(repair->vol))
		record(repair, !rc && !repair->scrub.lacked_a_member);
	event_raise(&repair->vol->events, PMRAID_EVENT_SCRUB_FINISHED,
		    (struct subject){ .slot = PMRAID_NO_SLOT, .len = report->mismatched_bytes },
		    "the scrub found %" PRIu64 " mismatched bytes and repaired %" PRIu64 "%s%s%s%s",
		    report->mismatched_bytes, report->repaired_bytes, guessed, skipped,
		    rc ? ", then stopped: " : "", rc ? report->message : "");
}

void scrub_cancel(struct repair *repair)
{
	if (repair->scrub.running)
		end(repair, refuse(-ECANCELED, "the scrub was cancelled"));
}

void scrub_review_trust(struct repair *repair)
{
	int rc = repair->scrub.running ? trust_review(repair->vol, repair->scrub.trusted) : 0;

	if (rc)
		end(repair, rc);
}

/*
 * With just one redundant holder, a mismatch does not show which member is wrong. A member whose
 * superblock was damaged is then the likeliest to have been overwritten. Return: its position as a
 * mask, or 0.
 */
static uint64_t find_tampered(const struct repair *repair, const struct group *group,
			      const struct member_set *set, uint64_t usable)
{
	uint64_t tampered = repair->report.damaged_superblock_slots >> group->first_slot & usable;
	unsigned position;

	for_each_bit (position, usable)
		tampered |= fingerprints_destroyed(set->holder[position]) ? bit(position) : 0;
	return count_bits(usable) == group->data_members + 1 && count_bits(tampered) == 1 ? tampered
											  : 0;
}

static void guess(const struct repair *repair, const struct member_set *set,
		  struct finding *finding)
{
	uint64_t tampered = find_tampered(repair, finding->group, set, finding->compared);

	if (tampered)
		finding->wrong = tampered;
	finding->why = tampered ? "its superblock was damaged too, so the others are trusted"
		       : finding->group->parities ? "the data is trusted over the parity"
						  : "the first copy is trusted";
}

/* Healing rewrites nothing if a member that it would have read has gone meanwhile. */
static bool is_mended(const struct finding *finding)
{
	const struct group *group = finding->group;
	const struct member_set *set = group_members(group);
	bool proved;

	return !block_check(group, set, finding->span.offset, &proved) &&
	       is_enough(group, span_usable(group, set, finding->span) & ~finding->wrong);
}

static int check_block(struct repair *repair, struct group *group, uint64_t offset)
{
	const struct member_set *set = group_members(group);
	bool proved;
	uint64_t mismatched = block_check(group, set, offset, &proved);
	struct finding finding;
	int rc = 0;

	if (!mismatched)
		return 0;
	finding = (struct finding){
		.group = group,
		.span = { offset, BLOCK_BYTES },
		.compared = span_usable(group, set, (struct span){ offset, BLOCK_BYTES }),
		.wrong = mismatched,
		.verdict = proved ? PMRAID_VERDICT_PROVED : PMRAID_VERDICT_GUESSED,
		.outcome = PMRAID_OUTCOME_UNREPAIRED,
		.why = "it is wrong",
	};
	if (!proved)
		guess(repair, set, &finding);
	if (repair->scrub.trusted)
		trust_apply(set, repair->scrub.trusted, &finding);
	if (repair->scrub.repairs && finding.outcome == PMRAID_OUTCOME_UNREPAIRED) {
		rc = heal_block(repair->vol, group, offset, finding.wrong);
		if (!rc && is_mended(&finding))
			finding.outcome = PMRAID_OUTCOME_REPAIRED;
	}
	findings_record(repair, &finding);
	return rc;
}

/* Sets `*left` if the sector still fails its checksum on some member. */
static int check_sector(struct repair *repair, struct group *group, struct span sector, bool *left)
{
	struct mending job = { .mode = repair->scrub.repairs ? MEND_PATIENT : MEND_REPORT,
			       .trusted = repair->scrub.trusted >> group->first_slot };
	int rc = heal_sums(repair->vol, group, sector, &job);
	struct finding finding = {
		.group = group,
		.span = sector,
		.compared = span_usable(group, group_members(group), sector) | job.failing,
		.wrong = job.failing,
		.verdict = PMRAID_VERDICT_CHECKSUM,
		.outcome = job.hopeless		       ? PMRAID_OUTCOME_NO_GOOD_COPY
			   : job.failing & job.trusted ? PMRAID_OUTCOME_CONTESTED
			   : job.left		       ? PMRAID_OUTCOME_UNREPAIRED
						       : PMRAID_OUTCOME_REPAIRED,
		.why = "it fails its checksum",
	};

	*left = job.left;
	/* A sector that starts before this slice has been listed with the one before. */
	if (job.failing && (sector.offset >= repair->scrub.offset || !job.left))
		findings_record(repair, &finding);
	return rc;
}

/*
 * Sets a bit in `*skipped` for each block of the span that still fails a checksum. Comparing it
 * would find the same fault again, and could only guess at it.
 */
static int check_sums(struct repair *repair, struct group *group, struct span span,
		      uint64_t *skipped)
{
	const struct member_set *set = group_members(group);

	if (!has_sums(group) || verify_holders(group, set, set->live, span))
		return 0;
	for_each_sector (sector, group, span) {
		struct span part = span_overlap(sector.span, span);
		bool left;
		int rc = check_sector(repair, group, sector.span, &left);

		if (rc)
			return rc;
		if (left)
			*skipped |=
				bit((unsigned)((part.offset - span.offset) / BLOCK_BYTES)) |
				bit((unsigned)((span_end(part) - 1 - span.offset) / BLOCK_BYTES));
	}
	return 0;
}

static int check_span(struct repair *repair, struct group *group, struct span span)
{
	uint64_t skipped = 0;
	int rc = check_sums(repair, group, span, &skipped);
	bool agrees = group_members(group)->slow && span_agrees(group, group_members(group), span);

	for (unsigned block = 0; !agrees && !rc && block * BLOCK_BYTES < span.len; block++)
		if (!(skipped & bit(block)))
			rc = check_block(repair, group, span.offset + block * BLOCK_BYTES);
	for (uint64_t at = span.offset; at < span_end(span); at += BLOCK_BYTES)
		repair->report.skipped_bytes +=
			primary_at(group_members(group), at) ? BLOCK_BYTES : 0;
	if (!rc && has_faults(fault_seq_read(&group->fault_seq)))
		rc = heal_span(repair->vol, group, span);
	repair->scrub.lacked_a_member |= count_bits(group_members(group)->live) < group->width;
	if (!rc && !is_enough(group, group_members(group)->live))
		rc = refuse(-EIO,
			    "more members are lost than the level tolerates; see pmraid detail");
	return rc;
}

/* The node that most of the members are on, if there is a majority; else some member's node. */
static int commonest_node(const struct member_set *set)
{
	unsigned lead = 0;
	int node = -1;

	for (unsigned i = 0; i < set->count; i++) {
		if (!lead)
			node = set->all[i]->node;
		lead = set->all[i]->node == node ? lead + 1 : lead - 1;
	}
	return node;
}

uint64_t scrub_slice(struct repair *repair, uint64_t budget)
{
	struct pmraid *vol = repair->vol;
	uint64_t checked = 0;

	while (repair->scrub.running && checked < budget) {
		struct group *group = &vol->geometry->groups[repair->scrub.group];
		uint64_t at = repair->scrub.offset;
		struct span span = { at,
				     clip_to_unit(at, budget - checked, most_locked_bytes(group)) };
		struct lock *lock = row_lock(group, at >> group->row_shift);
		int rc;

		job_bind_near(repair, commonest_node(group_members(group)));
		lock_take(lock);
		rc = check_span(repair, group, span);
		lock_drop(lock);
		checked += span.len;
		repair->scrub.done_bytes += span.len;
		repair->scrub.offset = (at + span.len) % group->data_bytes;
		repair->scrub.group += !repair->scrub.offset;
		if (rc || repair->scrub.group == vol->geometry->group_count)
			end(repair, rc);
	}
	return checked;
}
