/* SPDX-License-Identifier: BSD-3-Clause */
/* Silent corruption of a fixture that has checksums. No I/O may be running where it strikes. */
#ifndef SUPPORT_CORRUPT_H
#define SUPPORT_CORRUPT_H

#include "injury.h"
#include "sums.h"

/*
 * Every level, and page strips whose fragments tile a block, straddle blocks, are longer than one,
 * and are tiny.
 */
#define ALL_CHECKED_SHAPES                                                                         \
	CHECKED_SHAPES, CHECKED(1, 3, 0), CHECKED(10, 4, 0), CHECKED(4, 3, 0),                     \
		{ PMRAID_LEVEL_5, 4, TEST_CHUNK_BYTES, .checksums = true },                        \
		{ PMRAID_LEVEL_5, 5, TEST_CHUNK_BYTES, 4 * KIB, .checksums = true },               \
		CHECKED(4, 4, 16 * KIB), CHECKED(6, 5, 512)

/* The sector that holds a byte of the first zone. */
struct site {
	uint64_t offset, len; /* its bytes in the volume */
	struct sector sector;
	unsigned slot;	 /* that a read would use */
	uint64_t guards; /* mask of the slots with its other copies, or with its row's parity */
	uint64_t group;	 /* mask of those, and of the slots with the row's other data */
};

struct site site_of(struct fixture *fix, uint64_t offset);
/* A site in the first half of FILLED_BYTES. */
struct site random_site(struct fixture *fix);

enum corruption {
	FLIPPED_BIT,
	ZEROED,
	MISPLACED,
	MISPLACED_WITH_SUM,
	FOREIGN_WITH_SUM, /* from the same place on a member that holds other bytes, if any does */
	FLIPPED_SUM,
	ZEROED_SUM,
	/* These write the site, so they are for its slot or a guard, and need a writing handle. */
	LOST_DATA_WRITE,
	LOST_SUM_WRITE,
	CORRUPTIONS
};

/* Any of the kinds that are listed before @end. */
enum corruption corruption_before(struct fixture *fix, enum corruption end);

/* A sector and its sum, as a member has them. */
struct sector_copy {
	struct table table;
	struct sector sector;
	uint64_t sum;
	uint8_t bytes[MOST_SECTOR_BYTES];
};

struct sector_copy copy_sector(struct fixture *fix, unsigned slot, struct sector sector);
void assert_sector_is(const struct sector_copy *copy);

/* Return: the sector as it should be. */
struct sector_copy corrupt(struct fixture *fix, unsigned slot, const struct site *site,
			   enum corruption kind);
/* Flips the same bit of a sector on each of these slots. */
void flip_bit(struct fixture *fix, uint64_t slots, struct sector sector, size_t byte);
/* Fills the tables of these slots with one byte. */
void fill_tables(struct fixture *fix, uint64_t slots, uint8_t byte);

/* Each of these slots has counted so many errors, and the others none. */
void assert_errors(struct fixture *fix, uint64_t slots, uint64_t count);
/* Every 64 bytes of the range match the model or give -EIO. Return: how many bytes give -EIO. */
uint64_t count_unreadable(struct fixture *fix, uint64_t len, uint64_t offset);
/* count_unreadable() of FILLED_BYTES, also without each member that can be spared. Ends closed. */
void assert_never_wrong(struct fixture *fix);

#endif
