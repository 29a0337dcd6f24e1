/* SPDX-License-Identifier: BSD-3-Clause */
/* From the names that a caller gives to open members and their superblocks. */
#ifndef ASSEMBLE_SCAN_H
#define ASSEMBLE_SCAN_H

#include "base/error.h"
#include "format/superblock.h"
#include "member/member.h"

/* Leaves room for spares, old copies and replaced members beside the largest volume. */
#define MAX_CANDIDATES 256
/* Low enough to find a member that has shrunk, and say so. */
#define LEAST_SEARCHED_BYTES (2 * SUPERBLOCK_BYTES)

struct candidate {
	struct member *member;	       /* NULL once the volume has taken it */
	struct superblock *superblock; /* NULL if it has none that is valid */
	int problem;		       /* then why not */
	bool named;		       /* by the caller, as opposed to found */
	bool loser;		       /* it diverged from the winner */
	struct member_identity identity;
};

struct scan {
	const struct kernel *kernel;
	enum member_access access;
	uint64_t timeout_ms;
	size_t count;
	size_t repeats; /* how often a candidate was met again */
	struct candidate at[MAX_CANDIDATES];
	/* Why the first name that gave no member did not; empty if all did. */
	char absence[ERROR_BYTES];
	bool unopened; /* some name stands for nothing that could be opened */
	/* The same for a file that we were not allowed to open. */
	int denied;
	char denial[ERROR_BYTES];
	/* Why the first candidate that this library cannot read is so; empty if it can read all. */
	char unsupported[ERROR_BYTES];
	/* Likewise for a member that a search met, and whose volume's name could not be read. */
	char passed_over[ERROR_BYTES];
};

/* Checks a caller's list for NULL and for being empty. */
int check_names(const char *const names[], size_t count);

bool same_identity(const struct member_identity *a, const struct member_identity *b);

/* The error for two names of one member. */
int refuse_twice(const char *first, const char *second);

/*
 * Opens every named file that exists, and the members that a directory or a search turns up.
 * -EINVAL if there are members, and a name= or uuid= matches none of them.
 */
int scan_members(const char *const names[], size_t count, enum member_access access,
		 uint64_t timeout_ms, const struct kernel *kernel, struct scan **scanned);

void scan_free(struct scan *scan);

#endif
