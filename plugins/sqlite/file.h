/* SPDX-License-Identifier: BSD-3-Clause */
/* What SQLite takes for a file: one connection's database, journal or WAL. */
#ifndef SQLITE_FILE_H
#define SQLITE_FILE_H

#include "waiting.h"

struct file {
	sqlite3_file base;
	struct shared_volume *shared; /* NULL while the database is `waiting` */
	enum file_kind kind;
	/* The rest is used only by a database. */
	const char *name;
	bool writable;
	struct waiting *waiting;
	bool header_withheld; /* SQLite got zeros for the header, and has yet to read it again */
	sqlite3 *const *db;   /* the connection that is using it; NULL early in the open */
	struct lock_owner owner;
	LIST_ENTRY(file) link;
};

/* Takes xOpen's arguments. */
int file_open_database(struct file *file, const char *name, int flags, int *out_flags);

/* Gives a database its `shared`, if it is still waiting for that. Return: an SQLite code. */
int file_take_volume(struct file *file);

/*
 * The page size that a database, of any VFS, should start with. 0 unless it may be empty, and is on
 * page strips whose pages SQLite's usual 4 KiB would not fill.
 */
uint64_t file_wanted_page_bytes(sqlite3_file *base);

/* The open database whose journal or WAL has this name, and which of them; else NULL. */
struct file *file_owner(const char *name, enum file_kind *kind);

void file_open_side(struct file *file, const struct file *database, enum file_kind kind);

#endif
