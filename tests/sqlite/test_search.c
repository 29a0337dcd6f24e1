/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A journal or WAL whose top is not recorded is found on a volume that has grown, or the database
 * is refused. release.sh has such files made by the release itself.
 */
#include <signal.h>

#include "growth.h"
#include "process.h"

#define ROWS 400

/* The first 8 bytes of each, as get_word() reads them. */
#define JOURNAL_MAGIC UINT64_C(0xd763a120f905d5d9)
#define WAL_MAGIC UINT64_C(0x18e22d0082067f37)

static uint64_t magic_of(bool wal)
{
	return wal ? WAL_MAGIC : JOURNAL_MAGIC;
}

/* As leave_side_file(), but in the release's form. Return: where the file starts. */
static uint64_t leave_old_side_file(struct fixture *fix, bool wal, unsigned version)
{
	uint64_t start;

	leave_side_file(fix, version);
	start = get_word(fix, TOP_AT) - SEGMENT;
	put_word(fix, start, (get_word(fix, start) & ~UINT64_C(0xff)) | (magic_of(wal) & 0xff));
	put_word(fix, VERSION_AT, 1);
	return start;
}

static void make_database(struct fixture *fix, bool wal)
{
	make_volume(fix, PMRAID_LEVEL_0, 1);
	make_rows(fix, wal, ROWS);
}

static void check_rows(struct fixture *fix, const char *parameters, unsigned version)
{
	sqlite3 *db = connect_volume(fix, parameters);

	assert_rows(db, ROWS, version);
	disconnect(db);
}

static void assert_not_found(struct fixture *fix)
{
	uint64_t members = scratch_digest(fix->dir.text);
	sqlite3 *db;

	assert_int_equal(try_connect(&db, "file:%s?vfs=pmraid", fix->dir.text), SQLITE_CORRUPT);
	assert_cause_has("without saying where");
	assert_int_equal(scratch_digest(fix->dir.text), members);
}

/* Each round leaves a whole journal or WAL behind, of an older version, at a top that was. */
static void the_newest_of_several_is_found(void **state)
{
	struct fixture *fix = *state;

	for (unsigned wal = 0; wal < 2; wal++) {
		make_database(fix, wal);
		for (unsigned version = 1; version <= 4; version++) {
			leave_old_side_file(fix, wal, version);
			for (unsigned i = 0; i < version % 3; i++)
				grow_idle(fix, 5 * STEP);
			if (wal)
				check_rows(fix, "&mode=ro", version);
			check_rows(fix, "", version);
		}
	}
}

/* Segments of the free space and of the file's own tail start as the file does. */
static void lookalikes_and_zeros_do_not_mislead(void **state)
{
	struct fixture *fix = *state;

	for (unsigned wal = 0; wal < 2; wal++) {
		uint64_t start, end;

		make_database(fix, wal);
		start = leave_old_side_file(fix, wal, 1);
		end = start - get_word(fix, wal ? WAL_LENGTH_AT : JOURNAL_LENGTH_AT);
		for (uint64_t at = 2 * MIB; at + SEGMENT < end; at += 3 * SEGMENT)
			put_word(fix, at, magic_of(wal));
		/* Half of the WAL is not committed, so no frame that counts is harmed. */
		if (wal) {
			put_word(fix, start - 9 * SEGMENT, 0);
			put_word(fix, start - 10 * SEGMENT, WAL_MAGIC);
		}
		grow_idle(fix, STEP);
		check_rows(fix, "", 1);
	}
}

static int commit_and_die(void *fix)
{
	run_sql(connect_spilling(fix), "INSERT INTO ballast VALUES (1)");
	return raise(SIGKILL);
}

/* The commit reuses frames that were not committed, so it changes no length in the header. */
static void the_first_write_records_the_top(void **state)
{
	struct fixture *fix = *state;
	uint64_t start, length;

	make_database(fix, true);
	start = leave_old_side_file(fix, true, 1);
	length = get_word(fix, WAL_LENGTH_AT);
	put_word(fix, TOP_AT, 0);
	grow_idle(fix, STEP);
	assert_int_equal(child_run(commit_and_die, fix), -SIGKILL);
	assert_int_equal(get_word(fix, WAL_LENGTH_AT), length);
	assert_int_equal(get_word(fix, VERSION_AT), 3);
	assert_int_equal(get_word(fix, TOP_AT), start + SEGMENT);
	check_rows(fix, "", 1);
}

static void what_cannot_be_told_is_refused(void **state)
{
	struct fixture *fix = *state;

	for (unsigned wal = 0; wal < 2; wal++) {
		uint64_t start, first;

		make_database(fix, wal);
		start = leave_old_side_file(fix, wal, 1);
		first = get_word(fix, start);
		grow_idle(fix, STEP);
		/* Other data in the new space: at its top, and lower. */
		for (uint64_t at = fix->size - SEGMENT; at > start; at -= 4 * SEGMENT) {
			put_word(fix, at, magic_of(!wal));
			assert_not_found(fix);
			put_word(fix, at, 0);
		}
		/* With its start gone, an older file must not stand in for it. */
		put_word(fix, 12 * MIB, first);
		put_word(fix, start, 0);
		assert_not_found(fix);
		put_word(fix, start, first);
		check_rows(fix, "", 1);
	}
}

static void write_image(struct fixture *fix, const char *image, size_t len)
{
	fixture_open(fix, 0);
	assert_ok(pmraid_write(fix->vol, image, len, 0, 0));
	fixture_close(fix);
}

/* The image does not reach the later WAL, which would replay commits that it never had. */
static void an_old_image_is_not_given_a_later_wal(void **state)
{
	static char image[24 * MIB];
	struct fixture *fix = *state;

	make_database(fix, true);
	leave_old_side_file(fix, true, 1);
	fixture_open(fix, 0);
	assert_int_equal(pmraid_size(fix->vol), sizeof(image));
	assert_ok(pmraid_read(fix->vol, image, sizeof(image), 0));
	fixture_close(fix);
	grow_idle(fix, 4 * STEP);
	check_rows(fix, "", 1);
	leave_side_file(fix, 2);
	write_image(fix, image, sizeof(image));
	assert_not_found(fix);

	/* The two remedies that the message gives. */
	put_word(fix, JOURNAL_LENGTH_AT, 0);
	put_word(fix, WAL_LENGTH_AT, 0);
	check_rows(fix, "", 0);
	make_volume(fix, PMRAID_LEVEL_0, 2);
	write_image(fix, image, sizeof(image));
	check_rows(fix, "", 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_newest_of_several_is_found),
		FIXTURE_TEST(lookalikes_and_zeros_do_not_mislead),
		FIXTURE_TEST(the_first_write_records_the_top),
		FIXTURE_TEST(what_cannot_be_told_is_refused),
		FIXTURE_TEST(an_old_image_is_not_given_a_later_wal),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
