/* SPDX-License-Identifier: BSD-3-Clause */
/* The checksum tables of a fixture's members, worked out from doc/format.md and not by the library.
 */
#ifndef SUPPORT_SUMS_H
#define SUPPORT_SUMS_H

#include "fixture.h"
#include "striping.h"

#define TABLE_AT (6752 * KIB)
#define SUM_BYTES sizeof(uint64_t)
#define MOST_SECTOR_BYTES (4 * KIB)

/* One slot's table. It stays true while the volume is closed, and if the member is replaced. */
struct table {
	const char *path;
	uint64_t data_offset, data_bytes, seed;
	unsigned group, position;
	struct striping striping; /* all zeros on a mirror; in md's layout, with 4 KiB fragments */
};

/* What one sum covers. */
struct sector {
	uint64_t at; /* from the start of the member's data */
	size_t len;
	uint64_t number;
};

struct table table_of(struct fixture *fix, unsigned slot);
struct sector table_sector(const struct table *table, uint64_t at);

/* Asserts that the member has the right sums for @len bytes of its data, from @at. */
void table_check(const struct table *table, uint64_t len, uint64_t at);
/* Gives that range the sums of whatever it holds. No I/O may be running. */
void table_rewrite(const struct table *table, uint64_t len, uint64_t at);

#endif
