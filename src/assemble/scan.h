/* SPDX-License-Identifier: BSD-3-Clause */
/* Scanning: opening the members that a caller's names stand for, and reading their superblocks. */
#ifndef ASSEMBLE_SCAN_H
#define ASSEMBLE_SCAN_H

#include "base/error.h"
#include "format/superblock.h"
#include "member/member.h"

/* Leaves room for spares, old copies and replaced members beside the largest volume. */
#define MAX_CANDIDATES 256
/* The smallest file that a search looks at: small enough to find a member that has shrunk. */
#define LEAST_SEARCHED_BYTES (2 * SUPERBLOCK_BYTES)

struct candidate {
	struct member *member;	       /* NULL once the volume has taken it */
	struct superblock *superblock; /* NULL if it has none that is valid */
	int problem;		       /* why it has none: a negative errno */
	bool named;		       /* by the caller, as opposed to found */
	bool wiped;		       /* `superblock` is its rescue copy */
	bool loser;		       /* it diverged from the winner */
	struct member_identity identity;
};

struct scan {
	const struct kernel *kernel;
	enum member_access access;
	uint64_t timeout_ms;
	bool takes_wiped; /* members are known by their rescue copies too */
	bool met_wiped;	  /* some file has nothing where its superblocks would be */
	size_t count;
	size_t repeats; /* how often a candidate was met again */
	struct candidate at[MAX_CANDIDATES];
	/* The message for the first name that gave no member; empty if all gave one. */
	char absence[ERROR_BYTES];
	bool unopened; /* some name stands for nothing that could be opened */
	/*
	 * The error and the first message for files that access was denied to; 0 if there is none.
	 */
	int denied;
	char denial[ERROR_BYTES];
	/*
	 * The message for the first candidate in a format that this library cannot read; or empty.
	 */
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

/* scan_members() for writing, which also takes the members that have only their rescue copies. */
int scan_with_wiped(const char *const names[], size_t count, uint64_t timeout_ms,
		    const struct kernel *kernel, struct scan **scanned);

void scan_free(struct scan *scan);

#endif
