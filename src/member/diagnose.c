/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/diagnose.h"

#include "base/probe.h"
#include "member/load.h"
#include "member/space.h"
#include "member/tripwire.h"

/*
 * The range in which the cause of a fault may lie. On a dax device Linux names the head of the
 * huge page, and a caller that saw only an address cannot know the page's size.
 */
static struct range suspect_range(const struct fault *fault)
{
	const struct member *member = fault->member;
	uint64_t least = max64(member->align, BLOCK_BYTES);
	uint64_t unit = min64(max64(fault->page_bytes, least), GIB);
	uint64_t start = round_down(fault->offset, unit);

	return (struct range){ start, min64(start + unit, member->bytes) };
}

static bool block_loads(struct member *member, uint64_t offset)
{
	char block[BLOCK_BYTES];

	return member_load(member, offset, block, sizeof(block));
}

/* Return: whether the range has a bad block. */
static bool list_bad_blocks(struct member *member, struct range range)
{
	bool found = false;

	for (uint64_t at = range.start; at < range.end; at += BLOCK_BYTES) {
		if (damage_touches(&member->damage, at, BLOCK_BYTES)) {
			found = true;
		} else if (!block_loads(member, at)) {
			damage_add(&member->damage, at, BLOCK_BYTES);
			found = true;
		}
	}
	return found;
}

/* The mutex keeps a second thread from clearing a block that the first has since stored to. */
static void clear_metadata(struct member *member, struct range range)
{
	uint64_t page = member_clear_unit(member);
	struct damage *damage = &member->damage;

	pthread_mutex_lock(&damage->clear_mutex);
	for (uint64_t at = range.start; at < range.end && !damage_is_fatal(damage);
	     at += BLOCK_BYTES)
		if (!block_loads(member, at) && member_clear(member, round_down(at, page), page))
			damage_kill(damage, "has poison in its metadata that cannot be cleared");
	pthread_mutex_unlock(&damage->clear_mutex);
}

static void note_bad_media(const struct fault *fault)
{
	struct member *member = fault->member;
	struct damage *damage = &member->damage;
	struct range range = suspect_range(fault);
	struct range before = range_overlap(range, (struct range){ 0, member->data_offset });
	struct range data = range_overlap(
		range, (struct range){ member->data_offset, member_data_end(member) });
	struct range after =
		range_overlap(range, (struct range){ member_data_end(member), member->bytes });

	if (list_bad_blocks(member, data) && range_is_empty(before) && range_is_empty(after))
		return;
	if (damage_strike(damage)) {
		damage_kill(damage, "keeps failing");
	} else if (member->access == MEMBER_WRITE) {
		clear_metadata(member, before);
		clear_metadata(member, after);
	}
}

/*
 * Verifies the fingerprints of a member that has faulted. Return: true if there is then no bad
 * block to look for, because the member is dead or the fault may have been the tripwire's own.
 */
static bool tripwire_explains(const struct fault *fault)
{
	struct member *member = fault->member;
	struct fingerprints *fingerprints = &member->fingerprints;
	uint64_t tripwire = atomic_load(&fingerprints->tripwire);
	uint64_t canary = atomic_load(&fingerprints->canary);

	if (!(member->caps & MEMBER_MAPPED))
		return false;
	fingerprints_verify(member);
	/* If the guarded work caused the fault itself, it will fault again when it is repeated. */
	return fault->offset == TRIPPED || damage_is_fatal(&member->damage) ||
	       tripwire != atomic_load(&fingerprints->tripwire) ||
	       canary != atomic_load(&fingerprints->canary);
}

bool member_diagnose(const struct fault *fault)
{
	DEFER_CANCELLATION();
	struct member *member = fault->member;
	enum page_space space;

	PROBE(fault, (const char *)member->path, fault->offset);
	if (damage_is_fatal(&member->damage) || tripwire_explains(fault))
		return false;
	if (member_has_vanished(member)) {
		damage_kill(&member->damage, "shrank or went away");
		return false;
	}
	/* Only a machine check comes with a page size, and it never means a lack of space. */
	space = fault->page_bytes ? PAGE_OTHER_FAULT
				  : member_reserve_page(member, fault->offset, true);
	if (space == PAGE_OTHER_FAULT)
		note_bad_media(fault);
	if (space == PAGE_NO_SPACE)
		atomic_store(&member->damage.no_space_at, fault->offset);
	return space == PAGE_NO_SPACE;
}

bool member_still_lacks_space(struct member *member)
{
	uint64_t offset = atomic_load(&member->damage.no_space_at);

	if (offset == NO_PAGE || damage_is_fatal(&member->damage))
		return false;
	if (member_reserve_page(member, offset, true) == PAGE_NO_SPACE)
		return true;
	atomic_compare_exchange_strong(&member->damage.no_space_at, &offset, NO_PAGE);
	return false;
}
