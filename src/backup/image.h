/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The file that a backup writes. It has no name until it is whole and durable, or where the file
 * system cannot do that, a name that says so.
 */
#ifndef BACKUP_IMAGE_H
#define BACKUP_IMAGE_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

struct image {
	const char *path, *leaf;
	int directory_fd, fd;
	char partial[NAME_MAX + 1]; /* its name until then; empty if it has none */
	uint64_t size;
	uint64_t written_bytes,
		started_bytes; /* the second counts those on their way to the disk */
};

/* Refuses a path that exists, or has no room. Call image_close() either way. */
int image_make(struct image *image, const char *path, uint64_t size);

int image_write(struct image *image, const char *data, size_t len, uint64_t offset);

int image_sync(struct image *image);

/* Durably gives a synced file its name, unless another has taken that meanwhile. */
int image_name(struct image *image);

/* Removes the file, unless image_name() has succeeded. */
void image_close(struct image *image);

#endif
