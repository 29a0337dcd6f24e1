/* SPDX-License-Identifier: BSD-3-Clause */
/* The file systems that are mounted with DAX for every file, or could be. */
#ifndef PLATFORM_MOUNTS_H
#define PLATFORM_MOUNTS_H

#include <stdbool.h>
#include <sys/types.h>

struct dax_mount {
	const char *directory; /* valid during the visit */
	dev_t device;
	bool whole; /* not a bind mount of a subdirectory */
	bool dax;
};

/* Visits each DAX mount. Stops at the first visit that gives an error, and returns that. */
int dax_mounts_visit(int (*visit)(const struct dax_mount *mount, void *context), void *context);

/* dax_mounts_visit() that also visits the mounts of pmem disks that lack DAX. */
int pmem_mounts_visit(int (*visit)(const struct dax_mount *mount, void *context), void *context);

#endif
