/* SPDX-License-Identifier: BSD-3-Clause */
/* Scratch directories and the files in them. Any failure fails the test. */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCRATCH_PATH_BYTES 512

struct path {
	char text[SCRATCH_PATH_BYTES];
};

/* A new directory in @parent; if that is NULL, in PMRAID_TEST_DIR or /dev/shm. */
struct path scratch_make(const char *parent);
void scratch_remove(const char *dir);
struct path path_join(const char *dir, const char *name);
/* Where a member's heartbeat is. It may change up to a second after the last write. */
#define HEARTBEAT_AT (200 * 1024L)

/* Changes when a file directly in @dir comes, goes, or changes in size or outside its heartbeat. */
uint64_t scratch_digest(const char *dir);

/* The same without the first 8 MiB of metadata, in which a scrub records what it found. */
uint64_t scratch_data_digest(const char *dir);

/* Makes a sparse file, or sets the size of one that exists. */
void file_resize(const char *path, uint64_t size);
bool file_exists(const char *path);
uint64_t file_size(const char *path);
void file_read(const char *path, void *buf, size_t len, uint64_t offset);
void file_write(const char *path, const void *buf, size_t len, uint64_t offset);
/* Replaces the bytes of @to, or makes it. Holes stay holes. */
void file_copy(const char *from, const char *to);

#endif
