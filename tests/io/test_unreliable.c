/* SPDX-License-Identifier: BSD-3-Clause */
/* Members that fail many checksums, or the same ones again and again. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "corrupt.h"

#define UNRELIABLE_SECTORS 100
#define MOST_EVENTS 32

static const struct shape shapes[] = { CHECKED(1, 2, 0), CHECKED(5, 3, 0) };
static const struct shape mirror[] = { CHECKED(1, 2, 0) };

/* Where the library has mapped the start of a file. */
static uint64_t address_of(const char *path)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *real = realpath(path, NULL);
	uint64_t address = 0;
	char line[1024];

	assert_non_null(maps);
	assert_non_null(real);
	while (!address && fgets(line, sizeof(line), maps))
		if (strstr(line, real) && strstr(line, " rw-s 00000000 "))
			address = strtoull(line, NULL, 16);
	free(real);
	(void)fclose(maps);
	assert_true(address);
	return address;
}

/*
 * Has a member's first two blocks reach one page, as a bad address line would: repairing either
 * spoils the other. A bare system call, since the thread sanitizer takes mmap() for a store.
 */
static void alias_blocks(struct fixture *fix, unsigned slot)
{
	uint64_t at = member_info(fix->vol, slot).data_offset;
	uint64_t address = address_of(fix->members[slot]) + at + PAGE_BYTES;
	int fd = assert_sys(open(fix->members[slot], O_RDWR | O_CLOEXEC));

	assert_int_equal(syscall(SYS_mmap, address, PAGE_BYTES, (long)(PROT_READ | PROT_WRITE),
				 (long)(MAP_SHARED | MAP_FIXED), (long)fd, at),
			 address);
	close(fd);
	fix->corrupted = true;
}

/* It needs the old bytes of both blocks. */
static int write_across_blocks(struct fixture *fix)
{
	return pmraid_write(fix->vol, fix->model + 100, PAGE_BYTES, 100, 0);
}

static void a_write_fails_a_member_on_which_repairs_do_not_stick(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	slot = site_of(fix, 0).slot;
	alias_blocks(fix, slot);
	rng_fill(&fix->rng, fix->model + 100, PAGE_BYTES);
	assert_ok(write_across_blocks(fix));
	assert_failed_slots(fix, SLOT(slot));
	model_check(fix, FILLED_BYTES, 0);
}

static void a_member_on_which_repairs_do_not_stick_can_be_replaced(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	slot = site_of(fix, 0).slot;
	alias_blocks(fix, slot);
	replace_member(fix, slot);
	assert_failed_slots(fix, 0);
	fixture_take_away(fix, !slot);
	model_check(fix, FILLED_BYTES, 0);
}

/* The repairs come from a member that is partly rebuilt, and so cannot yet stand in. */
static void a_write_gives_up_if_that_member_cannot_be_spared(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = site_of(fix, 0);
	assert_ok(pmraid_fail(fix->vol, first_slot(site.guards)));
	assert_ok(pmraid_replace(fix->vol, first_slot(site.guards),
				 path_join(fix->dir.text, "new").text, 0));
	assert_refused(pmraid_wait(fix->vol, 0), ETIMEDOUT);
	alias_blocks(fix, site.slot);
	assert_refused(write_across_blocks(fix), EIO);
	assert_message_has("does not keep the bytes");
	assert_int_equal(member_info(fix->vol, site.slot).state, PMRAID_MEMBER_ACTIVE);
	count_unreadable(fix, 2 * PAGE_BYTES, 0);
	model_check(fix, FILLED_BYTES - 2 * PAGE_BYTES, 2 * PAGE_BYTES);
}

static void spoil_block(struct fixture *fix, uint64_t block)
{
	flip_bit(fix, SLOT(0), site_of(fix, block * PAGE_BYTES).sector, 0);
}

static void one_long_run_makes_a_member_unreliable(void **state)
{
	struct fixture *fix = *state;
	const struct tally *events;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (uint64_t block = 0; block < UNRELIABLE_SECTORS - 1; block++)
		spoil_block(fix, block);
	model_check(fix, FILLED_BYTES, 0);
	assert_false(member_info(fix->vol, 0).unreliable);
	spoil_block(fix, UNRELIABLE_SECTORS - 1);
	model_check(fix, FILLED_BYTES, 0);
	assert_true(member_info(fix->vol, 0).unreliable);
	assert_errors(fix, SLOT(0), UNRELIABLE_SECTORS);
	events = take_events(fix->vol);
	assert_int_equal(events->count[PMRAID_EVENT_CHECKSUM_ERROR], 1);
	assert_int_equal(events->count[PMRAID_EVENT_MEMBER_UNRELIABLE], 1);
	assert_failed_slots(fix, 0);
}

static void a_burst_of_errors_is_counted_but_not_all_announced(void **state)
{
	const uint64_t runs = MOST_EVENTS + 8;
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (uint64_t run = 0; run < runs; run++)
		spoil_block(fix, 2 * run);
	model_check(fix, FILLED_BYTES, 0);
	assert_errors(fix, SLOT(0), runs);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_CHECKSUM_ERROR], MOST_EVENTS);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_write_fails_a_member_on_which_repairs_do_not_stick, shapes);
	failed += RUN_FOR_SHAPES(a_member_on_which_repairs_do_not_stick_can_be_replaced, mirror);
	failed += RUN_FOR_SHAPES(a_write_gives_up_if_that_member_cannot_be_spared, shapes);
	failed += RUN_FOR_SHAPES(one_long_run_makes_a_member_unreliable, mirror);
	failed += RUN_FOR_SHAPES(a_burst_of_errors_is_counted_but_not_all_announced, mirror);
	return failed != 0;
}
