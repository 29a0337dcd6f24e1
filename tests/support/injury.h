/* SPDX-License-Identifier: BSD-3-Clause */
/* Where to injure a fixture's volume, how to repair it, and how to tell that it is whole again. */
#ifndef SUPPORT_INJURY_H
#define SUPPORT_INJURY_H

#include "inject.h"
#include "model.h"

/* This much of a volume starts out random. It lies within the model's first window. */
#define FILLED_BYTES (512 * KIB)
#define TEST_CHUNK_BYTES (16 * KIB)
#define WAIT_MS 120000

#define STRIPED(name, count)                                                                       \
	{ .level = PMRAID_LEVEL_##name,                                                            \
	  .members = (count),                                                                      \
	  .chunk_bytes = TEST_CHUNK_BYTES,                                                         \
	  .quick = PMRAID_LEVEL_##name == PMRAID_LEVEL_5 }
#define UNSTRIPED(name, count)                                                                     \
	{ .level = PMRAID_LEVEL_##name,                                                            \
	  .members = (count),                                                                      \
	  .quick = PMRAID_LEVEL_##name == PMRAID_LEVEL_1 }
#define PAGED(name, count, page)                                                                   \
	{ .level = PMRAID_LEVEL_##name,                                                            \
	  .members = (count),                                                                      \
	  .chunk_bytes = TEST_CHUNK_BYTES,                                                         \
	  .page_bytes = (page),                                                                    \
	  .quick = PMRAID_LEVEL_##name == PMRAID_LEVEL_5 }
/* Page strips, with widths that do not divide the page. */
#define STRIP_SHAPE PAGED(5, 4, 4 * KIB)
#define STRIP_SHAPES STRIP_SHAPE, PAGED(6, 5, KIB)
#define REDUNDANT_SHAPES                                                                           \
	UNSTRIPED(1, 2), STRIPED(4, 3), STRIPED(5, 4), STRIPED(6, 5), STRIPED(10, 4)
#define PLAIN_SHAPES STRIPED(0, 2), UNSTRIPED(LINEAR, 2)

/* The same with checksums. A page of 0 is md's layout. */
#define CHECKED(name, count, page)                                                                 \
	{ .level = PMRAID_LEVEL_##name,                                                            \
	  .members = (count),                                                                      \
	  .chunk_bytes = PMRAID_LEVEL_##name == PMRAID_LEVEL_1 ? 0 : TEST_CHUNK_BYTES,             \
	  .page_bytes = (page),                                                                    \
	  .checksums = true,                                                                       \
	  .quick =                                                                                 \
		  PMRAID_LEVEL_##name == PMRAID_LEVEL_1 || PMRAID_LEVEL_##name == PMRAID_LEVEL_5 }
/* One of each write path. The fragments of the last straddle blocks. */
#define CHECKED_SHAPES CHECKED(1, 2, 0), CHECKED(6, 5, 0), CHECKED(5, 4, 4 * KIB)

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define for_each_bit(slot, mask)                                                                   \
	for (unsigned slot = 0; (slot) < PMRAID_MAX_MEMBERS; (slot)++)                             \
		if ((mask) & SLOT(slot))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Where a byte of the first zone lives. */
struct place {
	unsigned slot;	 /* that a read would use */
	uint64_t guards; /* mask of the slots with its other copies, or with its row's parity */
	uint64_t at;	 /* in each of their files; with page strips, where its block starts */
};

/* The runs of the volume that one block of a member holds, in order. */
struct block_runs {
	unsigned count;
	struct block_run {
		uint64_t offset, len;
		size_t into; /* the block */
	} runs[PAGE_BYTES / 64];
};

#define EVENT_TYPES (PMRAID_EVENT_SLOT_DETACHED + 1)

/* The events taken so far, by type. */
struct tally {
	unsigned count[EVENT_TYPES];
	struct pmraid_event last[EVENT_TYPES];
};

/*
 * Creates and fills the volume, with the library's SIGBUS handler in place. Page strips get rubbish
 * in their padding.
 */
void start_volume(struct fixture *fix, uint64_t flags);
struct place place_of(struct fixture *fix, uint64_t offset);
/* Of the block that holds this byte of the first zone. */
struct block_runs runs_of_block(struct fixture *fix, uint64_t offset);
unsigned first_slot(uint64_t mask);
void poison_slots(struct fixture *fix, uint64_t mask, uint64_t at);

/* A path in the scratch directory that has not been used. */
struct path new_path(struct fixture *fix);
/* Starts filling a new file for a slot. The fixture names it from now on. Return: the old path. */
struct path start_replacing(struct fixture *fix, unsigned slot);
/* start_replacing() that also waits for the rebuild, and deletes the old file. */
void replace_member(struct fixture *fix, unsigned slot);
/* With PMRAID_OPEN_NO_THREAD: works until a third of the rebuild or scrub is done. */
void work_partway(struct fixture *fix);
struct pmraid_progress progress_of(struct pmraid *vol);
struct pmraid_progress run_scrub(struct fixture *fix, unsigned flags);
/* Takes all waiting events. The result lasts until the next call. */
const struct tally *take_events(struct pmraid *vol);

/* Exactly the slots in @mask are failed, and the others active. */
void assert_failed_slots(struct fixture *fix, uint64_t mask);
/*
 * Asserts that the volume is healthy, has lost nothing, scrubs clean, and reads right without any
 * one member. Leaves it closed.
 */
void assert_whole(struct fixture *fix);

#endif
