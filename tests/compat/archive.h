/* SPDX-License-Identifier: BSD-3-Clause */
/* The archives in volumes/, each with the files of one sample. */
#ifndef COMPAT_ARCHIVE_H
#define COMPAT_ARCHIVE_H

#include <stdbool.h>

/* Makes a sample's files in @dir. It runs in a child. */
typedef void archive_maker(const char *dir, const void *arg);

/*
 * Makes the archive, unless it exists. If @killed, the maker must end by SIGKILL.
 * Return: false, after saying so, if it could not.
 */
bool archive_add(const char *name, archive_maker *make, const void *arg, bool killed);

void archive_unpack(const char *name, const char *dir);

#endif
