/* SPDX-License-Identifier: BSD-3-Clause */
#include "check.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <libpmraid.h>

void fail_test_at(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vprint_error(format, args);
	va_end(args);
	print_error("\n");
	_fail(file, line);
	abort();
}

void check_result(int got, int expected, const char *call, const char *file, int line)
{
	if (got != expected)
		fail_test_at(file, line, "%s gave %d (%s), not %d; last message: %s", call, got,
			     strerror(-got), expected, pmraid_errormsg());
	if (got && !*pmraid_errormsg())
		fail_test_at(file, line, "%s failed without a message", call);
}

void check_message(const char *text, const char *file, int line)
{
	if (!strstr(pmraid_errormsg(), text))
		fail_test_at(file, line, "\"%s\" does not mention \"%s\"", pmraid_errormsg(), text);
}

int check_sys(long result, const char *call, const char *file, int line)
{
	if (result < 0)
		fail_test_at(file, line, "%s: %s", call, strerror(errno));
	return (int)result;
}

void *must_alloc(size_t len)
{
	void *memory = NULL;

	if (posix_memalign(&memory, 4096, len ? len : 1) || !memory)
		fail_test("cannot allocate %zu bytes", len);
	return memset(memory, 0, len);
}

static bool is_set(const char *name)
{
	const char *value = getenv(name);

	return value && strcmp(value, "1") == 0;
}

bool test_is_quick(void)
{
	return is_set("PMRAID_TEST_QUICK");
}

bool test_is_long(void)
{
	return is_set("PMRAID_TEST_LONG");
}

unsigned test_rounds(unsigned usual)
{
	if (test_is_quick())
		return usual / 4 + 1;
	return test_is_long() ? usual * 20 : usual;
}
