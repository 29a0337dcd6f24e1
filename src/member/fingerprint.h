/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Noticing that another program has overwritten an open member, or cut it short.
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
	/* For tripwire.h: a fingerprint's offset in the high half, its value in the low; or 0. */
	_Atomic uint64_t tripwire;
	/* The offset of a byte that faults once the file is cut short; or 0. */
	_Atomic uint64_t canary;

	struct lock lock; /* for the rest; only the damage's locks are taken after it */
	uint32_t values[FINGERPRINT_COUNT];
	enum fingerprint_id newest;
	unsigned known;	    /* the fingerprints that have a value */
	unsigned intact;    /* the known ones that were on the member when last looked for */
	unsigned destroyed; /* those that another program destroyed, even if rewritten since */
	unsigned recent;    /* those destroyed in one burst, which was last seen at `recent_ns` */
	uint64_t recent_ns;
};

/* A fingerprint is dropped before its piece of metadata is stored to, and set again afterwards. */
void fingerprint_drop(struct member *member, enum fingerprint_id id);
void fingerprint_set(struct member *member, enum fingerprint_id id, uint32_t value);

/* Drops every fingerprint, for a member that is about to be wiped. */
void fingerprints_forget(struct member *member);

/*
 * Compares the member with its fingerprints, and kills it if it has been overwritten or cut short.
 * One destroyed superblock or heartbeat word is no proof of that, nor is any that cannot be read.
 * Allocates nothing.
 */
void fingerprints_verify(struct member *member);

/* A mask of the superblock copies that were good when last verified or written. */
unsigned fingerprints_intact(struct member *member);
/* A mask of the superblock copies that were destroyed since fingerprints_clear_destroyed(). */
unsigned fingerprints_destroyed(struct member *member);
void fingerprints_clear_destroyed(struct member *member);

#endif
