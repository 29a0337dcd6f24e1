/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The members of a fixture with checksums, mapped beside the library. What their first rows should
 * hold is worked out from the model and doc/format.md, and not by the library.
 */
#ifndef CHAOS_RAW_MEMBERS_H
#define CHAOS_RAW_MEMBERS_H

#include "fixture.h"
#include "striping.h"

#define JUDGED_BYTES (256 * KIB) /* of each member's data: whole rows */
#define SECTOR_BYTES (4 * KIB)	 /* at most. No fragment here is longer. */

struct raw_members {
	struct fixture *fix;
	struct striping striping; /* of a parity level, also in md's layout */
	uint64_t volume_bytes;	  /* that JUDGED_BYTES of each member hold */
	uint64_t chunk_bytes, sector_bytes, sectors_per_chunk;
	uint64_t sectors; /* in JUDGED_BYTES */
	struct raw_member {
		uint8_t *base, *data;
		uint64_t *sums;
	} members[PMRAID_MAX_MEMBERS];
};

/* Where a sector lies in a member's data. */
struct raw_sector {
	uint64_t at, len;
};

void raw_map(struct raw_members *raw, struct fixture *fix);
void raw_unmap(struct raw_members *raw);

struct raw_sector raw_sector(const struct raw_members *raw, uint64_t number);

/* Asserts that the data, the parity and the checksums are right in JUDGED_BYTES of every member. */
void raw_judge(const struct raw_members *raw);

#endif
