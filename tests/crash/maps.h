/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A program that stores through maps, each of one window. Its stores go to the cache, so a crash
 * keeps any subset of those that the library has not flushed and fenced. Unless it says otherwise,
 * each call notes a failure in the world, and returns whether there is still none.
 */
#ifndef CRASH_MAPS_H
#define CRASH_MAPS_H

#include "explore.h"

#define ALL_WINDOWS low_bits(WINDOWS)

/* Whether each group has a mapped member that is not among `lost`. */
bool can_be_mapped(const struct layout_case *layout, uint64_t lost);

/* `windows` is a mask. */
bool map_windows(struct life *life, uint64_t windows);
/* The same with the crashes off, which are then switched on. Either copy may be the primary. */
bool begin_mapped(struct life *life, uint64_t windows);
bool unmap_windows(struct life *life);
char *map_address(const struct life *life, size_t at);

/* Plain stores of random bytes. */
bool map_store(struct life *life, size_t at, size_t len);
bool map_persist(struct life *life, size_t at, size_t len);
/* Flushes each extent, and then drains. */
bool map_flush_and_drain(struct life *life, const struct flight *flight);
bool map_copy(struct life *life, size_t at, size_t len);
/* These two give the library's result, and have no crash point after it. */
int map_try_drain(struct life *life, const struct flight *flight);
int map_try_copy(struct life *life, size_t at, size_t len);
/* Notes that the cache lines of a range are durable. */
void map_note_persisted(struct life *life, size_t at, size_t len);

/* The maps, and reads too, show every store that the program has made. */
bool check_view(struct life *life);
/* The maps of these windows refuse to persist. All are then unmapped. */
bool expect_revocation(struct life *life, uint64_t windows);

bool fail_slot(struct life *life, unsigned slot);
/* Gives a joiner to each slot that has no member. */
bool readd_the_missing(struct life *life);

/* One slice of the resync, or of a rebuild before it. Return: whether there is more. */
bool resync_a_little(struct life *life);
/* The rest of it, after which stores from before it began must stay as they are read. */
bool resync_fully(struct life *life);
/* What a recovered volume goes on with: the resync, by turns under a new map or beside re-adds. */
void resume_after_maps(struct life *life);

#endif
