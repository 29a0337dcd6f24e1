/* SPDX-License-Identifier: BSD-3-Clause */
/* A volume with known data in v, and a process that holds it as an application would. */
#ifndef TESTS_CLI_APPLICATION_H
#define TESTS_CLI_APPLICATION_H

#include "harness.h"

/* Runs a test twice: the second time, fill_volume() leaves an application running. */
#define OFFLINE_AND_LIVE(test)                                                                     \
	APPLICATION_TEST(test),                                                                    \
	{                                                                                          \
		#test " (live)", test, enter_live, leave_application, NULL                         \
	}
#define APPLICATION_TEST(test)                                                                     \
	cmocka_unit_test_setup_teardown(test, enter_offline, leave_application)
int enter_offline(void **state);
int enter_live(void **state);
int leave_application(void **state);

extern bool live;

/* Makes a volume of the files @names in v, such as "a b c", and stores the file "data" in it. */
void fill_volume(const char *level, const char *names);

/* The application works in another directory, so that a relative path means nothing to it. */
void hold(void);
void hold_if_live(void);
/* Starts mapping-application instead, with a writable map of the whole volume. */
void hold_for_maps(void);
/* Has it carry out one of its orders. Its answer is then in `out`. */
void tell(const char *order);
/* Both do nothing if there is no application. */
void release(void);
void kill_application(void);

/* Closes a job's standard input, and requires that it then exits 0. */
void end_input(struct job *job);

/* Releases the volume, and reads it from @members alone. */
void assert_data_on(const char *members);

/* Repeats a shell command until it succeeds. */
void await_success(const char *command);
/* Waits until `detail --json` shows @words. */
void await_detail(const char *words);

#endif
