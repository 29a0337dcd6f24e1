/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/fingerprint.h"

#include "base/system.h"
#include "format/bytes.h"
#include "format/heartbeat.h"
#include "format/superblock.h"
#include "member/load.h"

/* Superblocks that are destroyed within this time of each other are taken for one overwrite. */
#define BURST_NS (5 * SECOND_NS)

enum finding {
	FOUND_OURS,
	FOUND_ANOTHER, /* valid, but not what this handle left there */
	FOUND_RUBBISH,
	FOUND_UNREADABLE
};

static uint64_t offset_of(enum fingerprint_id id)
{
	return id >= FINGERPRINT_HEARTBEAT_0
		       ? heartbeat_offset(id - FINGERPRINT_HEARTBEAT_0) + HEARTBEAT_CRC_OFFSET
		       : superblock_offset(id) + SUPERBLOCK_CRC_OFFSET;
}

/* The tripwire watches the newest fingerprint, which the fewest old copies of the member share. */
static void arm(struct fingerprints *fingerprints)
{
	uint64_t tripwire = 0;

	if (fingerprints->intact) {
		enum fingerprint_id id =
			fingerprints->intact & bit(fingerprints->newest)
				? fingerprints->newest
				: (enum fingerprint_id)lowest_bit(fingerprints->intact);

		tripwire = offset_of(id) << 32 | fingerprints->values[id];
	}
	if (atomic_load(&fingerprints->tripwire) != tripwire)
		atomic_store(&fingerprints->tripwire, tripwire);
}

void fingerprint_drop(struct member *member, enum fingerprint_id id)
{
	struct fingerprints *fingerprints = &member->fingerprints;

	lock_take(&fingerprints->lock);
	fingerprints->known &= ~(1U << id);
	fingerprints->intact &= ~(1U << id);
	arm(fingerprints);
	lock_drop(&fingerprints->lock);
}

void fingerprint_set(struct member *member, enum fingerprint_id id, uint32_t value)
{
	struct fingerprints *fingerprints = &member->fingerprints;

	/* The lock's atomic exchange also shows this thread's streamed stores to other threads. */
	lock_take(&fingerprints->lock);
	if (!fingerprints->known && member->base)
		atomic_store(&fingerprints->canary, member->bytes - 1);
	fingerprints->values[id] = value;
	fingerprints->newest = id;
	fingerprints->known |= 1U << id;
	fingerprints->intact |= 1U << id;
	arm(fingerprints);
	lock_drop(&fingerprints->lock);
}

void fingerprints_forget(struct member *member)
{
	for (enum fingerprint_id id = 0; id < FINGERPRINT_COUNT; id++)
		fingerprint_drop(member, id);
	fingerprints_clear_destroyed(member);
}

/* Checks only the length and the checksum: anyone may have written these bytes. */
static enum finding find_superblock(struct member *member, unsigned copy, uint32_t fingerprint)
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
	return sum != claimed ? FOUND_RUBBISH : sum == fingerprint ? FOUND_OURS : FOUND_ANOTHER;
}

static enum finding find(struct member *member, enum fingerprint_id id)
{
	uint32_t fingerprint = member->fingerprints.values[id];
	char word[sizeof(fingerprint)];

	if (id < FINGERPRINT_HEARTBEAT_0)
		return find_superblock(member, id, fingerprint);
	if (!member_load(member, offset_of(id), word, sizeof(word)))
		return FOUND_UNREADABLE;
	return get32(word) == fingerprint ? FOUND_OURS : FOUND_ANOTHER;
}

/* Return: whether both superblocks are gone, even if an epoch rewrote the first in between. */
static bool note_destroyed(struct fingerprints *fingerprints, unsigned copies)
{
	uint64_t now = monotonic_ns();

	fingerprints->recent =
		copies | (now - fingerprints->recent_ns < BURST_NS ? fingerprints->recent : 0);
	fingerprints->recent_ns = now;
	fingerprints->destroyed |= copies;
	fingerprints->known &= ~copies;
	return fingerprints->recent == BOTH_SUPERBLOCKS ||
	       !(fingerprints->known & BOTH_SUPERBLOCKS);
}

/* Return: the cause of death if the member has been overwritten; else NULL. */
static const char *compare(struct member *member)
{
	struct fingerprints *fingerprints = &member->fingerprints;
	unsigned found[FOUND_UNREADABLE + 1] = { 0 };
	unsigned id;

	for_each_bit (id, fingerprints->known)
		found[find(member, (enum fingerprint_id)id)] |= 1U << id;
	fingerprints->intact = found[FOUND_OURS];
	/* Poison in a heartbeat word may be cleared to anything. */
	fingerprints->known &= ~BOTH_HEARTBEATS | found[FOUND_OURS];
	if (found[FOUND_RUBBISH] && note_destroyed(fingerprints, found[FOUND_RUBBISH]))
		return "was overwritten: its superblocks are gone";
	if (found[FOUND_ANOTHER] & BOTH_SUPERBLOCKS ||
	    (found[FOUND_ANOTHER] && !(fingerprints->known & BOTH_HEARTBEATS)))
		return "was overwritten by an older copy, another member or a second writer";
	return NULL;
}

static void check_canary(struct member *member)
{
	uint64_t last = member->bytes - 1;
	bool reads = !damage_touches(&member->damage, last, 1) && !member_faults_at(member, last);

	/* The next fault there may be the canary's again, whichever thread had the last. */
	if (reads && !atomic_load(&member->fingerprints.canary))
		atomic_store(&member->damage.at_canary, 0);
	if (!reads && member_has_vanished(member))
		damage_kill(&member->damage, "shrank or went away");
	else if (atomic_load(&member->fingerprints.canary) != (reads ? last : 0))
		atomic_store(&member->fingerprints.canary, reads ? last : 0);
}

void fingerprints_verify(struct member *member)
{
	const char *fate;

	if (damage_is_fatal(&member->damage))
		return;
	if (member->base)
		check_canary(member);
	lock_take(&member->fingerprints.lock);
	fate = compare(member);
	/*
	 * A fingerprint that faults is no longer watched, which is right only for poison. A file
	 * that is being cut loses its head before its canary, and may be long again by now.
	 */
	if (!fate && member->base && member->fingerprints.intact != member->fingerprints.known)
		fate = member_has_vanished(member) ? "shrank or went away" : compare(member);
	/* A killed member's tripwire stays tripped, for the loads that are under way. */
	if (fate) {
		atomic_store(&member->needs_full_copy, true);
		damage_kill(&member->damage, fate);
	} else if (!damage_is_fatal(&member->damage)) {
		arm(&member->fingerprints);
	}
	lock_drop(&member->fingerprints.lock);
}

static unsigned read_mask(struct fingerprints *fingerprints, const unsigned *mask)
{
	unsigned copies;

	lock_take(&fingerprints->lock);
	copies = *mask & BOTH_SUPERBLOCKS;
	lock_drop(&fingerprints->lock);
	return copies;
}

unsigned fingerprints_intact(struct member *member)
{
	return read_mask(&member->fingerprints, &member->fingerprints.intact);
}

unsigned fingerprints_destroyed(struct member *member)
{
	return read_mask(&member->fingerprints, &member->fingerprints.destroyed);
}

void fingerprints_clear_destroyed(struct member *member)
{
	lock_take(&member->fingerprints.lock);
	member->fingerprints.destroyed = member->fingerprints.recent = 0;
	lock_drop(&member->fingerprints.lock);
}
