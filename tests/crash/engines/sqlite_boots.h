/* SPDX-License-Identifier: BSD-3-Clause */
/* SQLite and the VFS in a trial. The model is a database in memory that is given the same SQL. */
#ifndef CRASH_ENGINES_SQLITE_BOOTS_H
#define CRASH_ENGINES_SQLITE_BOOTS_H

#include "engine.h"

/* Steps that are not SQL. */
#define CRASH_FROM_HERE "!crash from here"
#define REOPEN "!close and open"
#define START_READER "!a second connection starts to read"
#define END_READER "!the second connection ends"
#define FILL "!insert into t until the volume is full"
#define GROW "!grow the volume"
/* The step before was committed in this way, if the journal mode has that way. */
#define WAS_A_BATCH "!it was one batch"
#define WAS_JOURNALLED "!its journal was stored"

struct sql_script {
	/*
	 * Each is at most one commit, and NULL ends them. They may use noise(seed, length), and the
	 * table `numbers`, whose column `n` counts from 1 to 400.
	 */
	const char *const *steps;
	const char *journal_mode;
	char pragmas[160]; /* for each connection that writes, before its journal mode */
};

/* Loads the VFS, as the set-up of a group of tests. */
int sql_start(void **state);

/* The `story` and `recover` of a trial whose `script` is a struct sql_script. */
void sql_story(struct boot *boot);
void sql_recover(struct boot *boot);

#endif
