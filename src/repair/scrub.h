/* SPDX-License-Identifier: BSD-3-Clause */
/* Scrub: reading every member, and checking that they agree. Every call needs the repair lock. */
#ifndef REPAIR_SCRUB_H
#define REPAIR_SCRUB_H

#include "repair/repair.h"

/* `trusted` is a mask of slots, as for pmraid_scrub_start(). */
int scrub_start(struct repair *repair, bool repairs, uint64_t trusted);
void scrub_cancel(struct repair *repair);

/*
 * Ends a scrub whose trusted member has failed or has a successor. It must precede each slice of a
 * rebuild, after which the slot may hold bytes that nobody vouched for.
 */
void scrub_review_trust(struct repair *repair);

/* Return: the bytes of each member that it checked, at most `budget`. */
uint64_t scrub_slice(struct repair *repair, uint64_t budget);

#endif
