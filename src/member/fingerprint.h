/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Noticing that other hands have overwritten an open member, or cut it short.
 *
 * A fingerprint is the checksum of a piece of metadata, as this handle last read or wrote it. A
 * member whose fingerprints have changed is no longer the one that was opened.
 */
#ifndef MEMBER_FINGERPRINT_H
#define MEMBER_FINGERPRINT_H

#include <stdint.h>

#include "base/lock.h"

struct member;

enum fingerprint_id {
	FINGERPRINT_SUPERBLOCK_0,
	FINGERPRINT_SUPERBLOCK_1,
	FINGERPRINT_HEARTBEAT_0,
	FINGERPRINT_HEARTBEAT_1,
	FINGERPRINT_COUNT
};

#define BOTH_SUPERBLOCKS 3U
#define BOTH_HEARTBEATS 12U

/* All zeros is a member with no fingerprints. The masks are of enum fingerprint_id. */
struct fingerprints {
	/* For member/tripwire.h: a fingerprint's offset in the high half and its value below; or 0.
	 */
	_Atomic uint64_t tripwire;
	/* The offset of a byte that faults once the file is cut short; or 0. */
	_Atomic uint64_t canary;

	struct lock lock; /* for the rest; taken last of all but for the member's damage */
	uint32_t values[FINGERPRINT_COUNT];
	enum fingerprint_id newest;
	unsigned known;	    /* those that have a value */
	unsigned intact;    /* ...which was there when it was last looked for */
	unsigned destroyed; /* by other hands, whether or not it has been written since */
	unsigned recent;    /* ...in one spell of damage, which was last seen at `recent_ns` */
	uint64_t recent_ns;
};

/* Before a fingerprint's bytes are stored, and for as long as they are not valid. */
void fingerprint_drop(struct member *member, enum fingerprint_id id);
void fingerprint_set(struct member *member, enum fingerprint_id id, uint32_t value);

/* For a member that is about to be made blank. */
void fingerprints_forget(struct member *member);

/*
 * Compares the member with its fingerprints, and kills it if it is no longer itself. One superblock
 * or one heartbeat word that is destroyed, and any that cannot be read, are no proof of that.
 * Allocates nothing.
 */
void fingerprints_verify(struct member *member);

/* Masks of the superblock copies: those that were good when last verified or written... */
unsigned fingerprints_intact(struct member *member);
/* ...and those that were destroyed under this handle, until fingerprints_clear_destroyed(). */
unsigned fingerprints_destroyed(struct member *member);
void fingerprints_clear_destroyed(struct member *member);

#endif
