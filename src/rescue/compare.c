/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the ranges in doubt from the data: where members disagree, or fail their checksums. */
#include <stdlib.h>

#include "group/parity_math.h"
#include "group/sector.h"
#include "rescue/private.h"

/* A window lies in one row, and is whole sectors. It is rounded up to the end of its last. */
#define WINDOW_BYTES (64 * KIB)
#define WINDOW_ROOM (WINDOW_BYTES + BLOCK_BYTES)

/* One member's part of a window. */
struct loaded {
	_Alignas(LINE_BYTES) char bytes[WINDOW_ROOM];
	uint64_t sums[WINDOW_ROOM / LINE_BYTES];
};

struct comparison {
	struct pmraid_rescue *rescue;
	const struct group *group;
	uint64_t holders;
	uint64_t surplus;	 /* as from choose_surplus() */
	uint64_t suspects;	 /* the holders that may be wrong where they disagree */
	uint64_t rewritten;	 /* the positions whose sums in the window have been made anew */
	struct pending *pending; /* NULL while planning, when no sum is stored */
	bool disagree, lacks_sums;
	struct span window;
	uint64_t first_sector;
	_Alignas(LINE_BYTES) char syndrome[WINDOW_ROOM];
	struct loaded loaded[]; /* for each position */
};

static const char *bytes_at(const struct comparison *cmp, unsigned position, struct span span)
{
	return cmp->loaded[position].bytes + (span.offset - cmp->window.offset);
}

/* Return: the positions that could not be read. */
static uint64_t load(struct comparison *cmp, struct span window)
{
	const struct group *group = cmp->group;
	uint64_t last = sector_at(group, span_end(window) - 1).number;
	uint64_t unread = 0;
	unsigned position;

	cmp->window = window;
	cmp->first_sector = sector_at(group, window.offset).number;
	for_each_bit (position, cmp->holders) {
		struct member *member = entry_at(cmp->rescue, group, position)->member;
		struct loaded *loaded = &cmp->loaded[position];

		if (!member_load(member, group->data_offset + window.offset, loaded->bytes,
				 window.len) ||
		    (has_sums(group) &&
		     !member_load(member, sum_offset(group, cmp->first_sector), loaded->sums,
				  (last + 1 - cmp->first_sector) * SUM_BYTES)))
			unread |= bit(position);
	}
	return unread;
}

/* Whether `p` times the row's P equation and `q`, 0 or 1, times its Q equation add up to zeros. */
static bool balances(struct comparison *cmp, struct span span, uint8_t p, bool q)
{
	const struct group *group = cmp->group;
	struct sum sum = { .count = 0 };
	unsigned position;

	for_each_bit (position, cmp->holders) {
		unsigned index = index_at(group, position, span.offset);
		uint8_t factor = index < group->data_members ? p ^ (q ? coefficient(1, index) : 0)
				 : index == group->data_members ? p
								: q;

		sum_add(&sum, factor, bytes_at(cmp, position, span));
	}
	sum_evaluate(group->key.kernel, &sum, span.len, cmp->syndrome);
	return !cmp->syndrome[0] && !memcmp(cmp->syndrome, cmp->syndrome + 1, span.len - 1);
}

static bool agree(struct comparison *cmp, struct span span)
{
	const struct group *group = cmp->group;
	uint64_t missing = low_bits(group->width) & ~cmp->holders;
	unsigned position, index;

	if (!cmp->surplus)
		return true;
	if (!group->parities) {
		for_each_bit (position, cmp->holders & (cmp->holders - 1))
			if (memcmp(bytes_at(cmp, lowest_bit(cmp->holders), span),
				   bytes_at(cmp, position, span), span.len) != 0)
				return false;
		return true;
	}
	if (!missing)
		return balances(cmp, span, 1, false) &&
		       (group->parities == 1 || balances(cmp, span, 0, true));
	/* Level 6 lacks one member, so use the equation in which its chunk has no part. */
	index = index_at(group, lowest_bit(missing), span.offset);
	if (index < group->data_members)
		return balances(cmp, span, coefficient(1, index), true);
	return balances(cmp, span, index != group->data_members, index == group->data_members);
}

/* Masks of positions, by what their checksums say of one sector. */
struct verdict {
	uint64_t good;
	uint64_t unknown; /* the entry is destroyed; the rest are refuted */
	uint64_t trusted; /* of those, the ones that cannot have been blanked with their entries */
};

static uint64_t *sum_at(struct comparison *cmp, unsigned position, struct sector sector)
{
	return &cmp->loaded[position].sums[sector.number - cmp->first_sector];
}

static uint64_t right_sum(const struct comparison *cmp, unsigned position, struct sector sector)
{
	const struct group *group = cmp->group;

	return sum_of(
		group, index_at(group, position, sector.span.offset), sector,
		sector_hash(group, NULL, bytes_at(cmp, position, sector.span), sector.span.len));
}

/* A wipe that took the table stopped short of the data if it left the rescue copy between them. */
static bool is_trusted(const struct comparison *cmp, unsigned position, struct span span)
{
	const char *bytes = bytes_at(cmp, position, span);

	return (entry_at(cmp->rescue, cmp->group, position)->candidate->wiped &&
		cmp->group->sums.offset < cmp->group->data_offset) ||
	       memcmp(bytes, bytes + SUM_BYTES, span.len - SUM_BYTES) != 0;
}

static struct verdict judge_sums(struct comparison *cmp, struct sector sector, uint64_t positions)
{
	struct verdict verdict = { .good = has_sums(cmp->group) ? 0 : positions };
	unsigned position;

	for_each_bit (position, has_sums(cmp->group) ? positions : 0) {
		uint64_t sum = le64toh(*sum_at(cmp, position, sector));

		if (sum_matches(sum, right_sum(cmp, position, sector))) {
			verdict.good |= bit(position);
		} else if (!sum_is_intact(sum)) {
			verdict.unknown |= bit(position);
			verdict.trusted |=
				is_trusted(cmp, position, sector.span) ? bit(position) : 0;
		}
	}
	return verdict;
}

/* Whether the destroyed entries of a sector on which the members agree can be made anew. */
static bool is_vouched_for(const struct comparison *cmp, struct verdict verdict)
{
	return cmp->surplus && (verdict.good | verdict.unknown) == cmp->holders &&
	       (verdict.trusted || is_enough(cmp->group, verdict.good));
}

static void renew_sums(struct comparison *cmp, struct sector sector, uint64_t positions)
{
	unsigned position;

	for_each_bit (position, positions)
		*sum_at(cmp, position, sector) = htole64(right_sum(cmp, position, sector));
	cmp->rewritten |= positions;
	cmp->lacks_sums |= positions != 0;
}

static void store_sums(struct comparison *cmp)
{
	uint64_t last = sector_at(cmp->group, span_end(cmp->window) - 1).number;
	unsigned position;

	for_each_bit (position, cmp->pending ? cmp->rewritten : 0)
		member_store(entry_at(cmp->rescue, cmp->group, position)->member,
			     sum_offset(cmp->group, cmp->first_sector), cmp->loaded[position].sums,
			     (last + 1 - cmp->first_sector) * SUM_BYTES, cmp->pending);
	cmp->rewritten = 0;
}

/* Where a map record stands the copies may differ, and each has all that was persisted. */
static bool is_mapped(const struct comparison *cmp, struct span span)
{
	const struct map_records *maps = &head_state(cmp->rescue)->maps;
	uint64_t offset;

	if (!maps->count)
		return false;
	offset = geometry_offset(cmp->rescue->vol->geometry, cmp->group, span.offset);
	for (unsigned i = 0; i < maps->count; i++)
		if (offset >= maps->at[i].start && offset < maps->at[i].end)
			return true;
	return false;
}

/* A member whose cell cannot be read may have been in the middle of a repair. */
static void note(struct comparison *cmp, struct span span, uint64_t wrong)
{
	unsigned cell = cell_of(span.offset >> cmp->group->row_shift);
	unsigned position;

	if (cmp->pending)
		return;
	for_each_bit (position, cmp->holders)
		if (entry_at(cmp->rescue, cmp->group, position)->blind_cells & bit(cell))
			wrong |= bit(position);
	cmp->disagree |= cmp->surplus != 0;
	doubt_positions(cmp->rescue, cmp->group, wrong | cmp->suspects | cmp->surplus, span);
}

/* A volume with checksums that was closed has no torn rows, so it mends itself as it is read. */
static bool mends_itself(const struct comparison *cmp)
{
	return cmp->surplus && has_sums(cmp->group) && !head_state(cmp->rescue)->in_use;
}

static void check_sector(struct comparison *cmp, struct sector sector, bool agreed)
{
	struct verdict verdict = judge_sums(cmp, sector, cmp->holders);
	uint64_t wrong = cmp->holders & ~verdict.good;

	if (agreed && is_vouched_for(cmp, verdict))
		renew_sums(cmp, sector, verdict.unknown);
	else if (!mends_itself(cmp) && (wrong || (!agreed && !is_mapped(cmp, sector.span))))
		note(cmp, sector.span, wrong);
	else if (!cmp->pending && !is_enough(cmp->group, verdict.good))
		doubt_positions(cmp->rescue, cmp->group, wrong, sector.span);
}

static void check_loaded(struct comparison *cmp)
{
	bool all_agree = agree(cmp, cmp->window);

	if (all_agree && !has_sums(cmp->group))
		return;
	for_each_sector (sector, cmp->group, cmp->window)
		check_sector(cmp, sector, all_agree || agree(cmp, sector.span));
	store_sums(cmp);
}

/* Whether a read can make up for these members, as nothing suggests that the rest disagree. */
static bool will_heal(struct comparison *cmp, struct sector sector, uint64_t unread)
{
	return !head_state(cmp->rescue)->in_use &&
	       is_enough(cmp->group, judge_sums(cmp, sector, cmp->holders & ~unread).good) &&
	       !cmp->rescue->all_suspect &&
	       !holders_of(cmp->rescue, cmp->group, STANDING_UNPROVEN, STANDING_STALE);
}

static void check_window(struct comparison *cmp, struct span window)
{
	if (!load(cmp, window)) {
		check_loaded(cmp);
		return;
	}
	for_each_sector (sector, cmp->group, window) {
		uint64_t unread = load(cmp, sector.span);

		if (!unread)
			check_loaded(cmp);
		else if (!will_heal(cmp, sector, unread))
			note(cmp, sector.span, unread);
	}
}

static int check_alive(const struct comparison *cmp)
{
	unsigned position;

	for_each_bit (position, cmp->holders) {
		const struct member *member = entry_at(cmp->rescue, cmp->group, position)->member;

		if (damage_is_fatal(&member->damage))
			return refuse(-EIO, "%s %s; %s, and try again", member->path,
				      member->damage.cause, member_remedy(member));
	}
	return 0;
}

static int check_all(struct comparison *cmp)
{
	const struct group *group = cmp->group;
	int rc = 0;

	for (struct span span = { 0, 0 }; !rc && span.offset < group->data_bytes;
	     span.offset += span.len) {
		span.len = clip_to_unit(span.offset, WINDOW_BYTES, bit(group->row_shift));
		span = sectors_around(group, span);
		check_window(cmp, span);
		if (!cmp->pending && span.offset / MIB != span_end(span) / MIB)
			show_progress(cmp->rescue, span_end(span));
		rc = check_alive(cmp);
	}
	return rc;
}

/*
 * A crash explains why members whose logs were wiped disagree. Without one, release 0.1 may have
 * written without any members that the group could spare.
 */
static uint64_t find_suspects(const struct pmraid_rescue *rescue, const struct group *group)
{
	uint64_t current = holders_of(rescue, group, STANDING_CURRENT, STANDING_CURRENT);
	bool believed = count_bits(current) > group->tolerance ||
			(head_state(rescue)->in_use && !rescue->all_suspect);

	return all_holders(rescue, group) & ~(believed ? current : 0);
}

static struct comparison *comparison_new(struct pmraid_rescue *rescue, const struct group *group,
					 uint64_t holders, uint64_t surplus)
{
	struct comparison *cmp =
		aligned_alloc(LINE_BYTES, sizeof(*cmp) + group->width * sizeof(struct loaded));

	if (!cmp)
		return NULL;
	memset(cmp, 0, sizeof(*cmp));
	cmp->rescue = rescue;
	cmp->group = group;
	cmp->holders = holders;
	cmp->surplus = surplus;
	return cmp;
}

int compare_members(struct pmraid_rescue *rescue, const struct group *group)
{
	uint64_t surplus = choose_surplus(rescue, group);
	struct comparison *cmp;
	unsigned position;
	int rc;

	if (!surplus && !has_sums(group))
		return 0;
	cmp = comparison_new(rescue, group, all_holders(rescue, group), surplus);
	if (!cmp)
		return no_memory();
	cmp->suspects = surplus ? find_suspects(rescue, group) : 0;
	rc = check_all(cmp);
	if (cmp->lacks_sums) {
		rescue->vouching_slots |= cmp->holders << group->first_slot;
		rescue->surplus_slots |= surplus << group->first_slot;
	}
	/* Rebuilding the surplus from the rest is what makes the rows consistent again. */
	for_each_bit (position, cmp->disagree ? surplus : 0)
		entry_at(rescue, group, position)->use = PMRAID_RESCUE_REBUILT;
	free(cmp);
	return rc;
}

int restore_sums(struct pmraid_rescue *rescue, const struct group *group, struct pending *pending)
{
	uint64_t holders = rescue->vouching_slots >> group->first_slot & low_bits(group->width);
	struct comparison *cmp;
	int rc;

	if (!holders)
		return 0;
	cmp = comparison_new(rescue, group, holders,
			     rescue->surplus_slots >> group->first_slot & holders);
	if (!cmp)
		return no_memory();
	cmp->pending = pending;
	rc = check_all(cmp);
	free(cmp);
	return rc;
}
