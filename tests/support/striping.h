/* SPDX-License-Identifier: BSD-3-Clause */
/* Where page strips put each byte, worked out from doc/format.md and not by the library. */
#ifndef SUPPORT_STRIPING_H
#define SUPPORT_STRIPING_H

#include <libpmraid.h>
#include <stdbool.h>

#include "rng.h"

/* One zone. A row's chunks are numbered: the data in order, then P, then Q. */
struct striping {
	unsigned members, data_members;
	bool rotates;
	uint64_t chunk_bytes, page_bytes, fragment_bytes;
	uint64_t pages_per_row, row_bytes;
};

/* Where a byte of the zone lives. */
struct striped_byte {
	uint64_t row;
	unsigned chunk, slot;
	uint64_t at;  /* from the start of the member's data */
	uint64_t run; /* the bytes from it to the end of its fragment, without the padding */
};

struct striping striping_of(enum pmraid_level level, unsigned members, uint64_t chunk_bytes,
			    uint64_t page_bytes);
unsigned striping_slot(const struct striping *striping, uint64_t row, unsigned chunk);
struct striped_byte striping_find(const struct striping *striping, uint64_t offset);
/* Return: the offset in the zone of what a data chunk holds @at; -1 if that is padding. */
int64_t striping_offset(const struct striping *striping, unsigned chunk, uint64_t at);

/* Computes P and Q in @bytes, which holds a row's chunks in the order of their numbers. */
void striping_set_parity(const struct striping *striping, uint8_t *bytes);
/* Puts random bytes in all the padding of such a row, and makes its parity agree. */
void striping_spoil_padding(const struct striping *striping, uint8_t *bytes, struct rng *rng);

#endif
