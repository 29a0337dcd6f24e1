/* SPDX-License-Identifier: BSD-3-Clause */
/* Making, describing and wiping volumes. A refusal changes nothing and leaves no file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "model.h"
#include "process.h"

#define OPTS(...)                                                                                  \
	(&(struct pmraid_create_opts){ .sz = sizeof(struct pmraid_create_opts), __VA_ARGS__ })
/* Options that would make files of the least size. */
#define LEVEL(suffix, ...)                                                                         \
	OPTS(.level = PMRAID_LEVEL_##suffix, .member_bytes = MEMBER_BYTES, __VA_ARGS__)
#define assert_create_refused(fix, count, opts, error)                                             \
	assert_refused(create_changing_nothing(fix, count, opts), error)

static int create_changing_nothing(struct fixture *fix, size_t count,
				   const struct pmraid_create_opts *opts)
{
	uint64_t digest = scratch_digest(fix->dir.text);
	unsigned descriptors = count_descriptors();
	unsigned mappings = count_mappings(fix->dir.text);
	struct pmraid *vol = NULL;
	int result = pmraid_create(&vol, fix->members, count, opts);

	if (result == 0)
		assert_ok(pmraid_close(vol));
	if (scratch_digest(fix->dir.text) != digest)
		fail_test("create gave %d and changed the directory", result);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings(fix->dir.text), mappings);
	return result;
}

static void bad_options_are_refused(void **state)
{
	struct fixture *fix = *state;
	char long_name[PMRAID_NAME_BYTES + 1] = { 0 };

	memset(long_name, 'n', PMRAID_NAME_BYTES);
	assert_create_refused(fix, 3, NULL, EINVAL);
	assert_create_refused(fix, 3, OPTS(.member_bytes = MEMBER_BYTES), EINVAL);
	assert_message_has("level");
	/* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): bad values, on purpose */
	assert_create_refused(fix, 3, LEVEL(10 + 1, .flags = 0), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .placement = PMRAID_PLACE_ACROSS_NODES + 1), EINVAL);
	/* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
	assert_create_refused(fix, 3, LEVEL(5, .flags = UINT64_C(1) << 40), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .flags = PMRAID_OPEN_READONLY), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .chunk_bytes = 2 * KIB), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .chunk_bytes = 12 * KIB), EINVAL);
	assert_message_has("chunk");
	assert_create_refused(fix, 3, LEVEL(5, .chunk_bytes = 2048 * MIB), EINVAL);
	assert_create_refused(fix, 3, LEVEL(0, .chunk_bytes = 32 * MIB), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .name = long_name), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .name = "two\nlines"), EINVAL);
	assert_create_refused(fix, 3, LEVEL(5, .name = "not \xff UTF-8"), EINVAL);
	assert_create_refused(fix, 3, OPTS(.level = PMRAID_LEVEL_5), EINVAL);
	assert_create_refused(fix, 3, OPTS(.level = PMRAID_LEVEL_5, .member_bytes = 31 * MIB),
			      EINVAL);
}

static void wrong_member_counts_are_refused(void **state)
{
	struct fixture *fix = *state;
	const char *too_many[PMRAID_MAX_MEMBERS + 1];
	struct path extra = path_join(fix->dir.text, "extra");

	assert_create_refused(fix, 0, LEVEL(0, .flags = 0), EINVAL);
	assert_create_refused(fix, 1, LEVEL(1, .flags = 0), EINVAL);
	assert_create_refused(fix, 2, LEVEL(4, .flags = 0), EINVAL);
	assert_create_refused(fix, 2, LEVEL(5, .flags = 0), EINVAL);
	assert_create_refused(fix, 3, LEVEL(6, .flags = 0), EINVAL);
	assert_create_refused(fix, 2, LEVEL(10, .flags = 0), EINVAL);
	assert_create_refused(fix, 5, LEVEL(10, .flags = 0), EINVAL);
	memcpy(too_many, fix->members, sizeof(fix->members));
	too_many[PMRAID_MAX_MEMBERS] = extra.text;
	assert_refused(pmraid_create(&fix->vol, too_many, COUNT_OF(too_many), LEVEL(0, .flags = 0)),
		       EINVAL);
	assert_false(file_exists(too_many[0]));
}

static void a_member_named_twice_is_refused(void **state)
{
	struct fixture *fix = *state;
	struct path respelled = path_join(fix->dir.text, "./member0");

	fix->members[2] = respelled.text;
	assert_create_refused(fix, 3, LEVEL(5, .flags = 0), EINVAL);
	assert_message_has("member0");
	assert_create_refused(fix, 3, LEVEL(5, .flags = PMRAID_CREATE_DRY_RUN), EINVAL);
	fix->members[2] = fix->paths[2].text;
	file_resize(fix->members[0], MEMBER_BYTES);
	assert_sys(link(fix->members[0], fix->members[2]));
	assert_create_refused(fix, 3, LEVEL(5, .flags = PMRAID_CREATE_FORCE), EINVAL);
	assert_sys(unlink(fix->members[2]));
	assert_sys(symlink("member0", fix->members[2]));
	assert_create_refused(fix, 3, LEVEL(5, .flags = 0), EINVAL);
}

static void unusable_members_are_refused(void **state)
{
	struct fixture *fix = *state;
	struct path nowhere = path_join(fix->dir.text, "nowhere/member");

	file_resize(fix->members[1], 31 * MIB);
	assert_create_refused(fix, 2, LEVEL(1, .flags = 0), EINVAL);
	assert_message_has("member1");
	assert_sys(unlink(fix->members[1]));
	assert_sys(mkfifo(fix->members[1], 0600));
	assert_create_refused(fix, 2, LEVEL(1, .flags = 0), EINVAL);
	fix->members[1] = nowhere.text;
	assert_create_refused(fix, 2, LEVEL(1, .flags = 0), ENOENT);
	assert_message_has("nowhere");
}

static void too_little_space_is_refused(void **state)
{
	struct fixture *fix = *state;
	struct statvfs fs;
	uint64_t too_much;

	assert_sys(statvfs(fix->dir.text, &fs));
	if (!fs.f_blocks)
		skip(); /* no limit */
	too_much = (fs.f_blocks * fs.f_frsize / MIB + 64) * 2 * MIB;
	assert_create_refused(fix, 2, OPTS(.level = PMRAID_LEVEL_1, .member_bytes = too_much),
			      ENOSPC);
}

static void data_is_not_overwritten_without_force(void **state)
{
	const uint64_t places[] = { 0, MIB - 1, MEMBER_BYTES - MIB, MEMBER_BYTES - 1 };
	struct fixture *fix = *state;

	file_resize(fix->members[2], MEMBER_BYTES);
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		file_write(fix->members[2], "x", 1, places[i]);
		assert_create_refused(fix, 3, LEVEL(5, .flags = 0), EEXIST);
		assert_message_has("member2");
		assert_create_refused(fix, 3, LEVEL(5, .flags = PMRAID_CREATE_DRY_RUN), EEXIST);
		file_write(fix->members[2], "", 1, places[i]);
	}
	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	assert_create_refused(fix, 3, LEVEL(5, .flags = PMRAID_CREATE_FORCE), EBUSY);
	fixture_close(fix);
	assert_create_refused(fix, 3, LEVEL(5, .flags = 0), EEXIST);
}

static void create_over_and_check_zeros(struct fixture *fix, uint64_t flags)
{
	fixture_close(fix);
	assert_ok(pmraid_create(&fix->vol, fix->members, 3, LEVEL(5, .flags = flags)));
	model_check(fix, fix->size, 0);
	fix->away = SLOT(1);
	fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
	model_check(fix, fix->size, 0);
}

static void a_volume_over_old_bytes_reads_as_zeros(void **state)
{
	struct fixture *fix = *state;
	uint8_t *junk = must_alloc(MEMBER_BYTES);

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	fixture_close(fix);
	rng_fill(&fix->rng, junk, MEMBER_BYTES);
	file_write(fix->members[0], junk, MEMBER_BYTES, 0);
	create_over_and_check_zeros(fix, PMRAID_CREATE_FORCE);
	fixture_close(fix);

	/* Bytes in the middle do not count as data, so this needs no force. */
	assert_ok(pmraid_wipe(fix->members, 3, 0));
	file_write(fix->members[2], junk, MEMBER_BYTES - 2 * MIB, MIB);
	free(junk);
	create_over_and_check_zeros(fix, 0);
}

static void a_dry_run_describes_and_changes_nothing(void **state)
{
	struct fixture *fix = *state;
	uint64_t size;
	char byte;

	file_resize(fix->members[0], MEMBER_BYTES);
	file_write(fix->members[0], "x", 1, 0);
	assert_ok(create_changing_nothing(
		fix, 3, LEVEL(5, .flags = PMRAID_CREATE_DRY_RUN | PMRAID_CREATE_FORCE)));
	fix->shape = (struct shape){ .level = PMRAID_LEVEL_5, .members = 3 };
	assert_ok(fixture_try_create(fix, PMRAID_CREATE_DRY_RUN));
	size = fix->size;
	assert_int_equal(volume_info(fix->vol).member_count, 3);
	assert_false(file_exists(fix->members[2]));
	assert_refused(pmraid_read(fix->vol, &byte, 1, 0), EBADF);
	assert_refused(pmraid_write(fix->vol, "x", 1, 0, 0), EBADF);
	fixture_create(fix);
	assert_int_equal(fix->size, size);
}

static void options_of_any_size_are_understood(void **state)
{
	struct fixture *fix = *state;
	struct {
		struct pmraid_create_opts opts;
		uint64_t tail;
	} longer = { *LEVEL(0, .flags = PMRAID_CREATE_DRY_RUN), 1 };

	longer.opts.sz = sizeof(longer);
	assert_true(create_changing_nothing(fix, 1, &longer.opts) < 0);
	longer.tail = 0;
	assert_ok(create_changing_nothing(fix, 1, &longer.opts));
	longer.opts.name = "beyond\nsz, so not read";
	longer.opts.sz = offsetof(struct pmraid_create_opts, name);
	assert_ok(create_changing_nothing(fix, 1, &longer.opts));
	longer.opts.sz = 0;
	assert_create_refused(fix, 1, &longer.opts, EINVAL);
}

static void each_level_has_its_capacity_and_default_chunk(void **state)
{
	static const struct {
		enum pmraid_level level;
		unsigned data_members, tolerates, zones;
		uint64_t chunk_bytes;
	} levels[] = {
		{ PMRAID_LEVEL_0, 4, 0, 1, 2 * MIB },  { PMRAID_LEVEL_LINEAR, 4, 0, 4, 0 },
		{ PMRAID_LEVEL_1, 1, 3, 1, 0 },	       { PMRAID_LEVEL_4, 3, 1, 1, 64 * KIB },
		{ PMRAID_LEVEL_5, 3, 1, 1, 64 * KIB }, { PMRAID_LEVEL_6, 2, 2, 1, 64 * KIB },
		{ PMRAID_LEVEL_10, 2, 1, 1, 2 * MIB },
	};
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(levels); i++) {
		struct pmraid_info info;
		uint64_t metadata;

		fixture_create_as(fix, levels[i].level, 4, 0);
		info = volume_info(fix->vol);
		metadata = member_info(fix->vol, 0).data_offset;
		assert_true(metadata <= 16 * MIB && metadata % (2 * MIB) == 0);
		assert_int_equal(info.size_bytes,
				 levels[i].data_members * (MEMBER_BYTES - metadata));
		assert_int_equal(info.level, levels[i].level);
		assert_int_equal(info.state, PMRAID_STATE_HEALTHY);
		assert_int_equal(info.tolerates, levels[i].tolerates);
		assert_int_equal(info.tolerates_now, levels[i].tolerates);
		assert_int_equal(info.zone_count, levels[i].zones);
		assert_int_equal(info.chunk_bytes, levels[i].chunk_bytes);
	}
}

static void record_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	unsigned *calls = arg;

	assert_true(done_bytes <= total_bytes);
	++*calls;
}

static void new_files_are_private_allocated_and_described(void **state)
{
	const char *name = "donn\xc3\xa9"
			   "es \"1\"";
	struct fixture *fix = *state;
	struct pmraid_member_info member = { .sz = sizeof(member) };
	struct pmraid_zone_info zone = { .sz = sizeof(zone) };
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct pmraid_info info;
	struct stat status;
	unsigned calls = 0;

	assert_ok(pmraid_create(
		&fix->vol, fix->members, 3,
		LEVEL(5, .name = name, .progress = record_progress, .progress_arg = &calls)));
	assert_true(calls > 0);
	info = volume_info(fix->vol);
	assert_string_equal(info.name, name);
	assert_in_range(info.created, (uint64_t)time(NULL) - 600, (uint64_t)time(NULL) + 1);
	assert_int_equal(zone_info(fix->vol, 0).row_bytes, 128 * KIB);
	assert_refused(pmraid_zone_get_info(fix->vol, 1, &zone), ERANGE);
	assert_refused(pmraid_member_get_info(fix->vol, 3, &member), ERANGE);
	for (unsigned slot = 0; slot < 3; slot++) {
		assert_sys(stat(fix->members[slot], &status));
		assert_int_equal(status.st_mode & 07777, 0600);
		assert_int_equal(status.st_size, MEMBER_BYTES);
		assert_true((uint64_t)status.st_blocks * 512 >= MEMBER_BYTES);
		member = member_info(fix->vol, slot);
		assert_ok(pmraid_examine(fix->members[slot], &found));
		assert_int_equal(found.slot, slot);
		assert_int_equal(found.member_count, 3);
		assert_int_equal(found.level, PMRAID_LEVEL_5);
		assert_int_equal(found.size_bytes, info.size_bytes);
		assert_int_equal(found.data_offset, member.data_offset);
		assert_string_equal(found.name, name);
		assert_string_equal(found.volume_uuid, info.uuid);
		assert_string_equal(found.member_uuid, member.uuid);
		assert_string_equal(found.path, member.path);
	}
}

static void wipe_checks_every_member_before_it_changes_one(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = *state;
	uint64_t digest;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	model_write(fix, 100, fix->size - 100, 0);
	file_resize(fix->members[2], MEMBER_BYTES);
	file_write(fix->members[2], "x", 1, 0);
	assert_refused(pmraid_wipe(fix->members, 2, PMRAID_WIPE_FORCE), EBUSY);
	fixture_close(fix);
	digest = scratch_digest(fix->dir.text);
	assert_refused(pmraid_wipe(fix->members, 3, 0), EEXIST);
	assert_refused(pmraid_wipe(fix->members, 2, PMRAID_CREATE_FORCE), EINVAL);
	assert_int_equal(scratch_digest(fix->dir.text), digest);

	assert_ok(pmraid_wipe(fix->members, 3, PMRAID_WIPE_FORCE));
	assert_ok(pmraid_wipe(fix->members, 3, 0));
	assert_refused(pmraid_examine(fix->members[0], &found), ENODATA);
	assert_refused(fixture_try_open(fix, 0), ENOENT);
	assert_ok(pmraid_create(&fix->vol, fix->members, 3, LEVEL(5, .flags = 0)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(bad_options_are_refused),
		FIXTURE_TEST(wrong_member_counts_are_refused),
		FIXTURE_TEST(a_member_named_twice_is_refused),
		FIXTURE_TEST(unusable_members_are_refused),
		FIXTURE_TEST(too_little_space_is_refused),
		SLOW_FIXTURE_TEST(data_is_not_overwritten_without_force),
		FIXTURE_TEST(a_volume_over_old_bytes_reads_as_zeros),
		SLOW_FIXTURE_TEST(a_dry_run_describes_and_changes_nothing),
		FIXTURE_TEST(options_of_any_size_are_understood),
		SLOW_FIXTURE_TEST(each_level_has_its_capacity_and_default_chunk),
		FIXTURE_TEST(new_files_are_private_allocated_and_described),
		SLOW_FIXTURE_TEST(wipe_checks_every_member_before_it_changes_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
