/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An entry of a member's checksum table. See doc/format.md.
 *
 * Its low half is the checksum of a sector's bytes and place. Its high half checks the low half, so
 * that damage to the table can be told from damage to the data. No entry is all zeros.
 */
#ifndef FORMAT_SUM_H
#define FORMAT_SUM_H

#include "base/bits.h"

#define SUM_BYTES sizeof(uint64_t)
#define NO_SUM 0

/* `group` counts through the volume. `index` is that of a parity row's chunk, and 0 on a mirror. */
static inline uint64_t sum_place(unsigned group, unsigned index, uint64_t sector)
{
	return (uint64_t)group << 56 | (uint64_t)index << 48 | sector;
}

static inline uint64_t sum_seal(uint32_t checksum)
{
	return (uint64_t)golden_hash(checksum + UINT64_C(1), 32) << 32 | checksum;
}

/* `hash` is the XXH3 of the sector's bytes, with the volume's seed. */
static inline uint64_t sum_encode(uint64_t hash, uint64_t place)
{
	return sum_seal(golden_hash(hash ^ place, 32));
}

/* Whether an entry is one that was once written, for some bytes in some place. */
static inline bool sum_is_intact(uint64_t sum)
{
	return sum == sum_seal((uint32_t)sum);
}

/* Whether an entry is `wanted`, or is damaged in only one half. Each half has 32 bits of proof. */
static inline bool sum_matches(uint64_t sum, uint64_t wanted)
{
	return sum == wanted ||
	       (!sum_is_intact(sum) && (!(uint32_t)(sum ^ wanted) || !((sum ^ wanted) >> 32)));
}

#endif
