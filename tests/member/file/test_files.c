/* SPDX-License-Identifier: BSD-3-Clause */
/* Making, opening and mapping files. */
#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "places.h"

#define NOBODY 65534

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_sys(stat(path, &status));
	return status;
}

static void assert_allocated(const char *path)
{
	assert_true((uint64_t)status_of(path).st_blocks * 512 >= FILE_BYTES);
}

static void a_new_file_is_private_allocated_and_as_planned(void **state)
{
	struct member *planned = NULL, *member;
	mode_t mask = umask(0777);

	(void)state;
	assert_ok(member_plan(place.file.text, FILE_BYTES, &planned));
	assert_false(file_exists(place.file.text));
	member = must_make(place.file.text);
	umask(mask);
	assert_int_equal(status_of(place.file.text).st_mode & 0777, 0600);
	assert_allocated(place.file.text);
	assert_int_equal(member->bytes, planned->bytes);
	assert_int_equal(member->persistence, planned->persistence);
	assert_int_equal((uintptr_t)member->base % (2 * MIB), 0);
	member_unmake(member);
	assert_false(file_exists(place.file.text));
	member_close(member);
	member_close(planned);
}

static void a_replacement_takes_the_owner_and_mode_of_its_model(void **state)
{
	struct path path = path_join(place.dir.text, "new");
	struct member *model = must_make(place.file.text);
	struct member *member = NULL;

	(void)state;
	assert_sys(chmod(place.file.text, 0640));
	if (geteuid() == 0)
		assert_sys(chown(place.file.text, NOBODY, NOBODY));
	assert_ok(member_make(path.text, FILE_BYTES, model, &member));
	assert_int_equal(status_of(path.text).st_mode & 0777, 0640);
	assert_int_equal(status_of(path.text).st_uid, status_of(place.file.text).st_uid);
	member_close(member);
	member_close(model);
}

static int open_with_granularity(void *granularity)
{
	struct member *member;
	struct statfs file_system;
	bool in_memory;

	/* NOLINTNEXTLINE(concurrency-mt-unsafe): a forked child has one thread */
	assert_sys(setenv("PMEM2_FORCE_GRANULARITY", granularity, 1));
	assert_sys(statfs(place.dir.text, &file_system));
	in_memory = file_system.f_type == TMPFS_MAGIC;
	member = must_open(place.file.text, MEMBER_WRITE);
	assert_int_equal(member->persistence,
			 in_memory ? PMRAID_PERSISTENCE_VOLATILE : PMRAID_PERSISTENCE_PAGE);
	assert_int_equal(member->sync, !in_memory);
	assert_int_equal(member->flush, in_memory);
	assert_int_equal(member->node, -1);
	member_close(member);
	return 0;
}

static void a_forced_granularity_skips_no_flush_or_msync(void **state)
{
	(void)state;
	file_resize(place.file.text, FILE_BYTES);
	assert_int_equal(child_run(open_with_granularity, ""), 0);
	assert_int_equal(child_run(open_with_granularity, "CACHE_LINE"), 0);
	assert_int_equal(child_run(open_with_granularity, "BYTE"), 0);
}

static void making_never_touches_what_exists(void **state)
{
	struct path link = path_join(place.dir.text, "link");
	struct member *member;

	(void)state;
	assert_sys(symlink(place.file.text, link.text));
	assert_refused(member_make(link.text, FILE_BYTES, NULL, &member), EEXIST);
	assert_message_has("symbolic link");
	assert_false(file_exists(place.file.text));
	file_resize(place.file.text, 5);
	assert_refused(member_make(place.file.text, FILE_BYTES, NULL, &member), EEXIST);
	assert_int_equal(file_size(place.file.text), 5);
	assert_refused(member_plan("/dev/dax999.9", FILE_BYTES, &member), ENOENT);
}

static void space_is_counted_over_all_members(void **state)
{
	struct member *planned[8] = { 0 };
	struct statvfs status;

	(void)state;
	assert_sys(statvfs(place.dir.text, &status));
	for (size_t i = 0; i < COUNT_OF(planned); i++)
		assert_ok(member_plan(place.file.text, status.f_bavail * status.f_frsize / 4,
				      &planned[i]));
	assert_ok(member_check_space(planned, 1));
	assert_refused(member_check_space(planned, COUNT_OF(planned)), ENOSPC);
	for (size_t i = 0; i < COUNT_OF(planned); i++)
		member_close(planned[i]);
	assert_refused(member_make(place.file.text, bit(60), NULL, planned), ENOSPC);
	assert_refused(member_make(place.file.text, UINT64_MAX, NULL, planned), EFBIG);
	assert_false(file_exists(place.file.text));
}

static void set_limit(unsigned resource, rlim_t value)
{
	struct rlimit limit;

	assert_sys(getrlimit(resource, &limit));
	limit.rlim_cur = value;
	assert_sys(setrlimit(resource, &limit));
}

static int make_over_the_size_limit(void *unused)
{
	struct member *member;

	(void)unused;
	set_limit(RLIMIT_FSIZE, MIB);
	return -member_make(place.file.text, FILE_BYTES, NULL, &member);
}

/* Runs out of descriptors at each step in turn, until there are enough. */
static int make_with_few_descriptors(void *unused)
{
	struct member *member = NULL;
	rlim_t limit = 0;
	int err;

	(void)unused;
	do {
		set_limit(RLIMIT_NOFILE, limit++);
		err = member_make(place.file.text, FILE_BYTES, NULL, &member);
		set_limit(RLIMIT_NOFILE, 256);
		assert_int_equal(file_exists(place.file.text), !err);
	} while (err == -EMFILE);
	member_close(member);
	assert_true(limit > 1);
	return -err;
}

static void limits_are_reported_and_leave_nothing(void **state)
{
	(void)state;
	assert_int_equal(child_run(make_over_the_size_limit, NULL), EFBIG);
	assert_false(file_exists(place.file.text));
	assert_int_equal(child_run(make_with_few_descriptors, NULL), 0);
}

static int open_unprivileged(void *unused)
{
	struct member *member;

	(void)unused;
	if (geteuid() == 0)
		assert_sys(setuid(NOBODY));
	assert_refused(member_open(place.file.text, MEMBER_WRITE, NULL, &member), EACCES);
	assert_message_has(place.file.text);
	member_close(must_open(place.file.text, MEMBER_READ));
	assert_refused(member_plan(path_join(place.dir.text, "new").text, MIB, &member), EACCES);
	_exit(0); /* a leak checker could not attach after the change of user */
}

static void denied_access_is_not_absence(void **state)
{
	(void)state;
	file_resize(place.file.text, FILE_BYTES);
	assert_sys(chmod(place.file.text, 0444));
	assert_sys(chmod(place.dir.text, 0555));
	assert_int_equal(child_run(open_unprivileged, NULL), 0);
	assert_sys(chmod(place.dir.text, 0700));
}

static void what_cannot_be_a_member_is_refused_at_once(void **state)
{
	struct path fifo = path_join(place.dir.text, "fifo");
	struct member *member;

	(void)state;
	assert_sys(mkfifo(fifo.text, 0600));
	assert_refused(member_open(fifo.text, MEMBER_READ, NULL, &member), EINVAL);
	assert_refused(member_open(place.dir.text, MEMBER_READ, NULL, &member), EINVAL);
	assert_refused(member_open("/dev/null", MEMBER_READ, NULL, &member), EINVAL);
	assert_refused(member_open(place.file.text, MEMBER_READ, NULL, &member), ENOENT);
	file_resize(place.file.text, 100);
	assert_refused(member_open(place.file.text, MEMBER_READ, NULL, &member), ENODATA);
}

static void allocating_keeps_the_size_and_contents(void **state)
{
	struct member *member;

	(void)state;
	file_resize(place.file.text, FILE_BYTES + 100);
	file_write(place.file.text, "kept", 5, MIB);
	member = must_open(place.file.text, MEMBER_WRITE);
	assert_int_equal(member->bytes, FILE_BYTES);
	assert_ok(member_allocate(member));
	assert_allocated(place.file.text);
	assert_int_equal(file_size(place.file.text), FILE_BYTES + 100);
	assert_string_equal(member->base + MIB, "kept");
	member_close(member);
}

static void clearing_brings_back_only_its_pages(void **state)
{
	struct member *member = must_make(place.file.text);
	uint64_t page = member->align;
	char stored;

	(void)state;
	memset(member->base, 1, 3 * page);
	assert_sys(mprotect(member->base + page, page, PROT_NONE));
	assert_ok(member_clear(member, page, page));
	assert_allocated(place.file.text);
	member->base[page] = 2;
	file_read(place.file.text, &stored, 1, page);
	assert_int_equal(stored, 2);
	assert_int_equal(member->base[page - 1], 1);
	assert_int_equal(member->base[2 * page], 1);
	member_close(member);
}

static void a_shrunken_file_is_noticed_and_not_regrown(void **state)
{
	struct member *member = must_make(place.file.text);

	(void)state;
	assert_false(member_has_vanished(member));
	file_resize(place.file.text, MIB);
	assert_true(member_has_vanished(member));
	member_prefault(member);
	assert_refused(member_clear(member, 2 * MIB, member->align), EIO);
	assert_int_equal(file_size(place.file.text), MIB);
	member_close(member);
}

static void a_view_shares_the_bytes_but_not_the_lock(void **state)
{
	struct member *member = must_make(place.file.text);
	char *view = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)state;
	assert_int_equal(member_map_at(member, view, FILE_BYTES, MIB, true), -ERANGE);
	assert_int_equal(member_map_at(member, view, MIB, MIB, true), 0);
	view[1] = 3;
	assert_int_equal(member->base[MIB + 1], 3);
	member_close(member);
	member_close(must_open(place.file.text, MEMBER_WRITE));
	assert_sys(munmap(view, MIB));
}

static void the_health_of_an_ordinary_file_is_unknown(void **state)
{
	struct member_health health = { 1, 1, true };
	struct member *member = must_make(place.file.text);

	(void)state;
	member_read_health(member, &health);
	assert_int_equal(health.device_id, 0);
	assert_false(health.lists_bad_blocks);
	assert_false(damage_touches(&member->damage, 0, member->bytes));
	member_close(member);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		on_both(a_new_file_is_private_allocated_and_as_planned),
		on_both(a_replacement_takes_the_owner_and_mode_of_its_model),
		on_both(a_forced_granularity_skips_no_flush_or_msync),
		on_both(making_never_touches_what_exists),
		on_disk(space_is_counted_over_all_members),
		on_both(limits_are_reported_and_leave_nothing),
		on_both(denied_access_is_not_absence),
		on_tmpfs(what_cannot_be_a_member_is_refused_at_once),
		on_both(allocating_keeps_the_size_and_contents),
		on_both(clearing_brings_back_only_its_pages),
		on_both(a_shrunken_file_is_noticed_and_not_regrown),
		on_both(a_view_shares_the_bytes_but_not_the_lock),
		on_both(the_health_of_an_ordinary_file_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
