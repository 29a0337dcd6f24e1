/* SPDX-License-Identifier: BSD-3-Clause */
/* Something to measure: libpmraid, or a peer that it is compared with. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include <stdbool.h>

#include "layout.h"
#include "scratch.h"
#include "workload.h"

struct library;
struct server;

/* Members that the user gave for our side, in place of scratch files. */
struct named_members {
	const char *const *paths;
	unsigned count;
	bool force;
};

struct subject_setup {
	const struct layout *layout;
	uint64_t working_set_bytes;
	bool on_tmpfs;
	const char *dir; /* in which scratch directories are made */
	struct named_members named;
	const struct library *library; /* for subject_pmraid; NULL: the linked build */
	const struct server *server;   /* for the subjects of --remote */
};

/* Calls that return int give 0, or -1 after printing why. */
struct subject_ops {
	const char *name;
	/* The space that open() takes on the medium. */
	uint64_t (*footprint_bytes)(const struct subject_setup *setup);
	/*
	 * Makes files in the empty directory @dir, maps them and fills the page tables. The files
	 * are unlinked as soon as it returns.
	 */
	int (*open)(void **state, const char *dir, const struct subject_setup *setup);
	int (*read)(void *state, void *buf, size_t len, uint64_t offset);
	/* Durable on return. */
	int (*write)(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags);
	/* Without these two, a subject is given the requests of a batch one by one. */
	int (*readv)(void *state, const struct pmraid_read_iov *iov, size_t count);
	int (*writev)(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags);
	/*
	 * Only libpmraid and ISA-L have these four. The first goes on without LOST_SLOT or, on a
	 * mirror, without the primary of the last map.
	 */
	int (*degrade)(void *state);
	/* Puts a member that holds nothing of use in that slot. Not timed. */
	int (*replace)(void *state);
	int (*rebuild)(void *state, uint64_t *written_bytes);
	/* A mismatch is a failure. */
	int (*scrub)(void *state, uint64_t *read_bytes);
	/*
	 * Maps the first @bytes and fills the page tables. @ops is a copy of this table, in which
	 * it puts the calls for @access. A subject that is a plain mapping already needs neither.
	 */
	int (*map)(void *state, enum access access, uint64_t bytes, struct subject_ops *ops);
	int (*unmap)(void *state);
	/* Gives the second copy what was stored to the first. */
	int (*resync)(void *state, uint64_t *bytes);
	int (*close)(void *state);
};

struct subject {
	const struct subject_ops *ops;
	void *state; /* NULL until it is open */
};

extern const struct subject_ops subject_pmraid;
/* A second volume, in scratch files, that has no batches. */
extern const struct subject_ops subject_one_write;
extern const struct subject_ops subject_raw;
/* Two raw mappings: writes go to one, a resync copies it to the other, and reads are of that. */
extern const struct subject_ops subject_raw_copy;
extern const struct subject_ops subject_isal;
/* These have only a name if their library was missing at build time. */
extern const struct subject_ops subject_pmemobj;
extern const struct subject_ops subject_pmemblk;

/* What the library says of a volume that subject_pmraid opened. */
struct volume_facts {
	char kernel[16];
	uint64_t chunk_bytes;
	bool emulated;
};

int volume_describe(struct pmraid *vol, struct volume_facts *facts);
int subject_pmraid_describe(void *state, struct volume_facts *facts);

/* The scratch files that open() makes in a directory. */
struct members {
	char paths[PMRAID_MAX_MEMBERS][SCRATCH_FILE_PATH_BYTES];
	const char *list[PMRAID_MAX_MEMBERS];
	unsigned count;
};

void members_list(struct members *members, const char *dir, unsigned count);

#endif
