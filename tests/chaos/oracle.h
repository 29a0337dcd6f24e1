/* SPDX-License-Identifier: BSD-3-Clause */
/* Judging what the volume gives, by the promises of doc/guarantees.md. */
#ifndef CHAOS_ORACLE_H
#define CHAOS_ORACLE_H

#include "shared.h"

/* An extent of a write in flight, whose words may be old or new. */
struct pending {
	struct range extent;
	uint32_t serial;
};

/* The bytes that a write puts in a range. Each word tells its place and the write; 0 is zeros. */
void payload_make(void *buf, struct range range, uint32_t serial);

/* Reports a fault unless each word is the model's, or that of one of @writes. */
void oracle_judge(const char *who, const uint8_t *bytes, struct range range,
		  const struct pending *writes, unsigned count);

/* oracle_judge() of a range that no worker is writing. */
void oracle_judge_quiet(const char *who, const uint8_t *bytes, struct range range);

/* Reads a range that nobody is writing, and compares it with the model. */
void oracle_check(const char *who, struct range range);
void oracle_check_all(const char *who);
void oracle_check_hot_spots(const char *who);

/* Judges what became of the writes that a kill cut short. What was read goes in the model. */
void oracle_resolve_flights(void);
/* Likewise for the stores that were never persisted, once the resync has ended. */
void oracle_resolve_loose_stores(bool must_be_new);

#endif
