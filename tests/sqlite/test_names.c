/* SPDX-License-Identifier: BSD-3-Clause */
/* What a URI leads to while another connection is open, and what is said of its parameters. */
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"

#define WHO "SELECT name FROM who"

struct place {
	struct path dir, members[2];
};

static struct place make_place(const struct fixture *fix, const char *name)
{
	struct place place = { .dir = path_join(fix->dir.text, name) };

	assert_sys(mkdir(place.dir.text, 0700));
	place.members[0] = path_join(place.dir.text, "a");
	place.members[1] = path_join(place.dir.text, "b");
	return place;
}

static sqlite3 *connect_place(const struct place *place)
{
	sqlite3 *db;

	assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid", place->dir.text), SQLITE_OK);
	return db;
}

static void sign(const struct place *place, const char *name)
{
	sqlite3 *db = connect_place(place);

	run_sql(db, "DROP TABLE IF EXISTS who; CREATE TABLE who AS SELECT '%s' AS name", name);
	disconnect(db);
}

static struct place make_database(const struct fixture *fix, const char *name)
{
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = MEMBER_BYTES };
	struct place place = make_place(fix, name);
	const char *members[] = { place.members[0].text, place.members[1].text };
	struct pmraid *vol;

	assert_ok(pmraid_create(&vol, members, 2, &opts));
	assert_ok(pmraid_close(vol));
	sign(&place, name);
	return place;
}

/* A database that says "second", and is a clone of the first or no kin of it. */
static struct place make_second(const struct fixture *fix, const struct place *first, bool clone)
{
	struct place place;

	if (!clone)
		return make_database(fix, "second");
	place = make_place(fix, "second");
	for (unsigned i = 0; i < 2; i++)
		file_copy(first->members[i].text, place.members[i].text);
	sign(&place, "second");
	return place;
}

static void assert_leads_to(const struct place *place, const char *name)
{
	sqlite3 *db = connect_place(place);
	struct path found = query_text(db, WHO);

	assert_string_equal(found.text, name);
	disconnect(db);
}

static void swap(const struct path *one, const struct path *other)
{
	struct path aside = path_join(one->text, "");

	aside.text[strlen(aside.text) - 1] = '~';
	assert_sys(rename(one->text, aside.text));
	assert_sys(rename(other->text, one->text));
	assert_sys(rename(aside.text, other->text));
}

static void another_volume_at_the_same_path_is_told_apart(void **state)
{
	for (unsigned clone = 0; clone < 2; clone++) {
		struct place first = make_database(*state, "first");
		struct place second = make_second(*state, &first, clone);
		sqlite3 *keeper = connect_place(&first), *db;

		assert_leads_to(&first, "first");
		assert_leads_to(&second, "second");
		swap(&first.dir, &second.dir);
		assert_leads_to(&first, "second");
		assert_leads_to(&second, "first");

		swap(&first.members[0], &second.members[0]);
		assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid", first.dir.text),
				 SQLITE_CANTOPEN);
		assert_cause_has(clone ? "is a copy" : "another volume");
		swap(&first.members[1], &second.members[1]);
		assert_leads_to(&first, "first");

		for (unsigned i = 0; i < 2; i++)
			assert_sys(rename(second.members[i].text, first.members[i].text));
		assert_leads_to(&first, "second");
		disconnect(keeper);
		scratch_remove(first.dir.text);
		scratch_remove(second.dir.text);
	}
}

/* The keeper's handle may still have the files locked, so the new connection may have to wait. */
static void a_volume_that_is_copied_over_the_members_is_told_apart(void **state)
{
	for (unsigned clone = 0; clone < 2; clone++) {
		struct place first = make_database(*state, "first");
		struct place second = make_second(*state, &first, clone);
		sqlite3 *keeper, *db;
		struct path found;

		assert_int_equal(try_connect(&keeper, "file:%s?vfs=pmraid&mode=ro", first.dir.text),
				 SQLITE_OK);
		for (unsigned i = 0; i < 2; i++)
			file_copy(second.members[i].text, first.members[i].text);
		db = connect_place(&first);
		disconnect(keeper);
		found = query_text(db, WHO);
		assert_string_equal(found.text, "second");
		disconnect(db);
		scratch_remove(first.dir.text);
		scratch_remove(second.dir.text);
	}
}

static void only_the_first_connection_opens_the_members(void **state)
{
	struct place place = make_database(*state, "first");
	int watch = inotify_init1(IN_NONBLOCK);
	char events[4096];
	sqlite3 *keeper;

	assert_sys(watch);
	for (unsigned i = 0; i < 2; i++)
		assert_sys(inotify_add_watch(watch, place.members[i].text, IN_OPEN));
	keeper = connect_place(&place);
	assert_true(read(watch, events, sizeof(events)) > 0);
	assert_leads_to(&place, "first");
	assert_int_equal(read(watch, events, sizeof(events)), -1);
	disconnect(keeper);
	close(watch);
}

static void a_parameter_that_is_ignored_is_named_in_the_log(void **state)
{
	static const char *const cases[][2] = {
		{ "&degrade=1", "parameter 'degrade' is ignored; did you mean 'degraded'?" },
		{ "&Mode=ro", "'Mode' is ignored; did you mean 'mode'?" },
		{ "&100%25s=1", "'100%s' is ignored; this VFS adds only degraded" },
		{ "&nolock=maybe", "nolock=maybe is neither on nor off" },
		{ "&reserve=lots", "reserve=lots is not a number" },
		{ "&degraded=0&degraded=1", "'degraded' is given more than once; only the first" },
		{ "&mode=rwc&mode=rw", "'mode' is given more than once; only the last" },
	};
	struct fixture *fix = *state;
	unsigned warnings = times_logged(SQLITE_WARNING);
	sqlite3 *db;

	make_volume(fix, PMRAID_LEVEL_1, 2);
	disconnect(connect_volume(fix, "&degraded=1&prefault=no&timeout=2&mode=rw&cache=private"
				       "&immutable=0&nolock=off&psow=1&modeof=x&readonly_shm=0"));
	assert_int_equal(times_logged(SQLITE_WARNING), warnings);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		disconnect(connect_volume(fix, cases[i][0]));
		assert_int_equal(times_logged(SQLITE_WARNING), ++warnings);
		if (!strstr(last_warning(), cases[i][1]))
			fail_test("%s gave \"%s\"", cases[i][0], last_warning());
	}
	assert_sys(unlink(fix->members[0]));
	assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid&degrade=1", fix->dir.text),
			 SQLITE_CANTOPEN);
	assert_int_equal(times_logged(SQLITE_WARNING), warnings + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(another_volume_at_the_same_path_is_told_apart),
		FIXTURE_TEST(a_volume_that_is_copied_over_the_members_is_told_apart),
		FIXTURE_TEST(only_the_first_connection_opens_the_members),
		FIXTURE_TEST(a_parameter_that_is_ignored_is_named_in_the_log),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
