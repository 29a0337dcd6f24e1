/* SPDX-License-Identifier: BSD-3-Clause */
/* Something to measure: libpmraid, or a peer that it is compared with. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include <stdbool.h>

#include "layout.h"

struct subject_setup {
	const struct layout *layout;
	uint64_t working_set_bytes;
	bool on_tmpfs;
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
	int (*write)(void *state, const void *buf, size_t len, uint64_t offset);
	int (*close)(void *state);
};

extern const struct subject_ops subject_pmraid;
extern const struct subject_ops subject_raw;

/* What the library says of a volume that subject_pmraid opened. */
struct volume_facts {
	char kernel[16];
	uint64_t chunk_bytes;
	bool emulated;
};

int subject_pmraid_describe(void *state, struct volume_facts *facts);
/* Where open() puts a member. @path holds SCRATCH_FILE_PATH_BYTES. */
void subject_pmraid_member_path(char *path, const char *dir, unsigned slot);

#endif
