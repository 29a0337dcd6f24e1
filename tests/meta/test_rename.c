/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing a volume's name and UUID. */
#include <errno.h>
#include <string.h>

#include "injury.h"

static void start_mirror(struct fixture *fix, unsigned copies, uint64_t flags)
{
	fix->shape = (struct shape)UNSTRIPED(1, copies);
	start_volume(fix, flags);
}

static struct pmraid_examination examine(const char *path)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_ok(pmraid_examine(path, &found));
	return found;
}

static void a_name_reaches_members_and_spares(void **state)
{
	struct fixture *fix = *state;
	char too_long[100];
	struct pmraid_info before;

	start_mirror(fix, 2, 0);
	before = volume_info(fix->vol);
	assert_ok(pmraid_spare_add(fix->vol, fix->members[2], 0));
	memset(too_long, 'x', sizeof(too_long) - 1);
	too_long[sizeof(too_long) - 1] = '\0';
	assert_refused(pmraid_rename(fix->vol, too_long, 0), EINVAL);
	assert_refused(pmraid_rename(fix->vol, "two\nlines", 0), EINVAL);
	assert_refused(pmraid_rename(fix->vol, NULL, 0), EINVAL);
	assert_refused(pmraid_rename(fix->vol, "a", PMRAID_JOIN_FORCE), EINVAL);
	assert_refused(pmraid_rename(fix->vol, "a", PMRAID_RENAME_NEW_UUID), EBUSY);

	assert_ok(pmraid_rename(fix->vol, "a long name", 0));
	assert_ok(pmraid_rename(fix->vol, "b\u00fccher", 0));
	for (unsigned i = 0; i < 3; i++)
		assert_string_equal(examine(fix->members[i]).name, "b\u00fccher");
	assert_string_equal(volume_info(fix->vol).uuid, before.uuid);
	assert_ok(pmraid_rename(fix->vol, "", 0));
	assert_string_equal(volume_info(fix->vol).name, "");
	assert_whole(fix);
}

static void a_clone_with_a_new_uuid_is_another_volume(void **state)
{
	struct fixture *fix = *state;
	struct path copies[2];
	const char *names[2] = { copies[0].text, copies[1].text };
	struct pmraid *clone;
	char byte = 1;

	fix->shape = (struct shape)CHECKED(1, 2, 0);
	start_volume(fix, 0);
	fixture_close(fix);
	copies[0] = fixture_copy_member(fix, 0, "clone0");
	copies[1] = fixture_copy_member(fix, 1, "clone1");
	fixture_open(fix, 0);
	assert_ok(open_members(&clone, names, 2, 0));
	assert_ok(pmraid_rename(clone, NULL, PMRAID_RENAME_NEW_UUID));
	assert_string_not_equal(volume_info(clone).uuid, volume_info(fix->vol).uuid);
	assert_ok(pmraid_read(clone, &byte, 1, 77));
	assert_int_equal((uint8_t)byte, fix->model[77]);
	assert_ok(pmraid_zero(clone, MIB, 0, 0));
	assert_ok(pmraid_close(clone));

	assert_ok(pmraid_fail(fix->vol, 1));
	assert_refused(pmraid_readd(fix->vol, names[1], 0), EINVAL);
	assert_refused(pmraid_replace(fix->vol, 1, names[1], 0), EEXIST);
	model_check_windows(fix);
	fixture_close(fix);
	names[0] = fix->members[0];
	assert_refused(open_members(&clone, names, 2, 0), EINVAL);
	assert_message_has("different volumes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_name_reaches_members_and_spares),
		FIXTURE_TEST(a_clone_with_a_new_uuid_is_another_volume),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
