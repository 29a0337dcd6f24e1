/* SPDX-License-Identifier: BSD-3-Clause */
/* Databases with a journal or WAL on the volume, and growing the volume under them. */
#ifndef SQLITE_GROWTH_H
#define SQLITE_GROWTH_H

#include "harness.h"

#define SEGMENT (256 * KIB)
/* The least by which a member grows. */
#define STEP (2 * MIB)

/* Offsets in the VFS's header. */
enum {
	VERSION_AT = 16,
	JOURNAL_LENGTH_AT = 32,
	WAL_LENGTH_AT = 40,
	TOP_AT = 56,
	NEXT_TOP_AT = 64,
	MOVED_AT = 72,
};

/* For a volume that nothing holds. The words are little-endian. */
void put_word(struct fixture *fix, uint64_t offset, uint64_t value);
uint64_t get_word(struct fixture *fix, uint64_t offset);

/* Tells the fixture the size of its volume, which then has no model. */
void note_size(struct fixture *fix, uint64_t size);
/* Enlarges each member by @bytes: of a volume that nothing holds, or that a connection does. */
void grow_idle(struct fixture *fix, uint64_t bytes);
void grow_held(struct fixture *fix, uint64_t bytes);

/* Makes the tables `t`, with @rows of one page each, all of version 0, and `ballast`. */
void make_rows(struct fixture *fix, bool wal, unsigned rows);
/* A connection that spills its changes to the volume early, and makes no checkpoint unasked. */
sqlite3 *connect_spilling(const struct fixture *fix);
void update_rows(sqlite3 *db, unsigned version);
void assert_rows(sqlite3 *db, unsigned rows, unsigned version);

/*
 * A writer commits @version, writes a later one without a commit, and is killed. It leaves a hot
 * journal, or a WAL that holds the commit.
 */
void leave_side_file(struct fixture *fix, unsigned version);

#endif
