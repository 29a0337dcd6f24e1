/* SPDX-License-Identifier: BSD-3-Clause */
/* What SQLite does while it is crashed: the steps of a struct sql_script. */
#ifndef CRASH_ENGINES_SQLITE_STORIES_H
#define CRASH_ENGINES_SQLITE_STORIES_H

#include "rng.h"

extern const char *const small_commits[];
extern const char *const large_commit[];
extern const char *const shrinking[];
extern const char *const spilling[];
extern const char *const appending[];
extern const char *const refilling[];
extern const char *const checkpoints[];
extern const char *const long_restart[];
extern const char *const growing[];
extern const char *const lone_pages[];

#define MIXED_STEPS 14

/* Makes up a story, for the journal modes that keep a journal or WAL on the volume. */
void mix_steps(const char *steps[MIXED_STEPS], struct rng *rng);

#endif
