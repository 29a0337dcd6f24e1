/* SPDX-License-Identifier: BSD-3-Clause */
/* This VFS's pragma, and those of SQLite's that need its help. */
#ifndef SQLITE_PRAGMA_H
#define SQLITE_PRAGMA_H

#include "file.h"

/* For SQLITE_FCNTL_PRAGMA, whose `words` are the answer, the pragma's name and its value. */
int pragma_answer(struct file *file, char **words);

#endif
