/* SPDX-License-Identifier: BSD-3-Clause */
/* Paths of files: joining and splitting them, and explaining a call on one that failed. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

/* Sets a message that says why a call failed to `action` a path, and what to do. Gives -error. */
int path_error(int error, const char *action, const char *path);

/* `directory` is absolute. Drops "." parts and needless slashes. The caller frees the path. */
int join_path(const char *directory, const char *name, char **path);

/* join_path() on the working directory, unless `name` is absolute already. */
int absolute_path(const char *name, char **path);

/* Copies the directory part of `path` to a buffer of PATH_MAX bytes, and gives the last part. */
const char *split_path(const char *path, char *directory);

#endif
