/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Members that need space on a file system that is full.
 *
 * They have holes, on a small tmpfs that is mounted in a namespace of this program's own. Or, if
 * PMRAID_TEST_XFS names the top of a small XFS that may be filled, they share blocks with a copy.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "corrupt.h"
#include "reads.h"
#include "tamper.h"
#include "tmpfs.h"

#ifndef FICLONE /* <linux/fs.h> clashes with some versions of <sys/mount.h> */
#define FICLONE _IOW(0x94, 9, int)
#endif

#define DATA_AT (8 * MIB)
#define UNWRITTEN_AT (6 * MIB) /* in the volume; the start of a row on every level */
#define WRITERS 3

static const struct shape all_shapes[] = { PLAIN_SHAPES, REDUNDANT_SHAPES, STRIP_SHAPE };
static const struct shape redundant_shapes[] = { REDUNDANT_SHAPES, STRIP_SHAPES };
static const struct shape simple_shapes[] = { UNSTRIPED(1, 2), STRIPED(5, 4), STRIP_SHAPE };
static const struct shape checked_shapes[] = { CHECKED(1, 2, 0), CHECKED(5, 4, 4 * KIB) };
static const struct shape mapped_shapes[] = { STRIPED(0, 2), UNSTRIPED(1, 2) };

static struct path top;
static bool on_xfs;

static struct path filler(void)
{
	return path_join(top.text, "filler");
}

static void fill_xfs(void)
{
	int fd = assert_sys(open(filler().text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	off_t size = lseek(fd, 0, SEEK_END);

	for (off_t step = 64 * MIB; step >= (off_t)PAGE_BYTES; step /= 4)
		while (!fallocate(fd, 0, size, step))
			size += step;
	assert_int_equal(errno, ENOSPC);
	/* XFS holds some space back from fallocate(), and gives it to writes. */
	while (pwrite(fd, top.text, sizeof(top.text), size) > 0)
		size += (off_t)PAGE_BYTES;
	close(fd);
}

static void fill_up(void)
{
	if (on_xfs)
		fill_xfs();
	else
		tmpfs_limit(top.text, 0);
}

static void free_up(uint64_t bytes)
{
	uint64_t size = on_xfs && file_exists(filler().text) ? file_size(filler().text) : 0;

	if (!on_xfs)
		tmpfs_limit(top.text, bytes);
	else if (size)
		file_resize(filler().text, size > bytes ? size - bytes : 0);
}

static void make_room(void)
{
	free_up(1024 * MIB);
}

/*
 * Makes a member need space from an offset on, as fallocate --dig-holes or cp --reflink does. No
 * byte changes.
 */
static void take_space_of(const char *path, uint64_t from)
{
	int fd = assert_sys(open(path, O_RDWR | O_CLOEXEC));

	if (on_xfs) {
		char name[SCRATCH_PATH_BYTES + 8];
		int copy;

		(void)snprintf(name, sizeof(name), "%s.copy", path);
		copy = assert_sys(open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
		assert_sys(ioctl(copy, FICLONE, fd));
		if (from)
			assert_sys(fallocate(copy, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
					     (off_t)from));
		close(copy);
	} else {
		dig_holes(fd, from);
	}
	close(fd);
}

static void run_short(struct fixture *fix, uint64_t slots, uint64_t from)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (slots & SLOT(slot))
			take_space_of(fix->members[slot], from);
	fill_up();
}

static void start(struct fixture *fix, uint64_t flags)
{
	make_room();
	fixture_use_directory(fix, top.text);
	start_volume(fix, flags);
}

#define assert_no_space(call) (assert_refused(call, ENOSPC), assert_message_has("space"))

static void assert_unharmed(struct fixture *fix)
{
	assert_failed_slots(fix, 0);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
}

/*
 * After a write that was refused, each byte is old or new, and so is each whole page of page
 * strips. The model takes what is there.
 */
static void adopt(struct fixture *fix, const uint8_t *bytes, size_t len, uint64_t offset,
		  unsigned flags)
{
	uint8_t *found = must_alloc(len);
	size_t page = fix->shape.page_bytes;

	assert_ok(pmraid_read(fix->vol, found, len, offset));
	for (size_t at = page ? -offset % page : 0; page && at + page <= len; at += page)
		if (memcmp(found + at, bytes + at, page) != 0)
			model_compare(fix, found + at, page, offset + at);
	if (flags & PMRAID_WRITE_ATOMIC && memcmp(found, bytes, len) != 0)
		model_compare(fix, found, len, offset);
	for (size_t at = 0; at < len; at++)
		if (found[at] != bytes[at])
			model_compare(fix, found + at, 1, offset + at);
	memcpy(fix->model + offset, found, len);
	free(found);
}

static void write_is_refused(struct fixture *fix, size_t len, uint64_t offset)
{
	uint8_t *bytes = must_alloc(len);

	rng_fill(&fix->rng, bytes, len);
	assert_no_space(pmraid_write(fix->vol, bytes, len, offset, 0));
	adopt(fix, bytes, len, offset, 0);
	free(bytes);
}

static void a_writing_open_reserves_or_says_no_space(void **state)
{
	struct fixture *fix = *state;

	start(fix, 0);
	fixture_close(fix);
	run_short(fix, UINT64_MAX, 0);
	assert_no_space(fixture_try_open(fix, 0));

	make_room();
	fixture_open(fix, 0);
	fill_up();
	model_run(fix, 100);
	model_write(fix, MIB, UNWRITTEN_AT, 0);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_NO_SPACE], 0);
	assert_whole(fix);
}

static void reading_needs_no_space(void **state)
{
	struct fixture *fix = *state;

	start(fix, 0);
	fixture_close(fix);
	run_short(fix, UINT64_MAX, 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check(fix, 1, fix->size - 1);
	reads_check_random(fix, 2 * FILLED_BYTES);
	model_check_windows(fix);
	assert_unharmed(fix);
	model_check_redundancy(fix);
}

static void a_scrub_needs_no_space(void **state)
{
	struct fixture *fix = *state;

	start(fix, 0);
	model_write(fix, fix->size - 2 * MIB, 2 * MIB, 0); /* holes are slow to read */
	run_short(fix, UINT64_MAX, 0);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).mismatched_bytes, 0);
	assert_unharmed(fix);
	make_room();
	assert_whole(fix);
}

static void a_map_reads_holes_that_have_no_space(void **state)
{
	struct fixture *fix = *state;
	void *map;

	start(fix, 0);
	fixture_close(fix);
	run_short(fix, UINT64_MAX, 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_ok(pmraid_map(fix->vol, &map, MIB, 0, 0));
	model_compare(fix, map, MIB, 0);
	assert_unharmed(fix);
}

static void a_map_of_a_writer_faults_until_there_is_space(void **state)
{
	struct fixture *fix = *state;
	char *map;

	if (on_xfs)
		skip(); /* on this file system, loads need no space */
	start(fix, 0);
	assert_ok(pmraid_map(fix->vol, (void **)&map, MIB, UNWRITTEN_AT, 0));
	run_short(fix, UINT64_MAX, DATA_AT);
	assert_true(load_faults(map));
	await_event(fix->vol, PMRAID_EVENT_NO_SPACE);
	make_room();
	model_write(fix, MIB, UNWRITTEN_AT, 0);
	model_compare(fix, map, MIB, UNWRITTEN_AT);
	assert_whole(fix);
}

/* Writes zeros, as both tmpfs and XFS can then be made to need space for the range. */
static void write_zeros_there(struct fixture *fix)
{
	assert_ok(pmraid_zero(fix->vol, 2 * MIB, UNWRITTEN_AT, 0));
}

static uint64_t writes_counted(struct fixture *fix)
{
	uint64_t count = 0;

	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		struct pmraid_traffic traffic = member_info(fix->vol, slot).writes;

		count += traffic.local_count + traffic.remote_count;
	}
	return count;
}

static void a_held_volume_refuses_writes_and_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	uint64_t counted;

	start(fix, 0);
	for (uint64_t from = 0; from <= DATA_AT; from += DATA_AT) {
		write_zeros_there(fix);
		memset(fix->model + UNWRITTEN_AT, 0, 2 * MIB);
		run_short(fix, UINT64_MAX, from);
		write_is_refused(fix, MIB, UNWRITTEN_AT);
		counted = writes_counted(fix);
		write_is_refused(fix, 100, UNWRITTEN_AT + MIB + 1);
		assert_int_equal(writes_counted(fix), counted);
		model_check(fix, 2 * MIB, UNWRITTEN_AT);
		model_check(fix, FILLED_BYTES, 0);
		assert_unharmed(fix);
		make_room();
		model_write(fix, MIB, UNWRITTEN_AT + 5, 0);
	}
	assert_true(take_events(fix->vol)->count[PMRAID_EVENT_NO_SPACE]);
	model_check(fix, 2 * MIB, UNWRITTEN_AT);
	assert_whole(fix);
}

static void the_last_byte_is_like_any_other(void **state)
{
	struct fixture *fix = *state;

	start(fix, 0);
	assert_ok(pmraid_zero(fix->vol, FILLED_BYTES, fix->size - FILLED_BYTES, 0));
	memset(fix->model + fix->size - FILLED_BYTES, 0, FILLED_BYTES);
	run_short(fix, UINT64_MAX, DATA_AT);
	model_check(fix, 1, fix->size - 1);
	write_is_refused(fix, 1, fix->size - 1);
	make_room();
	assert_whole(fix);
}

/* A member is "behind" if the others have a write that it had no space for. */
static void a_close_with_a_member_behind_leaves_it_to_recovery(void **state)
{
	struct fixture *fix = *state;
	uint8_t bytes[6 * TEST_CHUNK_BYTES];
	int result;

	start(fix, 0);
	write_zeros_there(fix);
	rng_fill(&fix->rng, bytes, sizeof(bytes));
	run_short(fix, SLOT(place_of(fix, UNWRITTEN_AT).slot), DATA_AT);
	assert_no_space(pmraid_write(fix->vol, bytes, sizeof(bytes), UNWRITTEN_AT, 0));
	result = pmraid_close(fix->vol);
	fix->vol = NULL;
	assert_no_space(result);
	assert_no_space(fixture_try_open(fix, 0));
	make_room();
	fixture_open(fix, 0);
	adopt(fix, bytes, sizeof(bytes), UNWRITTEN_AT, 0);
	model_check(fix, MIB, UNWRITTEN_AT);
	assert_whole(fix);
}

static void an_atomic_write_is_finished_once_there_is_space(void **state)
{
	struct fixture *fix = *state;
	uint8_t *bytes;
	char byte;

	start(fix, 0);
	model_write(fix, 128 * KIB, 0, PMRAID_WRITE_ATOMIC);
	write_zeros_there(fix);
	model_write(fix, 64 * KIB, UNWRITTEN_AT, 0);
	run_short(fix, UINT64_MAX, DATA_AT);
	bytes = fix->model + UNWRITTEN_AT;
	rng_fill(&fix->rng, bytes, 128 * KIB);
	assert_no_space(
		pmraid_write(fix->vol, bytes, 128 * KIB, UNWRITTEN_AT, PMRAID_WRITE_ATOMIC));
	assert_no_space(pmraid_read(fix->vol, &byte, 1, UNWRITTEN_AT));
	make_room();
	model_check(fix, MIB, UNWRITTEN_AT);
	assert_whole(fix);
}

static void an_atomic_write_that_cannot_be_logged_changes_nothing(void **state)
{
	struct fixture *fix = *state;
	uint8_t bytes[64 * KIB];

	start(fix, 0);
	assert_ok(pmraid_zero(fix->vol, 8, UNWRITTEN_AT, PMRAID_WRITE_ATOMIC));
	run_short(fix, UINT64_MAX, 0);
	rng_fill(&fix->rng, bytes, sizeof(bytes));
	assert_no_space(pmraid_write(fix->vol, bytes, sizeof(bytes), 0, PMRAID_WRITE_ATOMIC));
	model_check(fix, FILLED_BYTES, 0);
	make_room();
	close_as_if_killed(fix);
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void a_member_that_is_behind_is_re_added_whole(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	start(fix, 0);
	write_zeros_there(fix);
	slot = place_of(fix, UNWRITTEN_AT).slot;
	run_short(fix, SLOT(slot), DATA_AT);
	write_is_refused(fix, PAGE_BYTES, UNWRITTEN_AT);
	assert_ok(pmraid_fail(fix->vol, slot));
	assert_no_space(pmraid_readd(fix->vol, fix->members[slot], 0));
	make_room();
	assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	model_check(fix, MIB, UNWRITTEN_AT);
	assert_whole(fix);
}

static void a_write_whose_region_cannot_be_marked_is_refused(void **state)
{
	struct fixture *fix = *state;

	if (!on_xfs)
		skip(); /* a dirty map has no page of zeros */
	start(fix, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	run_short(fix, ~SLOT(0), 0);
	write_is_refused(fix, PAGE_BYTES, UNWRITTEN_AT);
	assert_failed_slots(fix, SLOT(0));
	make_room();
	model_write(fix, MIB, UNWRITTEN_AT, 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

/* Only a table that has been wiped has pages of zeros, and only they lack space here. */
static void a_write_whose_sums_have_no_space_is_refused(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	if (on_xfs)
		skip();
	start(fix, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	slot = site_of(fix, 0).slot;
	fill_tables(fix, SLOT(slot), 0);
	run_short(fix, SLOT(slot), TABLE_AT);
	write_is_refused(fix, PAGE_BYTES, 0);
	write_is_refused(fix, 100, 1);
	model_check(fix, FILLED_BYTES, 0);
	assert_unharmed(fix);
	make_room();
	model_write(fix, 100, 1, 0);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).wrong_slots, SLOT(slot));
	assert_whole(fix);
}

/* Mending the corrupt sector reads the holes beside it, which gives them bounce pages. */
static void a_write_over_corruption_and_holes_is_refused(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start(fix, PMRAID_OPEN_NO_THREAD);
	write_zeros_there(fix);
	model_write(fix, PAGE_BYTES, UNWRITTEN_AT, 0);
	site = site_of(fix, UNWRITTEN_AT);
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	run_short(fix, UINT64_MAX, DATA_AT);
	write_is_refused(fix, 3 * PAGE_BYTES, UNWRITTEN_AT + 100);
	make_room();
	model_check(fix, MIB, UNWRITTEN_AT);
	assert_whole(fix);
}

static void await_active(struct fixture *fix, unsigned slot)
{
	await_event(fix->vol, PMRAID_EVENT_REBUILD_FINISHED);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_string_equal(member_info(fix->vol, slot).path, fix->members[slot]);
}

static void a_rebuild_waits_for_space(void **state)
{
	struct fixture *fix = *state;

	start(fix, 0);
	assert_ok(pmraid_limit_rate(fix->vol, PAGE_BYTES));
	start_replacing(fix, 0);
	if (on_xfs)
		write_zeros(fix->members[0], MIB, MEMBER_BYTES - MIB);
	run_short(fix, SLOT(0), MEMBER_BYTES - MIB);
	assert_ok(pmraid_limit_rate(fix->vol, 0));
	assert_true(strstr(await_event(fix->vol, PMRAID_EVENT_REBUILD_FAILED).message, "no space"));
	make_room();
	await_active(fix, 0);
	assert_whole(fix);
}

static void a_spare_waits_for_space(void **state)
{
	struct fixture *fix = *state;
	struct path spare;

	start(fix, 0);
	spare = new_path(fix);
	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	if (on_xfs)
		write_zeros(spare.text, MIB, DATA_AT);
	take_space_of(spare.text, 0);
	fill_up();
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_string_equal(await_event(fix->vol, PMRAID_EVENT_NO_SPACE).path, spare.text);
	assert_no_space(pmraid_replace(fix->vol, 0, spare.text, 0));
	make_room();
	fix->paths[0] = spare;
	await_active(fix, 0);
	assert_whole(fix);
}

struct writer {
	struct fixture *fix;
	struct rng rng;
	uint64_t start;
	atomic_bool *stop;
	atomic_uint *refusals;
	int error;
};

/* A write that is refused is repeated until it succeeds, so the model knows every byte. */
static void *write_until_stopped(void *arg)
{
	struct writer *writer = arg;
	struct fixture *fix = writer->fix;
	uint8_t found[40 * KIB];

	while (!atomic_load(writer->stop) && !writer->error) {
		uint64_t offset = writer->start + rng_below(&writer->rng, 4 * MIB - sizeof(found));
		size_t len = 1 + rng_below(&writer->rng, sizeof(found));
		unsigned flags = rng_below(&writer->rng, 8) ? 0 : PMRAID_WRITE_ATOMIC;
		int rc = pmraid_read(fix->vol, found, len, offset);

		if (!rc && memcmp(found, fix->model + offset, len) != 0)
			rc = -EILSEQ;
		writer->error = rc == -ENOSPC ? 0 : rc;
		rng_fill(&writer->rng, fix->model + offset, len);
		while ((rc = pmraid_write(fix->vol, fix->model + offset, len, offset, flags)) ==
		       -ENOSPC) {
			atomic_fetch_add(writer->refusals, 1);
			usleep(100);
		}
		writer->error = rc ? rc : writer->error;
	}
	return NULL;
}

static void space_comes_and_goes_under_several_writers(void **state)
{
	struct fixture *fix = *state;
	struct writer writers[WRITERS];
	pthread_t threads[WRITERS];
	atomic_uint refusals = 0;
	atomic_bool stop = false;

	start(fix, 0);
	if (on_xfs)
		model_write(fix, 4 * MIB * WRITERS, UNWRITTEN_AT, 0);
	run_short(fix, UINT64_MAX, 0);
	for (unsigned i = 0; i < WRITERS; i++) {
		writers[i] = (struct writer){ fix,   rng_stream(i), UNWRITTEN_AT + 4 * MIB * i,
					      &stop, &refusals,	    0 };
		assert_int_equal(
			pthread_create(&threads[i], NULL, write_until_stopped, &writers[i]), 0);
	}
	for (unsigned round = 0; round < 40; round++) {
		unsigned before = atomic_load(&refusals);

		for (unsigned naps = 0; atomic_load(&refusals) == before && naps < 1000; naps++)
			usleep(1000);
		free_up(PAGE_BYTES * (16 + rng_below(&fix->rng, 40)));
		usleep(1000);
	}
	atomic_store(&stop, true);
	make_room();
	for (unsigned i = 0; i < WRITERS; i++)
		pthread_join(threads[i], NULL);
	for (unsigned i = 0; i < WRITERS; i++)
		assert_int_equal(writers[i].error, 0);
	assert_true(atomic_load(&refusals));
	model_check(fix, 4 * MIB * WRITERS, UNWRITTEN_AT);
	assert_whole(fix);
}

static int run_the_rest(void)
{
	int failed = 0;

	failed += RUN_FOR_SHAPES(reading_needs_no_space, all_shapes);
	failed += RUN_FOR_SHAPES(a_scrub_needs_no_space, simple_shapes);
	failed += RUN_FOR_SHAPES(a_map_reads_holes_that_have_no_space, mapped_shapes);
	failed += RUN_FOR_SHAPES(a_map_of_a_writer_faults_until_there_is_space, mapped_shapes);
	failed += RUN_FOR_SHAPES(the_last_byte_is_like_any_other, mapped_shapes);
	failed += RUN_FOR_SHAPES(a_close_with_a_member_behind_leaves_it_to_recovery,
				 redundant_shapes);
	failed += RUN_FOR_SHAPES(an_atomic_write_is_finished_once_there_is_space, all_shapes);
	failed += RUN_FOR_SHAPES(an_atomic_write_that_cannot_be_logged_changes_nothing,
				 mapped_shapes);
	failed += RUN_FOR_SHAPES(a_member_that_is_behind_is_re_added_whole, simple_shapes);
	failed += RUN_FOR_SHAPES(a_write_whose_region_cannot_be_marked_is_refused, simple_shapes);
	failed += RUN_FOR_SHAPES(a_held_volume_refuses_writes_and_loses_nothing, checked_shapes);
	failed +=
		RUN_FOR_SHAPES(a_close_with_a_member_behind_leaves_it_to_recovery, checked_shapes);
	failed += RUN_FOR_SHAPES(space_comes_and_goes_under_several_writers, checked_shapes);
	failed += RUN_FOR_SHAPES(a_write_whose_sums_have_no_space_is_refused, checked_shapes);
	failed += RUN_FOR_SHAPES(a_write_over_corruption_and_holes_is_refused, checked_shapes);
	failed += RUN_FOR_SHAPES(a_rebuild_waits_for_space, simple_shapes);
	failed += RUN_FOR_SHAPES(a_spare_waits_for_space, simple_shapes);
	failed += RUN_FOR_SHAPES(space_comes_and_goes_under_several_writers, all_shapes);
	return failed;
}

int main(void)
{
	const char *xfs = getenv("PMRAID_TEST_XFS");
	int failed = 0;

	on_xfs = xfs;
	if (on_xfs)
		(void)snprintf(top.text, sizeof(top.text), "%s", xfs);
	else
		top = scratch_make(NULL);
	if (!on_xfs && !tmpfs_mount(top.text, 200 * MIB)) {
		perror("skipped: cannot mount a tmpfs");
		rmdir(top.text);
		return 77;
	}
	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_writing_open_reserves_or_says_no_space, all_shapes);
	failed += RUN_FOR_SHAPES(a_held_volume_refuses_writes_and_loses_nothing, all_shapes);
	if (!test_is_quick())
		failed += run_the_rest();
	unlink(filler().text);
	if (!on_xfs && !umount2(top.text, MNT_DETACH))
		rmdir(top.text);
	return failed != 0;
}
