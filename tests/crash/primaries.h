/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a mirror's map records promise. The members' bytes are read without the library. Each check
 * notes a failure in the world.
 */
#ifndef CRASH_PRIMARIES_H
#define CRASH_PRIMARIES_H

#include "explore.h"

/* The slot that is the primary for a byte of the windows; PMRAID_NO_SLOT without a record. */
unsigned primary_slot(const struct life *life, size_t at);

/*
 * What was read from the windows is the primary's where a record stands, and every copy's
 * elsewhere. With `stable`, the oracle then forgets its pasts in those other places.
 */
void check_primaries(struct life *life, const uint8_t *found, bool stable);

/* Whether an older library would refuse each holder, or none. */
void check_feature_bit(struct life *life, bool set);

void check_no_records(struct life *life);

#endif
