/* SPDX-License-Identifier: BSD-3-Clause */
/* The choice of a kernel, and the seam's real instructions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "cpu/kernel.h"
#include "cpu/persist.h"

static const struct kernel *chosen;

static int select_named(const char *name)
{
	assert_sys(name ? setenv("PMRAID_KERNEL", name, 1) : unsetenv("PMRAID_KERNEL"));
	chosen = NULL;
	return kernel_select(&chosen);
}

/* A flush that strayed into either neighbouring page would fault. */
static void flush_stays_inside_its_range(void **state)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *map = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)state;
	assert_true(map != MAP_FAILED);
	assert_sys(mprotect(map + page, page, PROT_READ | PROT_WRITE));
	for (size_t len = 1; len <= 200; len++) {
		map[2 * page - len] = (char)len;
		persist_flush(map + page, len);
		persist_flush(map + 2 * page - len, len);
		persist_flush(map + len, 0);
		persist_fence(FENCE_PLAIN_DATA);
		assert_int_equal(map[2 * page - len], (char)len);
	}
	assert_sys(munmap(map, 3 * page));
}

static void sync_takes_any_range_and_reports_failure(void **state)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *map = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	(void)state;
	assert_true(map != MAP_FAILED);
	assert_sys(munmap(map + page, page));
	assert_int_equal(persist_sync(map + 1, page - 1, FENCE_PLAIN_DATA), 0);
	assert_int_equal(persist_sync(map + page - 1, 2, FENCE_PLAIN_DATA), -ENOMEM);
	assert_int_equal(persist_sync(map + page + 1, 0, FENCE_PLAIN_DATA), 0);
	assert_sys(munmap(map, page));
}

static void the_default_is_the_best_that_the_cpu_has(void **state)
{
	const struct kernel *const *best = kernel_list;

	(void)state;
	while (!(*best)->supported())
		best++;
	assert_ok(select_named(NULL));
	assert_ptr_equal(chosen, *best);
	assert_ok(select_named(""));
	assert_ptr_equal(chosen, *best);
}

static void a_name_picks_its_kernel_if_the_cpu_has_it(void **state)
{
	(void)state;
	for (const struct kernel *const *each = kernel_list; *each; each++) {
		if ((*each)->supported()) {
			assert_ok(select_named((*each)->name));
			assert_ptr_equal(chosen, *each);
		} else {
			assert_refused(select_named((*each)->name), EINVAL);
			assert_message_has("this CPU lacks");
		}
	}
	assert_ok(select_named("PortABLE"));
	assert_true(chosen && strcmp(chosen->name, "portable") == 0);
}

static void an_unknown_name_is_refused_with_the_choices(void **state)
{
	char long_name[4096] = "";

	(void)state;
	assert_refused(select_named("mmx\033[2J"), EINVAL);
	assert_message_has("PMRAID_KERNEL=mmx?[2J: there is no such kernel");
	assert_null(chosen);
	memset(long_name, 'x', sizeof(long_name) - 1);
	assert_refused(select_named(long_name), EINVAL);
	assert_message_has("portable");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		/* Once before any kernel_select(), and once with the instruction that it picks. */
		cmocka_unit_test(flush_stays_inside_its_range),
		cmocka_unit_test(the_default_is_the_best_that_the_cpu_has),
		cmocka_unit_test(flush_stays_inside_its_range),
		cmocka_unit_test(sync_takes_any_range_and_reports_failure),
		cmocka_unit_test(a_name_picks_its_kernel_if_the_cpu_has_it),
		cmocka_unit_test(an_unknown_name_is_refused_with_the_choices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
