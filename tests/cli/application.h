/* SPDX-License-Identifier: BSD-3-Clause */
/* A volume with known data in v, and a process that holds it as an application would. */
#ifndef TESTS_CLI_HOLDER_H
#define TESTS_CLI_HOLDER_H

#include "harness.h"

/* Runs a test twice: the second time, fill_volume() leaves a holder running. */
#define OFFLINE_AND_LIVE(test)                                                                     \
	HOLDER_TEST(test),                                                                         \
	{                                                                                          \
#test " (live)", test, enter_live, leave_holder, NULL                              \
	}
#define HOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_offline, leave_holder)
int enter_offline(void **state);
int enter_live(void **state);
int leave_holder(void **state);

extern bool live;

/* Makes a volume of the files @names in v, such as "a b c", and stores the file "data" in it. */
void fill_volume(const char *level, const char *names);

/* The holder works in another directory, so that a relative path means nothing to it. */
void hold(void);
void hold_if_live(void);
/* Both do nothing if there is no holder. */
void release(void);
void kill_holder(void);

/* Closes a job's standard input, and requires that it then exits 0. */
void end_input(struct job *job);

/* Releases the volume, and reads it from @members alone. */
void assert_data_on(const char *members);

/* Repeats a shell command until it succeeds. */
void await_success(const char *command);
/* Waits until `detail --json` shows @words. */
void await_detail(const char *words);

#endif
