/* SPDX-License-Identifier: BSD-3-Clause */
/* An export that a grow is zeroing has no lock, and must not be taken for anything else. */
#include <errno.h>

#include "reshape.h"
#include "rig.h"

static void start_growing(struct rig *rig, struct server *added)
{
	struct fixture *fix = rig->fix;

	rig_start_mirror(rig, "", PMRAID_OPEN_NO_THREAD);
	model_run(fix, 20);
	server_init(added, path_join(fix->dir.text, "added").text);
	server_start(added, "");
	fix->paths[2] = added->uri;
	assert_ok(try_grow(fix, 0, 2, 0));
	assert_refused(pmraid_wait(fix->vol, 0), ETIMEDOUT);
}

static void it_cannot_replace_a_member(void **state)
{
	struct rig *rig = *state;
	struct server *added = &rig->servers[2];

	start_growing(rig, added);
	assert_refused(pmraid_replace(rig->fix->vol, 0, added->uri.text, PMRAID_JOIN_FORCE), EBUSY);
	finish_grow(rig->fix);
	model_check_windows(rig->fix);
}

static void it_is_left_alone_once_something_else_has_it(void **state)
{
	struct rig *rig = *state;
	struct server *added = &rig->servers[2];
	char byte;

	start_growing(rig, added);
	file_write(added->file.text, "another's", 8, 192 * KIB);
	file_write(added->file.text, "!", 1, 20 * MIB);
	assert_refused(pmraid_wait(rig->fix->vol, -1), EIO);
	file_read(added->file.text, &byte, 1, 20 * MIB);
	assert_int_equal(byte, '!');
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(it_cannot_replace_a_member, rig_setup,
						rig_teardown),
		cmocka_unit_test_setup_teardown(it_is_left_alone_once_something_else_has_it,
						rig_setup, rig_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
