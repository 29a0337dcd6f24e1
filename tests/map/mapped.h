/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps of a fixture, and what the files of a mirror's copies hold. */
#ifndef MAP_MAPPED_H
#define MAP_MAPPED_H

#include "injury.h"

#define HUGE_BYTES (2 * MIB)
#define CACHE_LINE UINT64_C(64)
/* In each member's file. */
#define DATA_AT (8 * MIB)
/* What most tests map, from offset 0. On level 10 both groups have a part of it. */
#define MAPPED_BYTES (4 * MIB)

#define HUGE_LEVEL_10 { .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = HUGE_BYTES }
#define THREE_WAY { .level = PMRAID_LEVEL_1, .members = 3 }
#define MIRROR_SHAPES UNSTRIPED(1, 2), THREE_WAY, HUGE_LEVEL_10

/* A map, with what was asked for. */
struct view {
	uint8_t *addr;
	size_t len;
	uint64_t offset;
};

/* How stores are made durable. */
enum way {
	BY_PERSIST,
	BY_DRAIN,
	BY_COPY,
	WAYS
};

struct view view_map(struct fixture *fix, size_t len, uint64_t offset, unsigned flags);
/* start_volume(), and a writable map of MAPPED_BYTES. */
struct view start_mapped(struct fixture *fix, uint64_t flags);
void view_unmap(struct fixture *fix, struct view view);
/* The address of the byte at @offset in the volume. */
uint8_t *view_at(struct view view, uint64_t offset) __attribute__((returns_nonnull));
/* All of the map shows the model. */
void view_check(struct fixture *fix, struct view view);

/* Puts new bytes, each unlike the last, in the model alone. */
void model_renew(struct fixture *fix, size_t len, uint64_t offset);
/* Stores such bytes through the map, and persists nothing. */
void view_store(struct fixture *fix, struct view view, size_t len, uint64_t offset);
/* Stores them, and makes them durable. */
void view_change(struct fixture *fix, struct view view, size_t len, uint64_t offset, enum way way);
/* An unpersisted word in each 64 KiB of the map, and at both its ends. */
void view_scatter(struct fixture *fix, struct view view);

/* Of a mirror: the slots with a copy of a byte, and where it is in their files. */
uint64_t copies_of(const struct fixture *fix, uint64_t offset);
uint64_t copy_at(const struct fixture *fix, uint64_t offset);
/* The slots whose files differ from the model in a range. The volume may be closed. */
uint64_t slots_behind(const struct fixture *fix, size_t len, uint64_t offset);
/* The slots that are the primary for some range, and all the others. */
uint64_t primaries(struct fixture *fix);
uint64_t secondaries(struct fixture *fix);

/* Waits for the resync. No record may be left, and each copy must hold all of the model. */
void assert_resynced(struct fixture *fix);
/* No call can persist the map's stores, and its loads and stores give SIGBUS. */
void assert_revoked(struct fixture *fix, struct view view);

#endif
