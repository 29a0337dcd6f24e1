/* SPDX-License-Identifier: BSD-3-Clause */
#include "mismatches.h"

#include <inttypes.h>
#include <stdio.h>

#include "command.h"
#include "message.h"
#include "repair.h"
#include "report.h"

struct words {
	const char *json, *text;
};

static const struct words verdicts[] = {
	[PMRAID_VERDICT_PROVED] = { "proved", "proved wrong" },
	[PMRAID_VERDICT_GUESSED] = { "guessed", "suspect" },
	[PMRAID_VERDICT_CHOSEN] = { "chosen", "wrong by your --trust" },
	[PMRAID_VERDICT_CHECKSUM] = { "checksum", "wrong by checksum" },
};

static const struct words outcomes[] = {
	[PMRAID_OUTCOME_UNREPAIRED] = { "unrepaired", "not repaired" },
	[PMRAID_OUTCOME_REPAIRED] = { "repaired", "repaired" },
	[PMRAID_OUTCOME_UNSETTLED] = { "unsettled", "left unsettled" },
	[PMRAID_OUTCOME_CONTESTED] = { "contested", "left contested" },
	[PMRAID_OUTCOME_NO_GOOD_COPY] = { "no-good-copy", "with no good copy" },
};

/* The application's library may be newer than this tool. */
static struct words look_up(const struct words *table, size_t count, size_t value)
{
	return value < count && table[value].json ? table[value]
						  : (struct words){ NULL, "unknown" };
}

static struct words verdict_of(const struct pmraid_mismatch *mismatch)
{
	return look_up(verdicts, ARRAY_SIZE(verdicts), mismatch->verdict);
}

static struct words outcome_of(const struct pmraid_mismatch *mismatch)
{
	return look_up(outcomes, ARRAY_SIZE(outcomes), mismatch->outcome);
}

/* An application whose library counts no scrubs keeps no list either, and only gives totals. */
static bool is_kept(const struct mismatches *list)
{
	return list->found->scrub_count;
}

static bool has_guessed(const struct mismatches *list)
{
	const struct pmraid_progress *found = list->found;

	return is_kept(list) ? found->guessed_bytes : found->repaired_bytes && found->suspect_slots;
}

bool mismatches_fetch(struct mismatches *list, struct pmraid *vol,
		      const struct pmraid_progress *found)
{
	struct pmraid_progress now = { .sz = sizeof(now) };
	int err = 0;

	list->found = found;
	list->count = 0;
	if (!found->listed_mismatches)
		return true;
	while (!err && list->count < found->listed_mismatches &&
	       list->count < ARRAY_SIZE(list->at)) {
		list->at[list->count].sz = sizeof(list->at[0]);
		err = pmraid_scrub_get_mismatch(vol, list->count, &list->at[list->count]);
		list->count++;
	}
	if (!pmraid_get_progress(vol, &now) && now.scrub_count != found->scrub_count) {
		complain("another scrub began before this one's list was read; it found %s "
			 "mismatched and repaired %s, %s of it on a guess",
			 size_short(found->mismatched_bytes).text,
			 size_short(found->repaired_bytes).text,
			 size_short(found->guessed_bytes).text);
		return false;
	}
	return repair_check(err);
}

struct doubt_text {
	char text[128];
};

static struct doubt_text doubt_text(uint64_t offset, uint64_t len)
{
	struct doubt_text out = { "no data in doubt" };

	if (len)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " bytes at volume offset %" PRIu64,
			 len, offset);
	return out;
}

void mismatches_print(const struct mismatches *list)
{
	const struct pmraid_progress *found = list->found;

	for (const struct pmraid_mismatch *it = list->at; it < list->at + list->count; it++)
		report_field("Range", "%s: %s %s in %s at member offset %" PRIu64 ", %s%s",
			     doubt_text(it->offset, it->len).text, slots_text(it->slots).text,
			     verdict_of(it).text, size_short(it->member_len).text,
			     it->member_offset, outcome_of(it).text,
			     it->verdict == PMRAID_VERDICT_GUESSED &&
					     it->outcome == PMRAID_OUTCOME_REPAIRED
				     ? " on a guess"
				     : "");
	if (found->unlisted_bytes)
		report_field("Unlisted", "%s: %s more mismatched, but the list ends at %u ranges",
			     doubt_text(found->unlisted_offset, found->unlisted_len).text,
			     size_short(found->unlisted_bytes).text, list->count);
	if (found->mismatched_bytes && !is_kept(list))
		report_field("Unlisted",
			     "all: the application's libpmraid is too old to list ranges");
}

static bool any_outcome_is(const struct mismatches *list, enum pmraid_outcome outcome)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->at[i].outcome == outcome)
			return true;
	return false;
}

uint64_t mismatches_slots(const struct mismatches *list, enum pmraid_verdict verdict)
{
	uint64_t slots = 0;

	for (unsigned i = 0; i < list->count; i++)
		if (list->at[i].verdict == verdict)
			slots |= list->at[i].slots;
	return slots;
}

static bool any_contested_by(const struct mismatches *list, enum pmraid_verdict verdict)
{
	for (unsigned i = 0; i < list->count; i++)
		if (list->at[i].outcome == PMRAID_OUTCOME_CONTESTED &&
		    list->at[i].verdict == verdict)
			return true;
	return false;
}

void mismatches_print_advice(const struct mismatches *list)
{
	const struct pmraid_progress *found = list->found;

	if (found->chosen_bytes)
		report_field("Chosen", "%s of that, from the slots that you trust",
			     size_exact(found->chosen_bytes).text);
	if (has_guessed(list))
		report_field("Guessed",
			     "%s of that: the members agree now, but may all be wrong; check "
			     "that data, or restore it",
			     is_kept(list) ? size_exact(found->guessed_bytes).text : "some or all");
	if (any_outcome_is(list, PMRAID_OUTCOME_UNSETTLED))
		report_field("Unsettled",
			     "the slots that you trust do not tell which member is wrong there; "
			     "trust others, or leave out --trust to guess");
	if (any_contested_by(list, PMRAID_VERDICT_CHECKSUM))
		report_field("Contested",
			     "a slot that you trust fails its own checksums, which --trust does "
			     "not overrule; leave out --trust to repair it");
	if (any_contested_by(list, PMRAID_VERDICT_PROVED))
		report_field("Contested",
			     "the others prove a slot that you trust wrong; leave out --trust to "
			     "follow them, or see pmraid-scrub(1) to keep it");
	if (any_outcome_is(list, PMRAID_OUTCOME_NO_GOOD_COPY))
		report_field("No copy",
			     "too many members fail their checksums there; re-add any member that "
			     "is away, or write those ranges again from a backup");
}

static void add_doubt(struct json_object *object, uint64_t offset, uint64_t len)
{
	report_add_known(object, "offset", offset, len);
	report_add_number(object, "len", len);
}

static struct json_object *mismatch_json(const struct pmraid_mismatch *mismatch)
{
	struct json_object *object = report_object();

	add_doubt(object, mismatch->offset, mismatch->len);
	report_add_number(object, "member_offset", mismatch->member_offset);
	report_add_number(object, "member_len", mismatch->member_len);
	report_add_slots(object, "slots", mismatch->slots);
	report_add_slots(object, "other_slots", mismatch->other_slots);
	report_add_string(object, "verdict", verdict_of(mismatch).json);
	report_add_string(object, "outcome", outcome_of(mismatch).json);
	return object;
}

static struct json_object *unlisted_json(const struct pmraid_progress *found)
{
	struct json_object *object = report_object();

	add_doubt(object, found->unlisted_offset, found->unlisted_len);
	report_add_number(object, "mismatched_bytes", found->unlisted_bytes);
	return object;
}

void mismatches_add(struct json_object *object, const struct mismatches *list)
{
	const struct pmraid_progress *found = list->found;
	struct json_object *ranges = is_kept(list) ? report_array() : NULL;

	report_add_bool(object, "guessed", has_guessed(list));
	report_add_known(object, "guessed_bytes", found->guessed_bytes, is_kept(list));
	report_add_number(object, "chosen_bytes", found->chosen_bytes);
	for (unsigned i = 0; i < list->count; i++)
		report_append(ranges, mismatch_json(&list->at[i]));
	if (ranges)
		report_add(object, "mismatches", ranges);
	else
		report_add_string(object, "mismatches", NULL);
	if (found->unlisted_bytes)
		report_add(object, "unlisted", unlisted_json(found));
	else
		report_add_string(object, "unlisted", NULL);
}
