/* SPDX-License-Identifier: BSD-3-Clause */
/* The two words that say how long a member took part in an epoch. See doc/format.md. */
#ifndef FORMAT_HEARTBEAT_H
#define FORMAT_HEARTBEAT_H

#include <stdbool.h>
#include <stdint.h>

#include "format/state.h"

#define HEARTBEAT_BYTES 8
#define HEARTBEAT_CRC_OFFSET 4

/*
 * Counts take turns in the two words. While one word is being stored, the other can still show that
 * the member has been overwritten.
 */
static inline uint64_t heartbeat_offset(uint32_t count)
{
	return HEARTBEAT_OFFSET + (uint64_t)(count & 1) * HEARTBEAT_BYTES;
}

/* `uuid` is the member's, so that no two members have the same word. */
void heartbeat_encode(char word[HEARTBEAT_BYTES], const uint8_t *uuid, uint64_t epoch_id,
		      uint32_t count);

/* The count; 0 if the word is damaged, or is of another epoch or member. */
uint32_t heartbeat_decode(const char word[HEARTBEAT_BYTES], const uint8_t *uuid, uint64_t epoch_id);

/* Whether a count marks an old copy: a crash can leave a member one beat behind, and no more. */
static inline bool heartbeat_lags(uint32_t count, uint32_t highest)
{
	return highest > count && highest - count > 1;
}

#endif
