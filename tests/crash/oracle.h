/* SPDX-License-Identifier: BSD-3-Clause */
/* What a volume may hold after a crash, in the few windows of it that a case uses. */
#ifndef CRASH_ORACLE_H
#define CRASH_ORACLE_H

#include <libpmraid.h>
#include <stdbool.h>

#define WINDOWS 3
#define MAX_EXTENTS 136 /* more than a lane holds */

struct windows {
	uint64_t offset[WINDOWS];
	size_t len[WINDOWS];
	size_t total;
	size_t page_bytes; /* of page strips, where each window starts at a page; else 0 */
};

/* A write in flight. Its places are indexes into the windows, laid end to end. */
struct flight {
	unsigned flags; /* PMRAID_WRITE_* */
	unsigned count;
	struct {
		size_t at, len;
	} extents[MAX_EXTENTS];
};

struct oracle {
	const struct windows *windows;
	uint8_t *old, *new; /* the same while nothing is in flight */
	struct flight flight;
	/*
	 * A word that was stored through a map, and not persisted, may also be what it is in one of
	 * these: the windows as they were before each such store. The resync settles the first few.
	 */
	uint8_t *pasts;
	unsigned past_count, stale_count;
	/* A copy into a map that was cut short. At its ragged ends, each byte has its own fate. */
	size_t copy_at, copy_len;
};

uint64_t window_offset(const struct windows *windows, size_t at);
int windows_read(const struct windows *windows, struct pmraid *vol, uint8_t *out);

/* With NULL for `from`, it starts as zeros. */
void oracle_init(struct oracle *oracle, const struct windows *windows, const struct oracle *from);
void oracle_free(struct oracle *oracle);

/* From now on these bytes, which may be `new`, are the only right ones, but for the pasts. */
void oracle_resolve(struct oracle *oracle, const uint8_t *bytes);

/* The bytes in flight go through a map: they are there, but a word may still turn out as it was. */
void oracle_loosen(struct oracle *oracle);
/* From now on a range has no pasts. */
void oracle_tighten(struct oracle *oracle, size_t at, size_t len);
/* Forgets the stale pasts. */
void oracle_settle(struct oracle *oracle);

/* Return: NULL if the bytes keep the promises; else which is broken, and where. */
const char *oracle_judge(const struct oracle *oracle, const uint8_t *found, size_t *at);

#endif
