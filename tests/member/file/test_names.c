/* SPDX-License-Identifier: BSD-3-Clause */
/* Names, identities and lists of members. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "places.h"

static void assert_resolves(const char *name, const char *expected)
{
	char *path = NULL;

	assert_ok(member_resolve(name, &path));
	assert_string_equal(path, expected);
	free(path);
}

static void names_become_absolute_paths(void **state)
{
	char *path;

	(void)state;
	assert_sys(chdir(place.dir.text));
	path = realpath(".", NULL);
	assert_resolves("./a b//", path_join(path, "a b").text);
	assert_resolves("./dax1.0", path_join(path, "dax1.0").text);
	assert_resolves("namespace1.0x", path_join(path, "namespace1.0x").text);
	free(path);
	assert_sys(chdir("/"));
	assert_resolves("x/../.y", "/x/../.y");
	assert_resolves("//", "/");
	assert_resolves("dax1.0", "/dev/dax1.0");
	assert_refused(member_resolve("", &path), EINVAL);
	assert_refused(member_resolve("namespace999.9", &path), ENODEV);
	assert_message_has("namespace999.9");
}

static struct path here(const char *name)
{
	return path_join(place.dir.text, name);
}

static bool same(const char *first, const char *second)
{
	struct member_identity a, b;

	memset(&a, 1, sizeof(a));
	memset(&b, 2, sizeof(b));
	assert_ok(member_identify(here(first).text, &a));
	assert_ok(member_identify(here(second).text, &b));
	return memcmp(&a, &b, sizeof(a)) == 0;
}

static void identity_sees_through_links(void **state)
{
	(void)state;
	file_resize(here("a").text, 1);
	file_resize(here("b").text, 1);
	assert_sys(link(here("a").text, here("hard").text));
	assert_sys(symlink("a", here("soft").text));
	assert_sys(symlink(".", here("self").text));
	assert_true(same("a", "hard"));
	assert_true(same("a", "soft"));
	assert_true(same("new", "self/new"));
	assert_false(same("a", "b"));
	assert_false(same("new", "newer"));
}

static void a_directory_lists_each_possible_member_once(void **state)
{
	struct path_list list;

	(void)state;
	file_resize(here("z").text, MIB);
	file_resize(here("m").text, MIB);
	file_resize(here("small").text, MIB - 1);
	assert_sys(link(here("m").text, here("n").text));
	assert_sys(symlink("z", here("a").text));
	assert_sys(symlink("nothing", here("dangling").text));
	assert_sys(mkfifo(here("fifo").text, 0600));
	assert_sys(mkdir(here("sub").text, 0700));
	file_resize(here("sub/deep").text, MIB);
	file_resize(here("sub/linked").text, MIB);
	assert_sys(symlink("sub/linked", here("b").text));
	assert_ok(member_list_directory(here("").text, MIB, &list));
	assert_int_equal(list.count, 3);
	assert_string_equal(list.paths[0], here("b").text);
	assert_string_equal(list.paths[1], here("m").text);
	assert_string_equal(list.paths[2], here("z").text);
	path_list_free(&list);
	assert_refused(member_list_directory(here("nothing").text, MIB, &list), ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		on_tmpfs(names_become_absolute_paths),
		on_both(identity_sees_through_links),
		on_both(a_directory_lists_each_possible_member_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
