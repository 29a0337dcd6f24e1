/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making a backup catch up with the writers: when to slow them, by how much, and when to try the
 * last pass.
 */
#ifndef BACKUP_PACE_H
#define BACKUP_PACE_H

#include "volume/changes.h"

struct pace {
	struct changes *changes;
	unsigned shift; /* of a region */

	uint64_t copied_bytes;
	unsigned passes; /* that have ended */
	uint64_t pass_began_ns;
	uint64_t pass_began_bytes, pass_copied_bytes;
	uint64_t ns_per_region; /* that the last pass took */

	unsigned setbacks; /* passes that gained too little; with any, the writers are slowed */
	uint64_t slowed_since_ns;

	uint64_t last_pass_bytes; /* with no more than this left, the last pass is tried */
	unsigned busy_tries;	  /* for which a call, or the pass itself, took too long */
	uint64_t next_try_ns;
};

void pace_init(struct pace *pace, struct changes *changes, uint64_t size);

/* After each step. It lets slowed writers note half as much as was copied. */
void pace_copied(struct pace *pace, uint64_t bytes);

/* The calls that return int give -EBUSY once there is no hope of an end. */

int pace_end_pass(struct pace *pace, uint64_t left_bytes);

bool pace_may_try(const struct pace *pace, uint64_t left_bytes);
uint64_t pace_patience_ns(const struct pace *pace);

/* Why a try was not the last pass. */
enum miss {
	MISS_BUSY,
	MISS_TOO_MUCH,
	MISS_TOO_SLOW
};

int pace_missed(struct pace *pace, enum miss miss, uint64_t held_ns);

#endif
