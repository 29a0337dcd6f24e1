/* SPDX-License-Identifier: BSD-3-Clause */
/* Backups of volumes that have lost bytes or members, or have no space. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>

#include "corrupt.h"
#include "images.h"
#include "tmpfs.h"

#define TARGET (4 * TEST_CHUNK_BYTES + PAGE_BYTES)
#define HOLES_AT (8 * MIB)

static struct path small_tmpfs;

static void poison_every_copy(struct fixture *fix, uint64_t offset)
{
	struct place place = place_of(fix, offset);

	poison_slots(fix, place.guards | SLOT(place.slot), place.at);
}

static void assert_skipped_what_is_listed(const struct attempt *attempt)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	unsigned count = 0;

	for (; !pmraid_next_lost(attempt->fix->vol, lost.offset + lost.len, &lost); count++) {
		assert_int_equal(attempt->skipped[count].offset, lost.offset);
		assert_int_equal(attempt->skipped[count].len, lost.len);
	}
	assert_true(count > 0);
	assert_int_equal(attempt->skipped_count, count);
}

static bool write_it_again(struct attempt *attempt)
{
	model_write(attempt->fix, FILLED_BYTES, 0, 0);
	return false;
}

static void lost_bytes_fail_it_or_are_listed(void **state)
{
	struct fixture *fix = *state;
	struct attempt attempt = { .fix = fix, .as_tool = true };

	start_volume(fix, 0);
	poison_every_copy(fix, TARGET);
	/* The first backup comes upon the loss, and the second knows of it. */
	for (unsigned round = 0; round < 2; round++) {
		assert_refused(try_backup(&attempt), EIO);
		assert_message_has("PMRAID_BACKUP_SKIP_LOST");
	}
	poison_every_copy(fix, 300 * KIB);
	attempt.flags = PMRAID_BACKUP_SKIP_LOST;
	assert_ok(try_backup(&attempt));
	assert_skipped_what_is_listed(&attempt);
	assert_image_is_model(&attempt);

	attempt.midway = write_it_again;
	assert_ok(try_backup(&attempt));
	assert_int_equal(attempt.skipped_count, 0);
	assert_image_is_model(&attempt);
}

static bool scrub_it(struct attempt *attempt)
{
	assert_int_equal(run_scrub(attempt->fix, PMRAID_SCRUB_REPAIR).repaired_bytes, PAGE_BYTES);
	return false;
}

static void bytes_that_a_scrub_corrects_are_copied_again(void **state)
{
	struct fixture *fix = *state;
	struct attempt attempt = { .fix = fix, .midway = scrub_it };

	start_volume(fix, 0);
	scribble(fix->members[place_of(fix, TARGET).slot], place_of(fix, TARGET).at);
	assert_ok(try_backup(&attempt));
	assert_true(attempt.was_midway);
	assert_image_is_model(&attempt);
}

/* A read-only handle cannot list them. */
static void bytes_that_fail_their_checksum_are_skipped_exactly(void **state)
{
	struct fixture *fix = *state;
	struct attempt attempt = { .fix = fix };
	struct site site;

	start_volume(fix, 0);
	site = site_of(fix, TARGET);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	flip_bit(fix, site.guards | SLOT(site.slot), site.sector, 0);
	assert_refused(try_backup(&attempt), EIO);
	attempt.flags = PMRAID_BACKUP_SKIP_LOST;
	assert_ok(try_backup(&attempt));
	assert_int_equal(attempt.skipped_count, 1);
	assert_int_equal(attempt.skipped[0].offset, site.offset);
	assert_int_equal(attempt.skipped[0].len, site.len);
	assert_image_is_model(&attempt);
}

static bool cut_a_member(struct attempt *attempt)
{
	file_resize(attempt->fix->members[0], *(uint64_t *)attempt->arg);
	return false;
}

static void assert_right_or_failed(struct attempt *attempt)
{
	if (!shape_survives(&attempt->fix->shape, SLOT(0))) {
		assert_refused(try_backup(attempt), EIO);
		(void)pmraid_close(attempt->fix->vol);
		attempt->fix->vol = NULL;
		return;
	}
	assert_ok(try_backup(attempt));
	assert_image_is_model(attempt);
}

static void a_member_that_is_lost_meanwhile_costs_no_byte_or_fails_it(void **state)
{
	struct attempt attempt = { .fix = *state,
				   .as_tool = true,
				   .flags = PMRAID_BACKUP_SKIP_LOST,
				   .midway = cut_a_member,
				   .arg = &(uint64_t){ 0 } };

	start_volume(attempt.fix, 0);
	assert_right_or_failed(&attempt);
}

/* No load faults then, and a read-only handle has no thread that would notice. */
static void so_does_one_that_is_cut_in_its_last_page(void **state)
{
	struct attempt attempt = { .fix = *state,
				   .midway = cut_a_member,
				   .arg = &(uint64_t){ MEMBER_BYTES - 100 } };

	start_volume(attempt.fix, 0);
	fixture_open(attempt.fix, PMRAID_OPEN_READONLY);
	assert_right_or_failed(&attempt);
}

static bool wipe_a_member(struct attempt *attempt)
{
	static const char zeros[MIB];

	file_write(attempt->fix->members[0], zeros, sizeof(zeros), 0);
	return false;
}

/* The stray writes reach the member's data first, and its superblocks when that has been copied. */
static void what_an_overwritten_member_gave_is_read_again(void **state)
{
	static const char zeros[FILLED_BYTES / 4];
	struct attempt attempt = { .fix = *state, .midway = wipe_a_member };

	start_volume(attempt.fix, 0);
	file_write(attempt.fix->members[0], zeros, sizeof(zeros), place_of(attempt.fix, 0).at);
	assert_right_or_failed(&attempt);
}

struct shortage {
	unsigned flags;
	bool ends;
};

/* The first half of this write has space, and was copied before it. */
static bool write_without_space(struct attempt *attempt)
{
	const struct shortage *shortage = attempt->arg;
	struct fixture *fix = attempt->fix;
	uint8_t *bytes = fix->model + HOLES_AT - 64 * KIB;

	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		int fd = assert_sys(open(fix->members[slot], O_RDWR | O_CLOEXEC));

		assert_sys(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				     (off_t)(member_info(fix->vol, slot).data_offset + HOLES_AT),
				     64 * KIB));
		close(fd);
	}
	tmpfs_limit(small_tmpfs.text, 0);
	rng_fill(&fix->rng, bytes, 128 * KIB);
	assert_refused(
		pmraid_write(fix->vol, bytes, 128 * KIB, HOLES_AT - 64 * KIB, shortage->flags),
		ENOSPC);
	if (shortage->ends)
		tmpfs_limit(small_tmpfs.text, 512 * MIB);
	if (!shortage->flags) {
		assert_ok(pmraid_read(fix->vol, bytes, 128 * KIB, HOLES_AT - 64 * KIB));
		assert_true(memcmp(bytes, bytes + 1, KIB) != 0);
	}
	return false;
}

static int back_up_in_shortage(struct attempt *attempt, struct shortage shortage)
{
	tmpfs_limit(small_tmpfs.text, 512 * MIB);
	fixture_use_directory(attempt->fix, small_tmpfs.text);
	start_volume(attempt->fix, 0);
	model_write(attempt->fix, 128 * KIB, 0, PMRAID_WRITE_ATOMIC);
	attempt->midway = write_without_space;
	attempt->arg = &shortage;
	return try_backup(attempt);
}

static void what_a_failed_write_has_stored_is_in_the_image(void **state)
{
	struct attempt attempt = { .fix = *state };

	assert_ok(back_up_in_shortage(&attempt, (struct shortage){ 0, true }));
	assert_image_is_model(&attempt);
}

static void an_atomic_write_that_waited_for_space_is_whole_in_it(void **state)
{
	struct attempt attempt = { .fix = *state };

	assert_ok(back_up_in_shortage(&attempt, (struct shortage){ PMRAID_WRITE_ATOMIC, true }));
	assert_image_is_model(&attempt);
}

static void one_that_still_waits_fails_it(void **state)
{
	struct attempt attempt = { .fix = *state, .flags = PMRAID_BACKUP_SKIP_LOST };

	assert_refused(
		back_up_in_shortage(&attempt, (struct shortage){ PMRAID_WRITE_ATOMIC, false }),
		ENOSPC);
	assert_message_has("has holes");
	tmpfs_limit(small_tmpfs.text, 512 * MIB);
	model_check(attempt.fix, MIB, HOLES_AT - 64 * KIB);
}

int main(void)
{
	static const struct shape lossy[] = { UNSTRIPED(1, 2), STRIPED(0, 2), STRIP_SHAPE };
	static const struct shape checked[] = { CHECKED(1, 2, 0), CHECKED(5, 4, 4 * KIB) };
	static const struct shape mirror[] = { UNSTRIPED(1, 2) };
	static const struct shape provable[] = { UNSTRIPED(1, 3), STRIPED(6, 4) };
	int failed = 0;

	sigbus_setup();
	small_tmpfs = scratch_make(NULL);
	if (tmpfs_mount(small_tmpfs.text, 512 * MIB)) {
		failed += RUN_FOR_SHAPES(what_a_failed_write_has_stored_is_in_the_image, mirror);
		failed += RUN_FOR_SHAPES(an_atomic_write_that_waited_for_space_is_whole_in_it,
					 mirror);
		failed += RUN_FOR_SHAPES(one_that_still_waits_fails_it, mirror);
		umount2(small_tmpfs.text, MNT_DETACH);
	} else {
		print_message(
			"the tests of a full file system are skipped: no tmpfs can be mounted\n");
	}
	scratch_remove(small_tmpfs.text);
	failed += RUN_FOR_SHAPES(bytes_that_a_scrub_corrects_are_copied_again, provable);
	failed += RUN_FOR_SHAPES(lost_bytes_fail_it_or_are_listed, lossy);
	failed += RUN_FOR_SHAPES(bytes_that_fail_their_checksum_are_skipped_exactly, checked);
	failed += RUN_FOR_SHAPES(a_member_that_is_lost_meanwhile_costs_no_byte_or_fails_it, lossy);
	failed += RUN_FOR_SHAPES(so_does_one_that_is_cut_in_its_last_page, lossy);
	failed += RUN_FOR_SHAPES(what_an_overwritten_member_gave_is_read_again, provable);
	return failed != 0;
}
