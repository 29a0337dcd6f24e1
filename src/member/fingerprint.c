/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/fingerprint.h"

#include "base/system.h"
#include "format/bytes.h"
#include "format/heartbeat.h"
#include "format/superblock.h"
#include "member/media.h"
#include "member/tripwire.h"

/* Superblocks that are destroyed within this time of each other are taken for one overwrite. */
#define SPELL_NS UINT64_C(5000000000)

enum finding {
	FOUND_OURS,
	FOUND_ANOTHER, /* valid, but not what this handle left there */
	FOUND_RUBBISH,
	FOUND_UNREADABLE
};

static uint64_t offset_of(enum stamp_id id)
{
	return id >= STAMP_HEARTBEAT_0
		       ? heartbeat_offset(id - STAMP_HEARTBEAT_0) + HEARTBEAT_CRC_OFFSET
		       : superblock_offset(id) + SUPERBLOCK_CRC_OFFSET;
}

/* The newest stamp tells the member from the most copies of it. */
static void arm(struct stamps *stamps)
{
	uint64_t tripwire = 0;

	if (stamps->intact) {
		enum stamp_id id = stamps->intact & bit(stamps->newest)
					   ? stamps->newest
					   : (enum stamp_id)lowest_bit(stamps->intact);

		tripwire = offset_of(id) << 32 | stamps->values[id];
	}
	if (atomic_load(&stamps->tripwire) != tripwire)
		atomic_store(&stamps->tripwire, tripwire);
}

void stamp_drop(struct member *member, enum stamp_id id)
{
	struct stamps *stamps = &member->stamps;

	lock_take(&stamps->lock);
	stamps->known &= ~(1U << id);
	stamps->intact &= ~(1U << id);
	arm(stamps);
	lock_drop(&stamps->lock);
}

void stamp_set(struct member *member, enum stamp_id id, uint32_t value)
{
	struct stamps *stamps = &member->stamps;

	/* The lock's atomic exchange also shows this thread's streamed stores to other threads. */
	lock_take(&stamps->lock);
	if (!stamps->known && member->base)
		atomic_store(&stamps->canary, member->bytes - 1);
	stamps->values[id] = value;
	stamps->newest = id;
	stamps->known |= 1U << id;
	stamps->intact |= 1U << id;
	arm(stamps);
	lock_drop(&stamps->lock);
}

void stamps_forget(struct member *member)
{
	for (enum stamp_id id = 0; id < STAMP_COUNT; id++)
		stamp_drop(member, id);
	stamps_pardon(member);
}

/* Checks only the length and the checksum: anyone may have written these bytes. */
static enum finding find_superblock(struct member *member, unsigned copy, uint32_t stamp)
{
	uint64_t start = superblock_offset(copy);
	char piece[BLOCK_BYTES];
	uint32_t claimed;
	uint32_t sum = 0;
	size_t len;

	if (!member_load(member, start, piece, sizeof(piece)))
		return FOUND_UNREADABLE;
	if (superblock_length(piece, &len))
		return FOUND_RUBBISH;
	claimed = get32(piece + SUPERBLOCK_CRC_OFFSET);
	for (size_t at = 0; at < len; at += sizeof(piece)) {
		if (at && !member_load(member, start + at, piece, sizeof(piece)))
			return FOUND_UNREADABLE;
		sum = superblock_checksum(sum, piece, at, min64(len - at, sizeof(piece)));
	}
	return sum != claimed ? FOUND_RUBBISH : sum == stamp ? FOUND_OURS : FOUND_ANOTHER;
}

static enum finding find(struct member *member, enum stamp_id id)
{
	uint32_t stamp = member->stamps.values[id];
	char word[sizeof(stamp)];

	if (id < STAMP_HEARTBEAT_0)
		return find_superblock(member, id, stamp);
	if (!member_load(member, offset_of(id), word, sizeof(word)))
		return FOUND_UNREADABLE;
	return get32(word) == stamp ? FOUND_OURS : FOUND_ANOTHER;
}

/* Return: whether both are gone, though an epoch may have mended the first in between. */
static bool note_destroyed(struct stamps *stamps, unsigned copies)
{
	uint64_t now = monotonic_ns();

	stamps->recent = copies | (now - stamps->recent_ns < SPELL_NS ? stamps->recent : 0);
	stamps->recent_ns = now;
	stamps->destroyed |= copies;
	stamps->known &= ~copies;
	return stamps->recent == BOTH_SUPERBLOCKS || !(stamps->known & BOTH_SUPERBLOCKS);
}

/* Return: what has become of the member, or NULL. */
static const char *compare(struct member *member)
{
	struct stamps *stamps = &member->stamps;
	unsigned found[FOUND_UNREADABLE + 1] = { 0 };
	unsigned id;

	for_each_bit (id, stamps->known)
		found[find(member, (enum stamp_id)id)] |= 1U << id;
	stamps->intact = found[FOUND_OURS];
	/* Poison in a heartbeat word may be cleared to anything. */
	stamps->known &= ~BOTH_HEARTBEATS | found[FOUND_OURS];
	if (found[FOUND_RUBBISH] && note_destroyed(stamps, found[FOUND_RUBBISH]))
		return "was overwritten: its superblocks are gone";
	if (found[FOUND_ANOTHER] & BOTH_SUPERBLOCKS ||
	    (found[FOUND_ANOTHER] && !(stamps->known & BOTH_HEARTBEATS)))
		return "was overwritten by an older copy, another member or a second writer";
	return NULL;
}

static void check_canary(struct member *member)
{
	uint64_t last = member->bytes - 1;
	bool reads = !damage_touches(&member->damage, last, 1) && !member_faults_at(member, last);

	/* The next fault there may be the canary's again, whichever thread had the last. */
	if (reads && !atomic_load(&member->stamps.canary))
		atomic_store(&member->damage.at_canary, 0);
	if (!reads && member_has_vanished(member))
		damage_kill(&member->damage, "shrank or went away");
	else if (atomic_load(&member->stamps.canary) != (reads ? last : 0))
		atomic_store(&member->stamps.canary, reads ? last : 0);
}

void stamps_verify(struct member *member)
{
	const char *fate;

	if (damage_is_fatal(&member->damage))
		return;
	if (member->base)
		check_canary(member);
	lock_take(&member->stamps.lock);
	fate = compare(member);
	/*
	 * A stamp that faults is no longer watched, which is right only for poison. A file that is
	 * being cut loses its head before its canary, and may be long again by now.
	 */
	if (!fate && member->base && member->stamps.intact != member->stamps.known)
		fate = member_has_vanished(member) ? "shrank or went away" : compare(member);
	/* The tripwire of one that is killed stays tripped, for the loads that are under way. */
	if (fate) {
		atomic_store(&member->astray, true);
		damage_kill(&member->damage, fate);
	} else if (!damage_is_fatal(&member->damage)) {
		arm(&member->stamps);
	}
	lock_drop(&member->stamps.lock);
}

bool tripwire_explains(const struct fault *fault)
{
	struct member *member = fault->member;
	struct stamps *stamps = &member->stamps;
	uint64_t tripwire = atomic_load(&stamps->tripwire);
	uint64_t canary = atomic_load(&stamps->canary);

	if (member->link)
		return false;
	stamps_verify(member);
	/* A fault of the work's own comes again when that is tried again. */
	return fault->offset == TRIPPED || damage_is_fatal(&member->damage) ||
	       tripwire != atomic_load(&stamps->tripwire) || canary != atomic_load(&stamps->canary);
}

static unsigned read_mask(struct stamps *stamps, const unsigned *mask)
{
	unsigned copies;

	lock_take(&stamps->lock);
	copies = *mask & BOTH_SUPERBLOCKS;
	lock_drop(&stamps->lock);
	return copies;
}

unsigned stamps_intact(struct member *member)
{
	return read_mask(&member->stamps, &member->stamps.intact);
}

unsigned stamps_destroyed(struct member *member)
{
	return read_mask(&member->stamps, &member->stamps.destroyed);
}

void stamps_pardon(struct member *member)
{
	lock_take(&member->stamps.lock);
	member->stamps.destroyed = member->stamps.recent = 0;
	lock_drop(&member->stamps.lock);
}
