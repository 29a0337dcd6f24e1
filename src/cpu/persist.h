/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The persistence seam: every store to media, flush and fence is one of the operations here, or
 * persist_store() in persist_cpu.h, through which the vector kernels store.
 *
 * In the library they are bare instructions. With PMRAID_RECORD they also, or instead, call a
 * recorder that the test program supplies.
 */
#ifndef CPU_PERSIST_H
#define CPU_PERSIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each place that fences, so that a test can take one away and see a promise break. */
#define FENCE_SITES(X)                                                                             \
	X(CLAIMED)                                                                                 \
	X(ZERO_SUPERBLOCKS)                                                                        \
	X(ZERO_MEMBER)                                                                             \
	X(ZERO_SUMS)                                                                               \
	X(CREATED)                                                                                 \
	X(EPOCH_FOUND)                                                                             \
	X(TORN_SPOILT)                                                                             \
	X(EPOCH_PROPOSED)                                                                          \
	X(EPOCH_COMMITTED)                                                                         \
	X(HEARTBEAT)                                                                               \
	X(PLAIN_DATA)                                                                              \
	X(MIRROR_INTENT)                                                                           \
	X(MIRROR_DATA)                                                                             \
	X(PARITY_RECORD)                                                                           \
	X(PARITY_REDO)                                                                             \
	X(PARITY_WITHDRAW)                                                                         \
	X(PARITY_DATA)                                                                             \
	X(STRIP_REDO)                                                                              \
	X(STRIP_FRESH)                                                                             \
	X(STRIP_DATA)                                                                              \
	X(CHECKED_INTENT)                                                                          \
	X(CHECKED_COPIES)                                                                          \
	X(CHECKED_RECORD)                                                                          \
	X(CHECKED_STEP)                                                                            \
	X(SECTOR_MENDED)                                                                           \
	X(SUMS_WITHDRAWN)                                                                          \
	X(SECTOR_GIVEN_UP)                                                                         \
	X(JOINER_DATA)                                                                             \
	X(DIRTY_MARK)                                                                              \
	X(BOUNCE)                                                                                  \
	X(REBUILT)                                                                                 \
	X(REPAIR_RECORD)                                                                           \
	X(REPAIR_DATA)                                                                             \
	X(REPAIR_RETIRE)                                                                           \
	X(ATOMIC_RECORD)                                                                           \
	X(ATOMIC_RETIRE)                                                                           \
	X(RECOVERY_REDO)                                                                           \
	X(RECOVERY_REPLAYED)                                                                       \
	X(RECOVERY_LANES)                                                                          \
	X(MAP_PERSIST)                                                                             \
	X(MAP_COPIED)                                                                              \
	X(MAP_CARRIED)                                                                             \
	X(RESYNCED)                                                                                \
	X(RESERVED)                                                                                \
	X(TARGET_STORED)

enum fence_site {
#define FENCE_ENUM(name) FENCE_##name,
	FENCE_SITES(FENCE_ENUM)
#undef FENCE_ENUM
	FENCE_SITE_COUNT
};

#ifdef PMRAID_RECORD
/* Performs the store. A streamed one needs only a fence; a cached one needs a flush first. */
void recorder_store(void *media, const void *src, size_t len, bool streamed);
void recorder_flush(const void *media, size_t len);
void recorder_fence(enum fence_site site);
/* Returns 0 or -errno. */
int recorder_sync(const void *media, size_t len, enum fence_site site);
#endif

/* Stores an aligned word through the cache, so it needs a flush. */
static inline void persist_word(char *media, uint64_t word);

/* Starts writing back the cache lines of a range: CLWB, or the best that the CPU has. */
static inline void persist_flush(const void *media, size_t len);

/* Makes this thread's streamed stores and flushes durable before any later store. */
static inline void persist_fence(enum fence_site site);

/* The fence of a `page` member: msync of the pages that the range touches. Returns 0 or -errno. */
int persist_sync(const void *media, size_t len, enum fence_site site);

#include "cpu/persist_cpu.h"

#endif
