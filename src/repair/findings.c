/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/findings.h"

#include <inttypes.h>

#include "repair/private.h"

void findings_reset(struct repair *repair)
{
	struct pmraid_progress *report = &repair->report;

	report->mismatched_bytes = report->repaired_bytes = 0;
	report->guessed_bytes = report->chosen_bytes = 0;
	report->wrong_slots = report->suspect_slots = report->trusted_slots = 0;
	report->damaged_superblock_slots = report->repaired_superblock_slots = 0;
	report->listed_mismatches = report->unlisted_bytes = 0;
	report->unlisted_offset = report->unlisted_len = 0;
}

/* Widens a range, which may be empty, to cover another. */
static void cover(uint64_t *offset, uint64_t *len, uint64_t other_offset, uint64_t other_len)
{
	uint64_t end = max64(*offset + *len, other_offset + other_len);

	if (!other_len)
		return;
	*offset = *len ? min64(*offset, other_offset) : other_offset;
	*len = end - *offset;
}

/* The positions whose data is in doubt. What is computed from a wrong member is wrong too. */
static uint64_t doubted_positions(const struct finding *finding)
{
	uint64_t all = low_bits(finding->group->width);

	if (!finding->group->parities)
		return 1; /* each copy has the same bytes of the volume */
	if (finding->verdict == PMRAID_VERDICT_GUESSED ||
	    finding->outcome == PMRAID_OUTCOME_CONTESTED)
		return all;
	return finding->wrong | (all & ~finding->compared);
}

static struct pmraid_mismatch describe(const struct pmraid *vol, const struct finding *finding)
{
	const struct group *group = finding->group;
	uint64_t unit = has_strips(group) ? group->strips.page_bytes : 1;
	struct pmraid_mismatch mismatch = {
		.sz = sizeof(mismatch),
		.verdict = finding->verdict,
		.outcome = finding->outcome,
		.slots = finding->wrong << group->first_slot,
		.other_slots = (finding->compared & ~finding->wrong) << group->first_slot,
		.member_offset = finding->span.offset,
		.member_len = finding->span.len,
	};
	unsigned position;

	for_each_bit (position, doubted_positions(finding)) {
		struct span rest = finding->span;
		struct range found;

		while (rest.len && group_next_range(group, position, &rest, &found)) {
			uint64_t first = volume_offset(vol, group, round_down(found.start, unit));
			uint64_t last = volume_offset(vol, group, round_up(found.end, unit) - 1);

			cover(&mismatch.offset, &mismatch.len, first, last + 1 - first);
		}
	}
	return mismatch;
}

static void count(struct pmraid_progress *report, const struct pmraid_mismatch *found)
{
	uint64_t repaired = found->outcome == PMRAID_OUTCOME_REPAIRED ? found->member_len : 0;
	bool guessed = found->verdict == PMRAID_VERDICT_GUESSED;
	bool chosen = found->verdict == PMRAID_VERDICT_CHOSEN;

	report->mismatched_bytes += found->member_len;
	report->repaired_bytes += repaired;
	report->guessed_bytes += guessed ? repaired : 0;
	report->chosen_bytes += chosen ? repaired : 0;
	if (guessed || chosen) {
		report->suspect_slots |= found->slots;
		report->trusted_slots |= found->other_slots;
	} else {
		report->wrong_slots |= found->slots;
	}
}

static bool continues(const struct pmraid_mismatch *last, const struct pmraid_mismatch *next)
{
	return last->member_offset + last->member_len == next->member_offset &&
	       last->verdict == next->verdict && last->outcome == next->outcome &&
	       last->slots == next->slots && last->other_slots == next->other_slots &&
	       (!last->len || !next->len || next->offset <= last->offset + last->len);
}

static void list(struct repair *repair, const struct pmraid_mismatch *found)
{
	struct pmraid_progress *report = &repair->report;
	uint64_t listed = report->listed_mismatches;
	struct pmraid_mismatch *last = listed ? &repair->mismatches[listed - 1] : NULL;

	if (last && continues(last, found)) {
		last->member_len += found->member_len;
		cover(&last->offset, &last->len, found->offset, found->len);
	} else if (listed < PMRAID_MAX_MISMATCHES) {
		repair->mismatches[report->listed_mismatches++] = *found;
	} else {
		report->unlisted_bytes += found->member_len;
		cover(&report->unlisted_offset, &report->unlisted_len, found->offset, found->len);
	}
}

/* The switch has no default, so that the compiler finds an outcome that is left out. */
static const char *outcome_clause(const struct finding *finding)
{
	bool guessed = finding->verdict == PMRAID_VERDICT_GUESSED;

	switch (finding->outcome) {
	case PMRAID_OUTCOME_UNREPAIRED:
		return guessed ? "; that is a guess" : "";
	case PMRAID_OUTCOME_REPAIRED:
		return guessed ? "; it was rewritten on that guess" : "; it was rewritten";
	case PMRAID_OUTCOME_NO_GOOD_COPY:
		return "; no good copy is here";
	case PMRAID_OUTCOME_UNSETTLED:
	case PMRAID_OUTCOME_CONTESTED:
		break;
	}
	return "; nothing was rewritten";
}

static void announce(struct pmraid *vol, const struct finding *finding)
{
	unsigned position = lowest_bit(finding->wrong);
	struct subject subject = { finding->group->first_slot + position,
				   group_members(finding->group)->holder[position],
				   finding->span.offset, finding->span.len };

	event_raise(&vol->events, PMRAID_EVENT_MISMATCH, subject,
		    "slot %u %s at member offset %" PRIu64 ": %s%s", subject.slot,
		    finding->verdict == PMRAID_VERDICT_CHECKSUM ? "is wrong"
								: "disagrees with the others",
		    subject.offset, finding->why, outcome_clause(finding));
}

void count_wrong(const struct group *group, uint64_t positions, uint64_t bytes)
{
	const struct member_set *set = group_members(group);
	unsigned position;

	for_each_bit (position, positions & set->live)
		damage_count(&set->holder[position]->damage, 0, bytes);
}

void findings_record(struct repair *repair, const struct finding *finding)
{
	struct pmraid_mismatch found = describe(repair->vol, finding);

	count(&repair->report, &found);
	if (finding->verdict == PMRAID_VERDICT_PROVED)
		count_wrong(finding->group, finding->wrong, finding->span.len);
	list(repair, &found);
	if (repair->scrub.events < MOST_MISMATCH_EVENTS) {
		repair->scrub.events++;
		announce(repair->vol, finding);
	}
}

int findings_get(const struct repair *repair, unsigned index, struct pmraid_mismatch *mismatch)
{
	if (index >= repair->report.listed_mismatches)
		return refuse(-ERANGE, "there is no mismatch %u: the scrub has listed %" PRIu64,
			      index, repair->report.listed_mismatches);
	*mismatch = repair->mismatches[index];
	return 0;
}
