/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_match(), on a machine whose only DAX mount is a directory. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "process.h"

#define MATCH(vol, ...)                                                                            \
	pmraid_match(vol, (const char *[]){ __VA_ARGS__ },                                         \
		     COUNT_OF(((const char *[]){ __VA_ARGS__ })))

struct path_list;

static const char *mount_point;
static unsigned searches;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker gives these names */
int member_list_directory(const char *directory, uint64_t min_bytes, struct path_list *list);
int __wrap_member_list_system(uint64_t min_bytes, struct path_list *list);

int __wrap_member_list_system(uint64_t min_bytes, struct path_list *list)
{
	searches++;
	return member_list_directory(mount_point, min_bytes, list);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

/* A closed mirror in a directory of its own. */
struct pair {
	struct path dir, a, b;
};

static struct pair place_pair(const struct fixture *fix, const char *name)
{
	struct pair pair = { .dir = path_join(fix->dir.text, name) };

	assert_sys(mkdir(pair.dir.text, 0700));
	pair.a = path_join(pair.dir.text, "a");
	pair.b = path_join(pair.dir.text, "b");
	return pair;
}

static struct pair make_pair(const struct fixture *fix, const char *name)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = MEMBER_BYTES,
						 .name = "books" };
	struct pair pair = place_pair(fix, name);
	struct pmraid *vol;

	assert_ok(pmraid_create(&vol, (const char *[]){ pair.a.text, pair.b.text }, 2, &opts));
	assert_ok(pmraid_close(vol));
	return pair;
}

static struct pair clone_pair(const struct fixture *fix, const struct pair *from)
{
	struct pair pair = place_pair(fix, "clone");

	file_copy(from->a.text, pair.a.text);
	file_copy(from->b.text, pair.b.text);
	return pair;
}

static struct pmraid *open_name(const char *name, uint64_t flags)
{
	struct pmraid *vol;

	assert_ok(open_members(&vol, &name, 1, flags));
	return vol;
}

static void write_to(const char *name)
{
	struct pmraid *vol = open_name(name, PMRAID_OPEN_DEGRADED);

	assert_ok(pmraid_zero(vol, 1, 0, 0));
	assert_ok(pmraid_close(vol));
}

static void any_name_of_a_member_matches_and_no_copy_does(void **state)
{
	static const uint64_t kinds[] = { 0, PMRAID_OPEN_READONLY, PMRAID_OPEN_INSPECT };
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own"), other = make_pair(fix, "other");
	struct pair clone = clone_pair(fix, &own);
	struct path soft = path_join(fix->dir.text, "soft"),
		    hard = path_join(fix->dir.text, "hard");
	struct path absent = path_join(fix->dir.text, "absent/a");

	assert_sys(symlink(own.a.text, soft.text));
	assert_sys(link(own.b.text, hard.text));
	file_resize(path_join(own.dir.text, "not a member").text, MIB);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		struct pmraid *vol = open_name(own.dir.text, kinds[i]);

		assert_ok(MATCH(vol, own.dir.text));
		assert_ok(MATCH(vol, own.b.text, own.a.text));
		assert_ok(MATCH(vol, soft.text));
		assert_ok(MATCH(vol, absent.text, hard.text));
		assert_refused(MATCH(vol, absent.text), ENOENT);
		assert_refused(MATCH(vol, clone.dir.text), ENOENT);
		assert_refused(MATCH(vol, other.a.text, other.b.text), ENOENT);
		assert_refused(MATCH(vol, own.a.text, clone.b.text), ENOTUNIQ);
		assert_refused(MATCH(vol, other.a.text, own.b.text), EINVAL);
		assert_ok(pmraid_close(vol));
	}
}

static void members_are_followed_and_not_their_paths(void **state)
{
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own"), clone = clone_pair(fix, &own);
	struct path moved = path_join(fix->dir.text, "moved");

	fix->vol = open_name(own.dir.text, 0);
	assert_sys(rename(own.dir.text, moved.text));
	assert_sys(rename(clone.dir.text, own.dir.text));
	assert_refused(MATCH(fix->vol, own.dir.text), ENOENT);
	assert_ok(MATCH(fix->vol, moved.text));
}

static void a_member_that_is_overwritten_in_place_is_not_the_same(void **state)
{
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own"), other = make_pair(fix, "other");
	struct pmraid *inspecting = open_name(own.dir.text, PMRAID_OPEN_INSPECT);
	struct pmraid *reading;

	write_to(own.dir.text);
	assert_ok(MATCH(inspecting, own.dir.text));
	reading = open_name(own.dir.text, PMRAID_OPEN_READONLY);
	file_copy(other.a.text, own.a.text);
	assert_refused(MATCH(reading, own.dir.text), EINVAL);
	assert_refused(MATCH(inspecting, own.dir.text), EINVAL);
	file_copy(other.b.text, own.b.text);
	assert_refused(MATCH(reading, own.dir.text), ENOENT);
	assert_refused(MATCH(inspecting, own.dir.text), ENOENT);
	assert_ok(pmraid_close(reading));
	assert_ok(pmraid_close(inspecting));
}

static void failed_and_replaced_members_and_spares_may_lie_beside(void **state)
{
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own"), clone = clone_pair(fix, &own);
	struct path next = path_join(own.dir.text, "c"), spare = path_join(own.dir.text, "d");

	fix->vol = open_name(own.dir.text, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_ok(MATCH(fix->vol, own.dir.text));
	assert_refused(MATCH(fix->vol, own.a.text), ENOENT);
	assert_ok(pmraid_replace(fix->vol, 0, next.text, 0));
	assert_ok(MATCH(fix->vol, next.text));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	assert_ok(MATCH(fix->vol, own.dir.text));
	assert_refused(MATCH(fix->vol, spare.text), ENOENT);
	assert_ok(MATCH(fix->vol, own.dir.text, clone.a.text));
	write_to(clone.a.text);
	assert_refused(MATCH(fix->vol, own.dir.text, clone.a.text), ENOTUNIQ);
}

static void a_file_may_be_found_twice(void **state)
{
	static const uint64_t kinds[] = { 0, PMRAID_OPEN_INSPECT };
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own");

	fix->vol = open_name(own.dir.text, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	fixture_close(fix);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		fix->vol = open_name(own.dir.text, kinds[i]);
		assert_ok(MATCH(fix->vol, own.dir.text));
		assert_ok(MATCH(fix->vol, own.dir.text, own.a.text, own.b.text));
		fixture_close(fix);
	}
}

static void a_plan_matches_nothing(void **state)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_CREATE_DRY_RUN |
							  PMRAID_CREATE_FORCE,
						 .level = PMRAID_LEVEL_1,
						 .name = "books" };
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own");

	mount_point = own.dir.text;
	assert_ok(pmraid_create(&fix->vol, (const char *[]){ own.a.text, own.b.text }, 2, &opts));
	assert_refused(MATCH(fix->vol, own.dir.text), ENOENT);
	assert_refused(MATCH(fix->vol, "name=books"), ENOENT);
}

static void a_search_matches_only_what_it_would_find(void **state)
{
	struct fixture *fix = *state;
	struct pair own = make_pair(fix, "own"), clone = clone_pair(fix, &own);
	struct pmraid *cloned = open_name(clone.dir.text, 0);
	char uuid[64];

	mount_point = own.dir.text;
	snprintf(uuid, sizeof(uuid), "uuid=%s", volume_info(cloned).uuid);
	assert_refused(MATCH(cloned, "name=books"), ENOENT);
	assert_refused(MATCH(cloned, uuid), ENOENT);
	assert_ok(pmraid_close(cloned));

	fix->vol = open_name(own.dir.text, 0);
	assert_ok(MATCH(fix->vol, "name=books"));
	fixture_close(fix);

	fix->vol = open_name("name=books", 0);
	searches = 0;
	assert_ok(MATCH(fix->vol, "name=books"));
	assert_ok(MATCH(fix->vol, uuid));
	assert_refused(MATCH(fix->vol, "name=films"), ENOENT);
	assert_refused(MATCH(fix->vol, "name=films", own.a.text), EINVAL);
	assert_int_equal(searches, 0);
	assert_sys(rename(own.dir.text, path_join(fix->dir.text, "moved").text));
	assert_sys(rename(clone.dir.text, own.dir.text));
	assert_refused(MATCH(fix->vol, "name=books"), ENOENT);
}

static int match_in_child(void *arg)
{
	struct fixture *fix = arg;

	return -MATCH(fix->vol, fix->dir.text);
}

static void bad_calls_are_refused(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	assert_ok(pmraid_match(fix->vol, fix->members, 3));
	assert_refused(pmraid_match(NULL, fix->members, 3), EINVAL);
	assert_refused(pmraid_match(fix->vol, NULL, 3), EINVAL);
	assert_refused(pmraid_match(fix->vol, fix->members, 0), EINVAL);
	assert_refused(MATCH(fix->vol, fix->members[0], ""), EINVAL);
	assert_refused(MATCH(fix->vol, "uuid=7"), EINVAL);
	assert_refused(MATCH(fix->vol, fix->members[0], "ftp://there"), ENOTSUP);
	assert_int_equal(child_run(match_in_child, fix), EBADF);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(any_name_of_a_member_matches_and_no_copy_does),
		FIXTURE_TEST(members_are_followed_and_not_their_paths),
		FIXTURE_TEST(a_member_that_is_overwritten_in_place_is_not_the_same),
		FIXTURE_TEST(failed_and_replaced_members_and_spares_may_lie_beside),
		FIXTURE_TEST(a_file_may_be_found_twice),
		FIXTURE_TEST(a_plan_matches_nothing),
		FIXTURE_TEST(a_search_matches_only_what_it_would_find),
		FIXTURE_TEST(bad_calls_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
