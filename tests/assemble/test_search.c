/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding a renamed volume by name= or uuid=, on a machine whose only DAX mount is a directory. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "injury.h"
#include "tamper.h"

#define AT_NAME 80

struct path_list;

static const char *mount_point;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker gives these names */
int member_list_directory(const char *directory, uint64_t min_bytes, struct path_list *list);
int __wrap_member_list_system(uint64_t min_bytes, struct path_list *list);

int __wrap_member_list_system(uint64_t min_bytes, struct path_list *list)
{
	return member_list_directory(mount_point, min_bytes, list);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static void start_named(struct fixture *fix)
{
	mount_point = fix->dir.text;
	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_rename(fix->vol, "old", 0));
}

static void assert_opens_whole(struct fixture *fix, const char *key, const char *value)
{
	char word[128];

	(void)snprintf(word, sizeof(word), "%s=%s", key, value);
	assert_ok(open_members(&fix->vol, (const char *[]){ word }, 1, 0));
	assert_failed_slots(fix, 0);
	assert_string_equal(member_info(fix->vol, 0).path, fix->members[0]);
	model_check_windows(fix);
	fixture_close(fix);
}

static void a_clone_with_another_name_is_not_taken_for_its_original(void **state)
{
	struct fixture *fix = *state;
	struct path copies[2];
	struct pmraid *clone;

	start_named(fix);
	fixture_close(fix);
	copies[0] = fixture_copy_member(fix, 0, "clone0");
	copies[1] = fixture_copy_member(fix, 1, "clone1");
	assert_ok(open_members(&clone, (const char *[]){ copies[0].text, copies[1].text }, 2, 0));
	assert_ok(pmraid_rename(clone, "test", 0));
	assert_ok(pmraid_zero(clone, MIB, 0, 0));
	assert_ok(pmraid_close(clone));
	assert_opens_whole(fix, "name", "old");
}

/* Leaves slot 1 with only the proposal, as a power cut between the two commits would. */
static void tear_the_commit(struct fixture *fix)
{
	char name[4];

	close_as_if_killed(fix);
	file_read(fix->members[1], name, sizeof(name), AT_NAME);
	write_zeros(fix->members[1], sizeof(name),
		    (strcmp(name, "new") ? SUPERBLOCK_AT : 0) + AT_NAME);
}

static void a_rename_that_was_cut_short_is_found_by_either_name(void **state)
{
	struct fixture *fix = *state;

	for (unsigned way = 0; way < 4; way++) {
		struct pmraid_info names[2];

		start_named(fix);
		names[0] = volume_info(fix->vol);
		assert_ok(pmraid_rename(fix->vol, "new", PMRAID_RENAME_NEW_UUID));
		names[1] = volume_info(fix->vol);
		tear_the_commit(fix);
		assert_opens_whole(fix, way < 2 ? "name" : "uuid",
				   way < 2 ? names[way].name : names[way - 2].uuid);
		assert_opens_whole(fix, "uuid", names[1].uuid);
		assert_refused(open_members(&fix->vol, (const char *[]){ "name=old" }, 1, 0),
			       ENOENT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_clone_with_another_name_is_not_taken_for_its_original),
		FIXTURE_TEST(a_rename_that_was_cut_short_is_found_by_either_name),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
