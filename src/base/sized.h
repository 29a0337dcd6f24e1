/* SPDX-License-Identifier: BSD-3-Clause */
/* Public structs that start with their own size, so that they can grow. */
#ifndef BASE_SIZED_H
#define BASE_SIZED_H

#include <stddef.h>

/* Copies the caller's struct, which may be NULL, into ours. `type` names it in messages. */
int sized_read(void *ours, size_t size, const void *theirs, const char *type);

/* Copies as much of our struct as fits in the caller's, and zeroes the rest of the caller's. */
int sized_write(void *theirs, const void *ours, size_t size, const char *type);

#endif
