/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps of members with holes, on a full tmpfs in a namespace of this program's own. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "mapped.h"
#include "tamper.h"
#include "tmpfs.h"

/* In the map, and never written. */
#define HOLE_AT (MIB + PAGE_BYTES)

static struct path top;

static void make_room(void)
{
	tmpfs_limit(top.text, 1024 * MIB);
}

static void run_short(struct fixture *fix, uint64_t slots)
{
	for_each_bit (slot, slots) {
		int fd = assert_sys(open(fix->members[slot], O_RDWR | O_CLOEXEC));

		dig_holes(fd, DATA_AT);
		close(fd);
	}
	tmpfs_limit(top.text, 0);
}

static void prepare(struct fixture *fix, struct shape shape)
{
	make_room();
	fixture_use_directory(fix, top.text);
	fix->shape = shape;
}

static struct view start(struct fixture *fix, uint64_t flags)
{
	prepare(fix, (struct shape)UNSTRIPED(1, 2));
	return start_mapped(fix, flags);
}

static void a_store_faults_until_the_primary_has_space(void **state)
{
	struct fixture *fix = *state;
	struct view view = start(fix, 0);

	view_store(fix, view, 100, 0);
	run_short(fix, primaries(fix));
	assert_true(store_faults(view.addr + HOLE_AT));
	await_event(fix->vol, PMRAID_EVENT_NO_SPACE);
	view_change(fix, view, 100, KIB, BY_PERSIST);
	make_room();
	view_change(fix, view, 100, HOLE_AT, BY_PERSIST);
	view_check(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void a_call_that_needs_such_a_page_revokes(void **state)
{
	struct fixture *fix = *state;
	struct view view = start(fix, PMRAID_OPEN_NO_THREAD);
	uint8_t line[CACHE_LINE] = { 0 };

	for (unsigned call = 0; call < 3; call++) {
		view_change(fix, view, 100, 0, BY_PERSIST);
		run_short(fix, primaries(fix));
		if (call == 0)
			assert_refused(pmraid_persist(fix->vol, view.addr + HOLE_AT, 1), EIO);
		else if (call == 1)
			assert_refused(
				pmraid_copy(fix->vol, view.addr + HOLE_AT, line, sizeof(line)),
				EIO);
		else
			assert_refused(pmraid_write(fix->vol, line, sizeof(line), HOLE_AT, 0),
				       ENOSPC);
		assert_revoked(fix, view);
		view_unmap(fix, view);
		make_room();
		view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
		view_check(fix, view);
	}
	view_change(fix, view, 100, HOLE_AT, BY_PERSIST);
	view_unmap(fix, view);
	assert_resynced(fix);
}

/* A page of DRAM holds what that write stored, and must not later land over the map's stores. */
static void a_new_map_waits_for_the_space_that_a_write_lacked(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	void *addr;

	prepare(fix, (struct shape)UNSTRIPED(1, 2));
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	run_short(fix, SLOT(0));
	assert_refused(pmraid_write(fix->vol, "word", 4, HOLE_AT, 0), ENOSPC);
	assert_refused(pmraid_map(fix->vol, &addr, MAPPED_BYTES, 0, PMRAID_MAP_WRITE), ENOSPC);
	make_room();
	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	view_store(fix, view, 100, HOLE_AT);
	model_write(fix, 100, HOLE_AT + KIB, 0);
	view_check(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void another_copy_without_space_refuses_the_call_and_keeps_the_map(void **state)
{
	struct fixture *fix = *state;
	struct view view = start(fix, PMRAID_OPEN_NO_THREAD);
	uint8_t *addr = view.addr + HOLE_AT;

	view_store(fix, view, 256, HOLE_AT);
	run_short(fix, secondaries(fix));
	assert_refused(pmraid_persist(fix->vol, addr, 256), ENOSPC);
	assert_message_has("space");
	assert_refused(pmraid_copy(fix->vol, addr, fix->model + HOLE_AT, 256), ENOSPC);
	assert_ok(pmraid_flush(fix->vol, addr, 256));
	assert_refused(pmraid_drain(fix->vol), ENOSPC);
	assert_failed_slots(fix, 0);
	view_store(fix, view, 256, HOLE_AT);
	make_room();
	assert_ok(pmraid_persist(fix->vol, addr, 256));
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
	view_check(fix, view);
}

static void a_resync_that_lacks_space_says_so_and_tries_again(void **state)
{
	struct fixture *fix = *state;
	struct view view = start(fix, 0);

	view_scatter(fix, view);
	run_short(fix, secondaries(fix));
	view_unmap(fix, view);
	assert_non_null(strstr(await_event(fix->vol, PMRAID_EVENT_RESYNC_FAILED).message, "space"));
	assert_int_equal(progress_of(fix->vol).error, -ENOSPC);
	assert_int_not_equal(volume_info(fix->vol).mapped_bytes, 0);
	model_check(fix, MAPPED_BYTES, 0);
	make_room();
	for (unsigned waited_ms = 0; volume_info(fix->vol).mapped_bytes; waited_ms += 10) {
		assert_true(waited_ms < WAIT_MS);
		poll(NULL, 0, 10);
	}
	assert_resynced(fix);
}

static void a_map_of_parity_reads_holes_that_have_no_space(void **state)
{
	struct fixture *fix = *state;

	prepare(fix, (struct shape)STRIPED(5, 3));
	start_volume(fix, 0);
	fixture_close(fix);
	run_short(fix, SLOT(3) - 1);
	for (fix->away = 0; fix->away <= SLOT(0); fix->away++) {
		fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
		view_check(fix, view_map(fix, MIB, 0, 0));
	}
}

/* Otherwise a persist would finish that write over the caller's stores, and return 0. */
static void an_atomic_write_that_waited_for_space_revokes_the_map_under_it(void **state)
{
	static const struct shape shapes[] = { UNSTRIPED(1, 2), UNSTRIPED(LINEAR, 1) };
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		const struct pmraid_iov batch[] = { { 0, "first", 5 }, { HOLE_AT, "second", 6 } };
		struct view view, apart;

		prepare(fix, shapes[i]);
		view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
		apart = view_map(fix, MIB, 2 * MAPPED_BYTES, PMRAID_MAP_WRITE);
		run_short(fix, SLOT(fix->shape.members - 1));
		assert_refused(pmraid_writev(fix->vol, batch, 2, PMRAID_WRITE_ATOMIC), ENOSPC);
		make_room();
		view.addr[0] = '!';
		assert_refused(pmraid_persist(fix->vol, view.addr, 1), EIO);
		assert_message_has("atomic write");
		assert_true(load_faults(view.addr));
		assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MAP_REVOKED], 1);
		view_change(fix, apart, 100, apart.offset, BY_PERSIST);
		view_unmap(fix, view);
		memcpy(fix->model, "first", 5);
		memcpy(fix->model + HOLE_AT, "second", 6);
		view_check(fix, view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_store_faults_until_the_primary_has_space),
		FIXTURE_TEST(a_call_that_needs_such_a_page_revokes),
		FIXTURE_TEST(a_new_map_waits_for_the_space_that_a_write_lacked),
		FIXTURE_TEST(another_copy_without_space_refuses_the_call_and_keeps_the_map),
		SLOW_FIXTURE_TEST(a_resync_that_lacks_space_says_so_and_tries_again),
		FIXTURE_TEST(an_atomic_write_that_waited_for_space_revokes_the_map_under_it),
		FIXTURE_TEST(a_map_of_parity_reads_holes_that_have_no_space),
	};
	int failed;

	top = scratch_make(NULL);
	if (!tmpfs_mount(top.text, 200 * MIB)) {
		perror("skipped: cannot mount a tmpfs");
		rmdir(top.text);
		return 77;
	}
	sigbus_setup();
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	if (!umount2(top.text, MNT_DETACH))
		rmdir(top.text);
	return failed;
}
