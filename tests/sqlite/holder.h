/* SPDX-License-Identifier: BSD-3-Clause */
/* Another process that has a fixture's volume open through SQLite. */
#ifndef SQLITE_HOLDER_H
#define SQLITE_HOLDER_H

#include <sys/types.h>

#include "harness.h"

#define TABLE "CREATE TABLE t(n); INSERT INTO t VALUES (1)"
#define ADD "UPDATE t SET n = n + 1"
#define VALUE "SELECT n FROM t"

struct holder {
	pid_t pid; /* 0 once it has ended */
	int orders;
};

/* Returns once it has run `first`. It runs `last` when it is told to close. */
struct holder holder_start(const struct fixture *fix, const char *parameters, const char *first,
			   const char *last);
/* Each returns once it has ended. */
void holder_close(struct holder *holder);
void holder_kill(struct holder *holder);

/* Holds a new mirror, and runs ADD last. */
struct holder hold_new(struct fixture *fix, const char *first);
/* A busy handler that has the holder close, but only after some tries. */
int close_holder(void *holder, int tries);

#endif
