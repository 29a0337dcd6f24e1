/* SPDX-License-Identifier: BSD-3-Clause */
/* A file system that a test can fill: a tmpfs, in a mount namespace of the program's own. */
#ifndef SUPPORT_TMPFS_H
#define SUPPORT_TMPFS_H

#include "inject.h"

/* Return: false if this process may not mount one. */
bool tmpfs_mount(const char *dir, uint64_t bytes);

/*
 * Makes the tmpfs full without filling it: its limit becomes what it holds, and so many bytes more.
 */
void tmpfs_limit(const char *dir, uint64_t free_bytes);

/* Frees a member's pages of zeros from an offset on, as fallocate --dig-holes does. */
void dig_holes(int fd, uint64_t from);

#endif
