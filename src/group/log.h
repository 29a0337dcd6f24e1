/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write log: a cell on each member for each row lock. A write puts a record in its cell before
 * it changes the row, so recovery has only those rows to look at. doc/format.md has the bytes.
 */
#ifndef GROUP_LOG_H
#define GROUP_LOG_H

#include "group/group.h"

/* Streams whole lines into a cell, from `at` bytes into the cell. Needs a guard. */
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

/* A mirror's write-intent: the record that says that the copies of a row may differ. */
static inline void log_encode_intent(const struct group *group, uint64_t row,
				     char header[RECORD_HEADER_BYTES])
{
	struct record record = { .kind = RECORD_INTENT,
				 .offset = row_offset(group, row),
				 .len = bit(group->row_shift) };

	record_encode(&group->key, header, &record, NULL);
}

/* Destroys the records in all of a member's cells and lanes, or only those in its lanes. */
void log_retire_all(const struct group *group, struct member *member, struct pending *pending);
void log_retire_lanes(const struct group *group, struct member *member, struct pending *pending);

/*
 * Goes with member_flush(), which on a MEMBER_PARTIAL_FLUSH member misses an earlier writer's
 * bytes. On such a member this call reads the range and writes it again, so that the next fence
 * makes it durable. On any other it does nothing. Nobody else may be writing the range.
 */
void member_rewrite_unflushed(struct member *member, uint64_t offset, size_t len,
			      struct pending *pending);

/* member_rewrite_unflushed() and a fence for the holders' cells, before recovery reads them. */
void log_rewrite_unflushed(const struct group *group);

/* One pass of recovery over a group. */
struct recovery {
	struct group *group;
	const struct member_set *set;
	unsigned cell;	     /* the one being replayed */
	unsigned position;   /* whose redo record is being replayed */
	bool redone;	     /* the cell's redo records are being replayed */
	uint64_t unreadable; /* positions whose log could not be read */
	unsigned records;    /* how many were found */
	/* The block that each cell says was being repaired; `len` is 0 for none. */
	struct span repairs[LOG_CELLS];
	struct pending pending;
	char payload[2][MAX_PAYLOAD_BYTES]; /* the current record's, and a second one's */
};

/*
 * Replays every record in the holders' logs, before any other thread can use the group. Members may
 * die, or turn out to have bad blocks, on the way. The caller sets only `group`.
 */
void log_recover(struct recovery *recovery);

#endif
