/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs shell commands, with the built tools first on PATH, in a scratch directory for each test. */
#ifndef TESTS_CLI_HARNESS_H
#define TESTS_CLI_HARNESS_H

#include <json.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/types.h>

#include <cmocka.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
#define USAGE 64
#define KILLED_BY(signal) (-(signal))

/* Like assert_true(), but analysers know that the test ends if @condition is false. */
#define require(condition)                                                                         \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			fail_msg("not true: %s", #condition);                                      \
			abort();                                                                   \
		}                                                                                  \
	} while (0)

#define CLI_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/* What the last command printed. On a terminal, all of it is in `out`. */
extern char out[], err[];

/* Runs a command and requires its exit status. */
__attribute__((format(printf, 2, 3))) void run(int status, const char *format, ...);

/* Requires the status, no output, and one line of complaint that contains @words. */
void refused(int status, const char *words, const char *command);

struct job {
	pid_t pid;
	int input; /* a pipe to its standard input, or its terminal */
	int out, err;
	const char *command;
};

struct job start(const char *command);
struct job start_on_terminal(const char *command);
void feed(const struct job *job, const char *text);
/* Waits until the job has read all that it was fed. */
void await_drained(const struct job *job);
/* Waits for the end, with the job's input still open, and requires the status. */
void finish(struct job *job, int status);

void assert_has(const char *text, const char *words);
unsigned count_of(const char *text, const char *words);

/* The value at a JSON pointer, such as "/members/0/path", in the last output. NULL is null. */
struct json_object *json_at(const char *pointer);
const char *json_text(const char *pointer);
int64_t json_number(const char *pointer);

/* Makes v/a, v/b and v/c a level 5 volume, and returns its size. */
int64_t make_volume(void);
void make_random_file(const char *path, int64_t bytes);
/* Notes, and later checks, the names and contents of all files in v. */
void remember_files(void);
void assert_files_unchanged(void);

#endif
