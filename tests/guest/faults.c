/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void create_filled(struct fixture *fix, enum pmraid_level level, unsigned members)
{
	fix->shape = (struct shape){ .level = level,
				     .members = members,
				     .page_bytes = fix->shape.page_bytes };
	fixture_use_devices(fix);
	fixture_create(fix);
	model_write(fix, FILLED_BYTES, 0, 0);
}

void assert_whole(struct fixture *fix)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).bad_bytes, 0);
	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_get_progress(fix->vol, &progress));
	assert_int_equal(progress.mismatched_bytes, 0);
	model_check(fix, FILLED_BYTES, 0);
}

bool sysfs_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool taken = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);

	if (fd >= 0)
		close(fd);
	return taken;
}

int run_named_test(int argc, char *argv[], const struct CMUnitTest *tests, size_t count)
{
	for (size_t i = 0; argc == 2 && i < count; i++)
		if (strcmp(argv[1], tests[i].name) == 0)
			return _cmocka_run_group_tests(argv[0], &tests[i], 1, NULL, NULL);
	fprintf(stderr, "Inside the guest, name one of these tests:\n");
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "  %s\n", tests[i].name);
	return 64;
}
