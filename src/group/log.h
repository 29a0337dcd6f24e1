/* SPDX-License-Identifier: BSD-3-Clause */
/* The write log: one cell on each member for each row lock. */
#ifndef GROUP_LOG_H
#define GROUP_LOG_H

#include "group/group.h"

/* Streams whole lines into a cell, from `at` bytes into it. Unguarded. */
static inline void log_stream(const struct group *group, struct member *member, unsigned cell,
			      size_t at, const char *src, size_t len, struct pending *pending)
{
	uint64_t offset = cell_offset(group, cell) + at;

	group->key.kernel->stream(member->base + offset, src, len, member->flush);
	pending_add(pending, member, offset, len);
}

static inline void log_header(const struct group *group, struct member *member, unsigned cell,
			      const char *header, struct pending *pending)
{
	log_stream(group, member, cell, 0, header, RECORD_HEADER_BYTES, pending);
}

/* The record that says that a row of a mirror is being written. */
static inline void log_encode_intent(const struct group *group, uint64_t row,
				     char header[RECORD_HEADER_BYTES])
{
	struct record record = { .kind = RECORD_INTENT,
				 .offset = row_offset(group, row),
				 .len = bit(group->row_shift) };

	record_encode(&group->key, header, &record, NULL);
}

/* Destroys every record in a member's cells and lanes. */
void log_retire_all(const struct group *group, struct member *member, struct pending *pending);

void log_retire_lanes(const struct group *group, struct member *member, struct pending *pending);

/* One pass of recovery over a group. */
struct recovery {
	struct group *group;
	const struct member_set *set;
	unsigned cell;
	unsigned position;   /* whose redo record is being replayed */
	bool redone;	     /* the cell's redo records are being replayed */
	uint64_t unreadable; /* positions whose log could not be read */
	unsigned records;
	/* The block that each cell says was being repaired; `len` is 0 for none. */
	struct span repairs[LOG_CELLS];
	struct pending pending;
	char payload[2][MAX_PAYLOAD_BYTES]; /* [0] is that of the record being mended */
};

/* Whether a position's copy of the current cell holds a whole record that fits the group. */
bool log_read(struct recovery *recovery, unsigned position, struct record *record, char *payload);

/* What a mend does to one block, or part of one. It runs guarded, and again after a fault. */
struct replaying {
	struct recovery *recovery;
	const struct record *record;
	struct span span;
	uint64_t usable;
};

void log_replay_blocks(struct recovery *recovery, const struct record *record,
		       void (*replay)(void *));

/* For a mend: has the next fence make the span durable as it is, or with new bytes. */
void replay_keep(const struct replaying *replaying, unsigned position);
void replay_store(const struct replaying *replaying, unsigned position, const char *src);

/*
 * Mends every row that the logs name, before any other thread can use the group. Members may die,
 * or turn out to have bad blocks, on the way. Needs only `group` set.
 */
void log_recover(struct recovery *recovery);

#endif
