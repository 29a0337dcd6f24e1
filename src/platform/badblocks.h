/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The bad blocks of a devdax namespace. libpmem2 can list and clear them too, but it leaves
 * libdaxctl free to print, and finds none for a device that has another name in /dev.
 */
#ifndef PLATFORM_BADBLOCKS_H
#define PLATFORM_BADBLOCKS_H

#include <stdbool.h>
#include <stdint.h>

#define SECTOR_BYTES 512ULL

struct ndctl_namespace;

struct bad_range {
	uint64_t offset, len; /* in the device */
	uint64_t address;     /* physical */
};

/* Returns 0 to go on. */
typedef int bad_range_fn(const struct bad_range *range, void *context);

/*
 * Visits the bad ranges of a devdax namespace. Only its region lists them, and only root learns
 * where in the region the device lies.
 * Return: 0; what `visit` returned; or -EACCES if the region has some that cannot be located.
 */
int badblocks_visit(struct ndctl_namespace *namespace, bad_range_fn *visit, void *context);

/* Clears the listed bad blocks in a range of the device with this name. Sets no message. */
int badblocks_clear(const char *device, uint64_t offset, uint64_t len);

#endif
