/* SPDX-License-Identifier: BSD-3-Clause */
/* cmocka, with assertions that print the library's message. Use them on the test's own thread. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#ifndef KIB
#define KIB UINT64_C(1024)
#endif
#ifndef MIB
#define MIB (1024 * KIB)
#endif
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the test. Unlike cmocka's fail_msg(), analysers know that it does not return. */
#define fail_test(...) fail_test_at(__FILE__, __LINE__, __VA_ARGS__)
/* cmocka's own macro leaves analysers to think that the test goes on with NULL. */
#undef assert_non_null
#define assert_non_null(pointer)                                                                   \
	do {                                                                                       \
		if (!(pointer)) {                                                                  \
			fail_msg("%s is NULL", #pointer);                                          \
			abort();                                                                   \
		}                                                                                  \
	} while (0)
#define assert_ok(call) check_result((call), 0, #call, __FILE__, __LINE__)
/* The call returns -@error and leaves a message. */
#define assert_refused(call, error) check_result((call), -(error), #call, __FILE__, __LINE__)
#define assert_message_has(text) check_message((text), __FILE__, __LINE__)
/* For calls that return -1 and set errno. Gives the result. */
#define assert_sys(call) check_sys((call), #call, __FILE__, __LINE__)

_Noreturn void fail_test_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_result(int got, int expected, const char *call, const char *file, int line);
void check_message(const char *text, const char *file, int line);
int check_sys(long result, const char *call, const char *file, int line);

/* Zero-filled, page-aligned memory, or the test fails. Give it to free(). */
void *must_alloc(size_t len) __attribute__((returns_nonnull));

/* PMRAID_TEST_QUICK=1: the machine is slow. */
bool test_is_quick(void);
/* PMRAID_TEST_LONG=1: there is time. */
bool test_is_long(void);
/* @usual, scaled down for a quick run and up for a long one. */
unsigned test_rounds(unsigned usual);

#endif
