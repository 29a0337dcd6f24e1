/* SPDX-License-Identifier: BSD-3-Clause */
/* A writer's veto on new members holds for its own calls, and for those that reach it. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

#define WAIT_MS 120000

struct rule {
	struct path banned;
	atomic_bool applies;
};

static const char *veto(void *arg, const char *member)
{
	struct rule *rule = arg;

	return rule->applies && !strcmp(member, rule->banned.text) ? "it is banned" : NULL;
}

static void assert_vetoed(int result)
{
	assert_int_equal(result, -EINVAL);
	assert_message_has("/banned cannot be a member: it is banned");
}

static void no_call_gets_past_it(struct fixture *fix, struct pmraid *vol)
{
	const char *const members[] = { "allowed", "banned" };
	const struct pmraid_grow_opts grow = { .sz = sizeof(grow),
					       .members = members,
					       .member_count = 2 };

	assert_vetoed(pmraid_replace(vol, 0, "banned", PMRAID_JOIN_FORCE));
	assert_vetoed(pmraid_readd(vol, "./banned", 0));
	assert_vetoed(pmraid_spare_add(vol, "banned", 0));
	assert_vetoed(pmraid_attach(vol, "banned", 0));
	assert_vetoed(pmraid_grow(vol, &grow));
	assert_false(file_exists("banned") || file_exists("allowed"));
	assert_int_equal(volume_info(fix->vol).member_count, 2);
}

static void a_vetoed_member_is_never_made(void **state)
{
	struct fixture *fix = *state;
	static struct rule rule;
	const struct pmraid_open_opts opts = { .sz = sizeof(opts),
					       .veto = veto,
					       .veto_arg = &rule };
	int home = assert_sys(open(".", O_PATH));
	struct pmraid *other;
	struct path here;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	fixture_close(fix);
	assert_sys(chdir(fix->dir.text));
	assert_non_null(getcwd(here.text, sizeof(here.text)));
	rule.banned = path_join(here.text, "banned");
	rule.applies = true;
	assert_ok(pmraid_open(&fix->vol, fix->members, 2, &opts));
	assert_ok(open_members(&other, fix->members, 2, PMRAID_OPEN_CONTROL));
	no_call_gets_past_it(fix, fix->vol);
	no_call_gets_past_it(fix, other);

	assert_ok(pmraid_attach(other, "allowed", 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	rule.applies = false;
	assert_ok(pmraid_spare_add(other, "banned", 0));
	rule.applies = true;
	assert_ok(pmraid_spare_remove(other, "banned"));
	assert_ok(pmraid_close(other));
	assert_sys(fchdir(home));
	assert_sys(close(home));
}

int main(void)
{
	const struct CMUnitTest tests[] = { FIXTURE_TEST(a_vetoed_member_is_never_made) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
