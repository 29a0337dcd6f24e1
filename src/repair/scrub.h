/* SPDX-License-Identifier: BSD-3-Clause */
/* Scrub: reading every member, and checking that they agree. Every call needs the repair lock. */
#ifndef REPAIR_SCRUB_H
#define REPAIR_SCRUB_H

#include "repair/repair.h"

int scrub_start(struct repair *repair, bool repairs);
void scrub_cancel(struct repair *repair);

/* Return: the bytes of each member that it checked, at most `budget`. */
uint64_t scrub_slice(struct repair *repair, uint64_t budget);

#endif
