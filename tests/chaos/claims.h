/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Claims: which worker is reading or writing which bytes. Writes never overlap one another, though
 * they share rows and words. Reads do overlap writes, and such a write stays on record until the
 * read is judged. So each byte that a read returns has at most two right values.
 */
#ifndef CHAOS_CLAIMS_H
#define CHAOS_CLAIMS_H

#include "oracle.h"

#define MOST_PENDING (FLIGHTS * MOST_EXTENTS)

/* Puts those of @extents that are free in the worker's flight. Return: false if none is. */
bool claim_write(struct flight *flight, const struct write_kind *kind, const struct range *extents,
		 unsigned count);
/* Records that the write has returned 0, and puts it in the model. */
void finish_write(struct flight *flight, const struct pmraid_iov *iov);

/* With @chase, moves the range on to a write in flight. Return: false if it cannot be read now. */
bool claim_read(unsigned reader, struct range *range, struct rng *chase);
/* Return: how many extents of writes have overlapped the read. */
unsigned list_pending(unsigned reader, struct pending pending[MOST_PENDING]);
void finish_read(unsigned reader);

/* Keeps the workers, which must be stopped, off this range only. It may be empty. */
void claims_exclude(struct range range);

#endif
