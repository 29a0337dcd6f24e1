/* SPDX-License-Identifier: BSD-3-Clause */
/* What is known to be wrong with an open member. It lives in DRAM only. */
#ifndef MEMBER_DAMAGE_H
#define MEMBER_DAMAGE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/ranges.h"
#include "format/state.h"

/*
 * A group's fault sequence: one word that keeps its I/O on the locked path. The low half counts
 * the reasons for care. The high half changes with each of them, so that a lock-free read can tell
 * that one came and went.
 */
struct fault_seq {
	_Atomic uint64_t word;
};

static inline uint64_t fault_seq_read(const struct fault_seq *fault_seq)
{
	return atomic_load_explicit(&fault_seq->word, memory_order_acquire);
}

static inline bool has_faults(uint64_t sample)
{
	return (uint32_t)sample;
}

/* Adds to the reasons: 1, -1, or 0 just to make readers start again. */
static inline void fault_seq_bump(struct fault_seq *fault_seq, int reasons)
{
	atomic_fetch_add(&fault_seq->word, (UINT64_C(1) << 32) + (uint64_t)(int64_t)reasons);
}

/* A bounce page: see bounce.h. */
struct bounce {
	struct bounce *next;
	size_t size; /* with `bytes` */
	uint64_t offset;
	bool written; /* the page may hold a write that the file lacks */
	char bytes[]; /* a copy of the page, used while it is mapped or unmapped */
};

/* Not from the heap, as the SIGBUS handler calls them for a map. Return: NULL without memory. */
struct bounce *bounce_allocate(size_t page_bytes);
void bounce_free(struct bounce *bounce);

/* A cause of death, for where a store could be neither made nor given up. */
#define OUT_OF_SPACE "ran out of space on its file system"

#define NO_PAGE UINT64_MAX

struct damage {
	atomic_bool dead;	/* the member cannot be relied on, and is to be failed */
	atomic_bool superseded; /* set before `dead`: it was taken over, and is not to be failed */
	atomic_bool listed;	/* `bad` is not empty */
	atomic_bool bouncing;	/* `bounces` is not empty */
	_Atomic uint64_t no_space_at;  /* the last offset that had no space, or NO_PAGE */
	_Atomic uintptr_t at_canary;   /* the last thread to find no space for the last byte */
	pthread_mutex_t bounces_mutex; /* taken before the other mutexes */
	struct bounce *bounces;	       /* in the order of their offsets */
	pthread_mutex_t sync_mutex;
	pthread_mutex_t clear_mutex; /* held while poison is cleared from the metadata */

	pthread_mutex_t mutex;	     /* for the rest */
	const char *cause;	     /* of the member's death */
	struct fault_seq *fault_seq; /* counts one reason while `dead`, `listed` or `bouncing` */
	bool raised;
	unsigned strikes;
	uint64_t first_strike_ns;
	uint64_t repaired_to, last_repair_ns;
	struct ranges bad; /* whole blocks, from the start of the member, not to be read */

	struct error_counts errors;
	uint64_t last_error_end;
	unsigned recent_runs;
	uint64_t first_run_ns; /* of those */
	struct ranges counted; /* the sectors in `errors` that are still to be repaired */
};

/* member_new() and member_close() call these. */
void damage_init(struct damage *damage);
void damage_destroy(struct damage *damage);

/* Makes the damage count in this fault sequence from now on; NULL for none. */
void damage_report_to(struct damage *damage, struct fault_seq *fault_seq);

static inline bool damage_is_fatal(const struct damage *damage)
{
	return atomic_load_explicit(&damage->dead, memory_order_acquire);
}

/* Marks the member as dead. `cause` is a constant that completes "the member ...". */
void damage_kill(struct damage *damage, const char *cause);

void damage_set_bouncing(struct damage *damage, bool bouncing);

/* Counts a fault. Return: whether the member keeps failing. */
bool damage_strike(struct damage *damage);

/* Notes a repaired range. Return: whether it continues the last one, and so is the same fault. */
bool damage_follows_last(struct damage *damage, uint64_t offset, uint64_t len);

/* Whether a member has failed so many checksums that it is one to replace. */
static inline bool is_unreliable(struct error_counts errors)
{
	return errors.runs >= 10 || errors.sectors >= 100;
}

/* What a checksum error calls for. */
struct error_news {
	bool event; /* it starts a run of errors, and the member has not had many such of late */
	bool unreliable; /* the member has just become so */
};

/* Counts a sector that has failed its checksum, unless it was counted and not `repaired` since. */
struct error_news damage_count_error(struct damage *damage, uint64_t offset, uint64_t len,
				     bool repaired);

/* Adds to the other counts. */
void damage_count(struct damage *damage, uint64_t repaired_bytes, uint64_t wrong_bytes);

struct error_counts damage_errors(struct damage *damage);

uint64_t damage_bad_bytes(struct damage *damage);

void damage_add(struct damage *damage, uint64_t offset, uint64_t len);
void damage_remove(struct damage *damage, uint64_t offset, uint64_t len);

/* The first bad block at or after `offset`; UINT64_MAX if there is none. */
uint64_t damage_next(struct damage *damage, uint64_t offset);

/* Whether the member is dead, or has a bad block in the range. */
static inline bool damage_touches(struct damage *damage, uint64_t offset, uint64_t len)
{
	return damage_is_fatal(damage) ||
	       (atomic_load_explicit(&damage->listed, memory_order_acquire) &&
		damage_next(damage, offset) < offset + len);
}

#endif
