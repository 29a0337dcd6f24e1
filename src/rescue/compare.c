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
	uint64_t surplus;  /* as from choose_surplus() */
	uint64_t suspects; /* the holders that may be wrong where they disagree */
	bool disagree;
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

/* With redundancy, a damaged entry of the table refutes nothing, and is mended when it is read. */
static uint64_t failing(const struct comparison *cmp, struct sector sector)
{
	const struct group *group = cmp->group;
	uint64_t positions = 0;
	unsigned position;

	for_each_bit (position, has_sums(group) ? cmp->holders : 0) {
		uint64_t sum =
			le64toh(cmp->loaded[position].sums[sector.number - cmp->first_sector]);
		uint64_t hash = sector_hash(group, NULL, bytes_at(cmp, position, sector.span),
					    sector.span.len);

		if (!sum_matches(sum, sum_of(group, index_at(group, position, sector.span.offset),
					     sector, hash)) &&
		    (!cmp->surplus || sum_is_intact(sum)))
			positions |= bit(position);
	}
	return positions;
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

static void note(struct comparison *cmp, struct span span, uint64_t wrong)
{
	cmp->disagree |= cmp->surplus != 0;
	doubt_positions(cmp->rescue, cmp->group, wrong | cmp->suspects | cmp->surplus, span);
}

static void check_loaded(struct comparison *cmp)
{
	bool all_agree = agree(cmp, cmp->window);

	if (all_agree && !has_sums(cmp->group))
		return;
	for_each_sector (sector, cmp->group, cmp->window) {
		uint64_t wrong = failing(cmp, sector);

		if (wrong ||
		    (!all_agree && !agree(cmp, sector.span) && !is_mapped(cmp, sector.span)))
			note(cmp, sector.span, wrong);
	}
}

/* Whether a read can make up for these members, as nothing suggests that the rest disagree. */
static bool will_heal(const struct comparison *cmp, uint64_t unread)
{
	return !head_state(cmp->rescue)->in_use && is_enough(cmp->group, cmp->holders & ~unread) &&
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
		else if (!will_heal(cmp, unread))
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
		if (span.offset / MIB != span_end(span) / MIB)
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

int compare_members(struct pmraid_rescue *rescue, const struct group *group)
{
	uint64_t surplus = choose_surplus(rescue, group);
	struct comparison *cmp;
	unsigned position;
	int rc;

	/* A volume with checksums that was closed is consistent, or mends itself as it is read. */
	if (surplus ? has_sums(group) && !head_state(rescue)->in_use : !has_sums(group))
		return 0;
	cmp = aligned_alloc(LINE_BYTES, sizeof(*cmp) + group->width * sizeof(struct loaded));
	if (!cmp)
		return no_memory();
	cmp->rescue = rescue;
	cmp->group = group;
	cmp->holders = all_holders(rescue, group);
	cmp->surplus = surplus;
	cmp->suspects = surplus ? find_suspects(rescue, group) : 0;
	cmp->disagree = false;
	rc = check_all(cmp);
	/* Rebuilding the surplus from the rest is what makes the rows consistent again. */
	for_each_bit (position, cmp->disagree ? surplus : 0)
		entry_at(rescue, group, position)->use = PMRAID_RESCUE_REBUILT;
	free(cmp);
	return rc;
}
