/* SPDX-License-Identifier: BSD-3-Clause */
/* A read-only map of parity follows writes, and outlives losses by way of stand-ins. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mapped.h"
#include "process.h"

#define TARGET (256 * KIB + PAGE_BYTES)
#define MOST_STAND_INS 1024
#define STAND_IN_BYTES (64 * KIB)

#define HUGE_LEVEL_5 { .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = HUGE_BYTES }

static const struct shape parities[] = { STRIPED(4, 3), STRIPED(5, 4), STRIPED(6, 5), HUGE_LEVEL_5,
					 CHECKED(6, 4, 0) };
static const struct shape two_kinds[] = { STRIPED(5, 4), STRIPED(6, 5) };
static const struct shape two_chunks[] = { STRIPED(5, 4), HUGE_LEVEL_5 };

/* The handle's memory file of stand-ins. */
static int stand_ins_fd(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int found = -1;

	assert_non_null(dir);
	for (const struct dirent *entry; found < 0 && (entry = readdir(dir));) {
		char target[64] = "";

		if (readlink(path_join("/proc/self/fd", entry->d_name).text, target,
			     sizeof(target) - 1) > 0 &&
		    strstr(target, "/memfd:pmraid-stand-ins") == target)
			found = (int)strtol(entry->d_name, NULL, 10);
	}
	closedir(dir);
	return assert_sys(found);
}

/* Those that start with other bytes than zeros, as each does where the volume is random. */
static unsigned stand_ins_held(void)
{
	int fd = stand_ins_fd();
	unsigned held = 0;
	uint64_t word;

	for (off_t at = 0; pread(fd, &word, sizeof(word), at) > 0; at += (off_t)STAND_IN_BYTES)
		held += word != 0;
	return held;
}

/* Whether a system call can read a byte. It is a bare one, which no sanitizer looks at first. */
static bool linux_can_read(const void *address)
{
	int fd = assert_sys(memfd_create("probe", MFD_CLOEXEC));
	bool can = syscall(SYS_write, fd, address, 1) == 1;

	assert_true(can || errno == EFAULT);
	close(fd);
	return can;
}

static struct view map_for_loads(struct fixture *fix, uint64_t flags)
{
	start_volume(fix, flags);
	return view_map(fix, fix->size, 0, 0);
}

/* Where the model's random I/O goes, but for its window 64 rows on. */
static void check_ends(struct fixture *fix, struct view view)
{
	model_compare(fix, view.addr, 3 * MIB, 0);
	model_compare(fix, view_at(view, fix->size - MIB), MIB, fix->size - MIB);
}

static void follow_writes(struct fixture *fix, struct view view)
{
	check_ends(fix, view);
	model_run(fix, test_rounds(20));
	check_ends(fix, view);
}

static void a_map_follows_writes_through_each_loss_and_the_rebuild(void **state)
{
	struct fixture *fix = *state;
	struct view view = map_for_loads(fix, 0);
	unsigned first = place_of(fix, TARGET).slot, second = (first + 1) % fix->shape.members;

	assert_int_equal((uintptr_t)view.addr % HUGE_BYTES, 0);
	follow_writes(fix, view);
	assert_int_equal(stand_ins_held(), 0);
	assert_ok(pmraid_fail(fix->vol, first));
	follow_writes(fix, view);
	if (fix->shape.level == PMRAID_LEVEL_6) {
		file_resize(fix->members[second], 0);
		follow_writes(fix, view);
		replace_member(fix, second);
		follow_writes(fix, view);
	}
	model_write(fix, FILLED_BYTES, 0, 0); /* over any zeros, which would not be counted */
	assert_int_not_equal(stand_ins_held(), 0);
	assert_ok(pmraid_readd(fix->vol, fix->members[first], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(stand_ins_held(), 0);
	assert_true(linux_can_read(view.addr + TARGET));
	follow_writes(fix, view);
	assert_int_equal(stand_ins_held(), 0);
	assert_whole(fix);
}

static void a_degraded_volume_maps(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		fix->away = SLOT(slot);
		if (fix->shape.level == PMRAID_LEVEL_6)
			fix->away |= SLOT((slot + 1) % fix->shape.members);
		fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
		view_check(fix, view_map(fix, FILLED_BYTES, 4099, 0));
		view_check(fix, view_map(fix, 70001, fix->size - 70001, 0));
	}
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	follow_writes(fix, view_map(fix, fix->size, 0, 0));
}

static void a_load_finds_a_member_that_is_cut(void **state)
{
	struct fixture *fix = *state;

	for (unsigned read_only = 0; read_only < 2; read_only++) {
		struct view view;
		struct place place;

		start_volume(fix, 0);
		fixture_open(fix, read_only ? PMRAID_OPEN_READONLY : PMRAID_OPEN_NO_THREAD);
		view = view_map(fix, MAPPED_BYTES, 0, 0);
		place = place_of(fix, TARGET);
		/* The rest of that page would read as zeros, without a fault. */
		file_resize(fix->members[place.slot], place.at - 100);
		model_compare(fix, view.addr + TARGET, PAGE_BYTES, TARGET);
		view_check(fix, view);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(member_info(fix->vol, place.slot).state, PMRAID_MEMBER_FAILED);
	}
}

static void a_map_outlives_poison_from_before_and_after(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	struct place place;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	/* A reading handle notes the bad block, and cannot heal it. */
	fixture_open(fix, PMRAID_OPEN_READONLY);
	poison_mappings(fix->members[place.slot], place.at);
	model_check(fix, PAGE_BYTES, TARGET);
	view_check(fix, view_map(fix, FILLED_BYTES, 0, 0));
	assert_int_equal(stand_ins_held(), 1);

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	view = view_map(fix, FILLED_BYTES, 0, 0);
	for (unsigned write_first = 0; write_first < 2; write_first++) {
		poison_file(fix->members[place.slot], place.at);
		if (!write_first)
			view_check(fix, view);
		model_write(fix, 2 * PAGE_BYTES, TARGET + 100, 0);
		view_check(fix, view);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(poisoned_pages(), 0);
		model_write(fix, 100, TARGET, 0);
		view_check(fix, view);
	}
	assert_whole(fix);
}

static void a_map_moves_to_a_members_successor(void **state)
{
	struct fixture *fix = *state;
	struct view view = map_for_loads(fix, PMRAID_OPEN_NO_THREAD);
	unsigned slot = place_of(fix, TARGET).slot;

	for (unsigned failed = 0; failed < 2; failed++) {
		if (failed)
			assert_ok(pmraid_fail(fix->vol, slot));
		start_replacing(fix, slot);
		work_partway(fix);
		follow_writes(fix, view);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		model_write(fix, FILLED_BYTES, 0, 0);
		check_ends(fix, view);
		assert_int_equal(stand_ins_held(), 0);
	}
}

static void a_stand_in_lasts_as_long_as_some_map_of_it(void **state)
{
	struct fixture *fix = *state;
	unsigned descriptors = count_descriptors();
	struct view first, second;

	start_volume(fix, 0);
	first = view_map(fix, FILLED_BYTES, 0, 0);
	second = view_map(fix, PAGE_BYTES, TARGET, 0);
	assert_ok(pmraid_fail(fix->vol, place_of(fix, TARGET).slot));
	assert_false(linux_can_read(second.addr));
	view_check(fix, second);
	assert_true(linux_can_read(second.addr));
	assert_int_equal(stand_ins_held(), 1);
	view_check(fix, first);
	assert_true(stand_ins_held() > 1);
	model_write(fix, 100, TARGET, 0);
	view_check(fix, first);
	view_unmap(fix, first);
	model_write(fix, 100, TARGET, 0);
	view_check(fix, second);
	view_unmap(fix, second);
	assert_int_equal(stand_ins_held(), 0);
	fixture_close(fix);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings("pmraid-stand-ins"), 0);
}

static void a_load_computes_64_kib(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = (struct shape)HUGE_LEVEL_5;
	view = map_for_loads(fix, 0);
	assert_ok(pmraid_fail(fix->vol, place_of(fix, TARGET).slot));
	model_compare(fix, view.addr + TARGET, 1, TARGET);
	for (uint64_t at = 0; at < FILLED_BYTES; at += PAGE_BYTES)
		assert_int_equal(linux_can_read(view.addr + at),
				 at / STAND_IN_BYTES == TARGET / STAND_IN_BYTES);
}

static void loads_are_not_verified_but_what_is_computed_is(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	struct place place;

	fix->shape = (struct shape)CHECKED(5, 3, 0);
	view = map_for_loads(fix, PMRAID_OPEN_NO_THREAD);
	fix->corrupted = true;
	place = place_of(fix, TARGET);
	scribble(fix->members[place.slot], place.at);
	assert_memory_not_equal(view.addr + TARGET, fix->model + TARGET, PAGE_BYTES);
	model_check(fix, PAGE_BYTES, TARGET);
	model_compare(fix, view.addr + TARGET, PAGE_BYTES, TARGET);

	scribble(fix->members[first_slot(place.guards)], place.at);
	assert_ok(pmraid_fail(fix->vol, place.slot));
	assert_true(load_faults(view.addr + TARGET));
	model_compare(fix, view.addr, TARGET, 0);
}

/* On level 4 with 3 members, every other chunk is on slot 0. */
static void the_oldest_of_1024_stand_ins_is_reused(void **state)
{
	const uint64_t lost = MOST_STAND_INS + 100, row = 2 * PAGE_BYTES;
	struct fixture *fix = *state;
	struct stat status;
	struct view view;

	fix->shape =
		(struct shape){ .level = PMRAID_LEVEL_4, .members = 3, .chunk_bytes = PAGE_BYTES };
	/* A stand-in is passed over while another thread holds its row. */
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	model_write(fix, lost * row, 0, 0);
	view = view_map(fix, lost * row, 0, 0);
	assert_ok(pmraid_fail(fix->vol, 0));
	for (uint64_t i = 0; i < lost; i++)
		model_compare(fix, view.addr + i * row, PAGE_BYTES, i * row);
	for (uint64_t i = 0; i < lost; i++)
		assert_int_equal(linux_can_read(view.addr + i * row), i >= lost - MOST_STAND_INS);
	assert_int_equal(stand_ins_held(), MOST_STAND_INS);
	assert_sys(fstat(stand_ins_fd(), &status));
	assert_int_equal(status.st_size, 64 * MIB);
	model_write(fix, lost * row, 0, 0);
	view_check(fix, view);
}

/* Source and destination share rows, whose locks the fault and the write both need. */
static void a_write_may_have_its_source_in_a_degraded_map(void **state)
{
	static const unsigned flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC,
					  PMRAID_WRITE_ATOMIC_EACH };
	struct fixture *fix = *state;
	uint64_t chunk = fix->shape.chunk_bytes;

	start_volume(fix, 0);
	model_write(fix, MAPPED_BYTES, 0, 0);
	assert_ok(pmraid_fail(fix->vol, place_of(fix, 0).slot));
	for (size_t i = 0; i <= COUNT_OF(flags); i++) {
		struct view view = view_map(fix, MAPPED_BYTES, 0, 0);
		struct pmraid_iov batch[] = { { chunk + 1, view.addr + 7, 5000 },
					      { 3 * MIB + 5, view.addr + 300 * KIB, 200 * KIB } };

		assert_false(linux_can_read(view.addr));
		if (i < COUNT_OF(flags)) {
			assert_ok(pmraid_writev(fix->vol, batch, COUNT_OF(batch), flags[i]));
			memcpy(fix->model + chunk + 1, fix->model + 7, 5000);
			memcpy(fix->model + 3 * MIB + 5, fix->model + 300 * KIB, 200 * KIB);
		} else {
			assert_ok(pmraid_write(fix->vol, view.addr + 3, MIB, HUGE_BYTES + 9, 0));
			memcpy(fix->model + HUGE_BYTES + 9, fix->model + 3, MIB);
		}
		model_check(fix, MAPPED_BYTES, 0);
		view_check(fix, view);
		view_unmap(fix, view);
	}
}

/* Each page either faults or is right. Return: how many fault. */
static unsigned count_faults(struct fixture *fix, struct view view)
{
	static uint8_t page[PAGE_BYTES];
	unsigned faults = 0;

	for (uint64_t at = 0; at < view.len; at += PAGE_BYTES) {
		bool faulted = load_faults(view.addr + at);

		if (!faulted)
			model_compare(fix, view.addr + at, PAGE_BYTES, at);
		assert_int_equal(pmraid_read(fix->vol, page, PAGE_BYTES, at), faulted ? -EIO : 0);
		faults += faulted;
	}
	return faults;
}

static void poison_beyond_the_tolerance_takes_only_its_pages(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	struct place place;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	view = view_map(fix, FILLED_BYTES, 0, 0);
	place = place_of(fix, TARGET);
	assert_ok(pmraid_fail(fix->vol, place.slot));
	poison_slots(fix, place.guards, place.at);
	assert_true(load_faults(view.addr + TARGET));
	assert_int_equal(count_faults(fix, view), 1);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(count_faults(fix, view), 1);
	model_write(fix, PAGE_BYTES, TARGET, 0);
	assert_int_equal(count_faults(fix, view), 0);
}

static void too_many_lost_members_take_only_their_chunks(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	uint64_t lost;

	start_volume(fix, 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	view = view_map(fix, FILLED_BYTES, 0, 0);
	lost = place_of(fix, TARGET).guards | SLOT(place_of(fix, TARGET).slot);
	for_each_bit (slot, lost)
		file_resize(fix->members[slot], 0);
	for (uint64_t at = 0; at < view.len; at += PAGE_BYTES) {
		struct pmraid_extent extent = { .sz = sizeof(extent) };
		bool faulted = load_faults(view.addr + at);

		assert_ok(pmraid_locate(fix->vol, at, &extent));
		assert_int_equal(faulted, (lost & SLOT(extent.slot)) != 0);
		if (!faulted)
			model_compare(fix, view.addr + at, PAGE_BYTES, at);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_load_computes_64_kib),
		FIXTURE_TEST(loads_are_not_verified_but_what_is_computed_is),
		FIXTURE_TEST(the_oldest_of_1024_stand_ins_is_reused),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(a_map_follows_writes_through_each_loss_and_the_rebuild, parities);
	failed += RUN_FOR_SHAPES(a_degraded_volume_maps, parities);
	failed += RUN_FOR_SHAPES(a_load_finds_a_member_that_is_cut, two_chunks);
	failed += RUN_FOR_SHAPES(a_map_outlives_poison_from_before_and_after, parities);
	failed += RUN_FOR_SHAPES(a_map_moves_to_a_members_successor, two_chunks);
	failed += RUN_FOR_SHAPES(a_stand_in_lasts_as_long_as_some_map_of_it, two_chunks);
	failed += RUN_FOR_SHAPES(a_write_may_have_its_source_in_a_degraded_map, two_chunks);
	failed += RUN_FOR_SHAPES(poison_beyond_the_tolerance_takes_only_its_pages, two_kinds);
	failed += RUN_FOR_SHAPES(too_many_lost_members_take_only_their_chunks, two_kinds);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
