/* SPDX-License-Identifier: BSD-3-Clause */
/* A writable map that loses its primary is revoked, and a new one has all that was persisted. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "mapped.h"
#include "tamper.h"

#define TARGET (MIB + 5 * PAGE_BYTES)
#define UNPERSISTED_AT (MIB + 512 * KIB)
#define PERSISTED_BYTES (256 * KIB)

static const struct shape mirrors[] = { MIRROR_SHAPES };
static const struct shape two_kinds[] = { UNSTRIPED(1, 2), HUGE_LEVEL_10 };

/* Who meets the accident first. */
enum finder {
	A_LOAD,
	A_STORE,
	A_PERSIST,
	A_DRAIN,
	A_COPY,
	A_READ,
	A_WRITE,
	A_SCRUB,
	FINDERS
};

/* Persists some stores round TARGET, and leaves one that the model does not have. */
static void use(struct fixture *fix, struct view view)
{
	for (unsigned way = 0; way < WAYS; way++)
		view_change(fix, view, PERSISTED_BYTES / WAYS, MIB + way * (PERSISTED_BYTES / WAYS),
			    (enum way)way);
	*view_at(view, UNPERSISTED_AT) = fix->model[UNPERSISTED_AT] ^ 1;
}

static unsigned primary_of_target(struct fixture *fix)
{
	return first_slot(primaries(fix) & copies_of(fix, TARGET));
}

static void find(struct fixture *fix, struct view view, enum finder finder)
{
	uint8_t *addr = view_at(view, TARGET);

	switch (finder) {
	case A_LOAD:
		assert_true(load_faults(addr));
		break;
	case A_STORE:
		assert_true(store_faults(addr));
		break;
	case A_PERSIST:
		assert_refused(pmraid_persist(fix->vol, addr, 100), EIO);
		break;
	case A_DRAIN:
		assert_ok(pmraid_flush(fix->vol, addr, 100));
		assert_refused(pmraid_drain(fix->vol), EIO);
		break;
	case A_COPY:
		assert_refused(pmraid_copy(fix->vol, addr, fix->model + TARGET, 256), EIO);
		break;
	case A_READ:
		model_check(fix, PAGE_BYTES, TARGET);
		break;
	case A_WRITE:
		model_write(fix, 100, TARGET, 0);
		break;
	default:
		assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	}
}

/* Return: the new map. The store that was not persisted may be there or not. */
static struct view map_again(struct fixture *fix, struct view view)
{
	const struct pmraid_event *event;
	const struct tally *tally;

	assert_revoked(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	tally = take_events(fix->vol);
	event = &tally->last[PMRAID_EVENT_MAP_REVOKED];
	assert_int_equal(tally->count[PMRAID_EVENT_MAP_REVOKED], 1);
	assert_int_equal(event->offset, view.offset);
	assert_int_equal(event->len, view.len);
	/* No repair brings it back. */
	assert_true(load_faults(view_at(view, TARGET)));

	view_unmap(fix, view);
	view = view_map(fix, view.len, view.offset, PMRAID_MAP_WRITE);
	if (*view_at(view, UNPERSISTED_AT) == (fix->model[UNPERSISTED_AT] ^ 1))
		fix->model[UNPERSISTED_AT] = *view_at(view, UNPERSISTED_AT);
	view_check(fix, view);
	view_change(fix, view, 100, TARGET, BY_PERSIST);
	return view;
}

static void failing_the_primary_revokes(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start_volume(fix, 0);
	view = view_map(fix, MAPPED_BYTES - 100, 9, PMRAID_MAP_WRITE);
	for (unsigned round = 0; round < 3; round++) {
		unsigned primary = primary_of_target(fix);

		use(fix, view);
		assert_ok(pmraid_flush(fix->vol, view_at(view, UNPERSISTED_AT), 1));
		assert_ok(pmraid_fail(fix->vol, primary));
		assert_refused(pmraid_drain(fix->vol), EIO);
		view = map_again(fix, view);
		assert_int_not_equal(primary_of_target(fix), primary);
		assert_ok(pmraid_readd(fix->vol, fix->members[primary], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
	}
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void cutting_the_primary_revokes_whoever_finds_it(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);

	for (unsigned finder = 0; finder < FINDERS; finder++) {
		unsigned primary = primary_of_target(fix);

		use(fix, view);
		file_resize(fix->members[primary], finder % 2 ? 0 : copy_at(fix, TARGET));
		find(fix, view, (enum finder)finder);
		view = map_again(fix, view);
		assert_failed_slots(fix, SLOT(primary));
		replace_member(fix, primary);
	}
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void poison_on_the_primary_revokes_whoever_finds_it(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);

	for (unsigned finder = 0; finder < FINDERS; finder++) {
		use(fix, view);
		poison_file(fix->members[primary_of_target(fix)], copy_at(fix, TARGET));
		find(fix, view, (enum finder)finder);
		view = map_again(fix, view);
		assert_int_equal(poisoned_pages(), 0);
		assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
	}
	view_unmap(fix, view);
	assert_resynced(fix);
}

/* The tripwire reads the member's last page, so the first look at that only moves the tripwire. */
static void poison_in_the_last_page_is_not_mapped_again(void **state)
{
	static const unsigned kinds[] = { PMRAID_MAP_WRITE, 0 };
	struct fixture *fix = *state;

	fix->shape = mirrors[0];
	for (unsigned i = 0; i < COUNT_OF(kinds); i++) {
		struct place place;
		struct view view;

		start_volume(fix, PMRAID_OPEN_NO_THREAD);
		model_write(fix, PAGE_BYTES, fix->size - PAGE_BYTES, 0);
		view = view_map(fix, PAGE_BYTES, fix->size - PAGE_BYTES, kinds[i]);
		place = place_of(fix, view.offset);
		assert_int_equal(place.at, MEMBER_BYTES - PAGE_BYTES);
		poison_file(fix->members[place.slot], place.at);
		assert_int_equal(load_faults(view.addr), kinds[i] != 0);
		if (!kinds[i])
			view_check(fix, view);
		view_unmap(fix, view);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(poisoned_pages(), 0);
		assert_int_equal(slots_behind(fix, PAGE_BYTES, view.offset), 0);
	}
}

/* The persist must not take the zeros to the good copies. */
static void an_overwritten_primary_is_not_carried_to_the_others(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	unsigned primary = primary_of_target(fix);

	use(fix, view);
	write_zeros(fix->members[primary], DATA_AT + HUGE_BYTES, 0);
	assert_refused(pmraid_persist(fix->vol, view.addr, view.len), EIO);
	map_again(fix, view);
	assert_failed_slots(fix, SLOT(primary));
}

static void nor_is_it_by_the_resync(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	unsigned primary = primary_of_target(fix);

	view_change(fix, view, PERSISTED_BYTES, MIB, BY_COPY);
	view_unmap(fix, view);
	write_zeros(fix->members[primary], DATA_AT + HUGE_BYTES, 0);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_failed_slots(fix, SLOT(primary));
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), SLOT(primary));
}

static void a_deleted_primary_revokes_without_any_call(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view = start_mapped(fix, 0);
	assert_sys(unlink(fix->members[primary_of_target(fix)]));
	await_event(fix->vol, PMRAID_EVENT_MAP_REVOKED);
	assert_revoked(fix, view);
}

static void only_the_maps_that_show_the_loss_are_revoked(void **state)
{
	struct fixture *fix = *state;
	struct view hit, twin, same_group, other_group, loads;

	fix->shape = (struct shape)HUGE_LEVEL_10;
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	hit = view_map(fix, HUGE_BYTES, 0, PMRAID_MAP_WRITE);
	twin = view_map(fix, PAGE_BYTES, TARGET, PMRAID_MAP_WRITE);
	other_group = view_map(fix, HUGE_BYTES, HUGE_BYTES, PMRAID_MAP_WRITE);
	same_group = view_map(fix, HUGE_BYTES, 2 * HUGE_BYTES, PMRAID_MAP_WRITE);
	loads = view_map(fix, HUGE_BYTES, 0, 0);
	view_change(fix, hit, PAGE_BYTES, TARGET, BY_PERSIST);

	poison_file(fix->members[primary_of_target(fix)], copy_at(fix, TARGET));
	view_check(fix, loads);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS)); /* which heals what that load has found */
	assert_revoked(fix, hit);
	assert_revoked(fix, twin);
	view_change(fix, same_group, 100, same_group.offset, BY_PERSIST);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MAP_REVOKED], 2);

	assert_ok(pmraid_fail(fix->vol, primary_of_target(fix)));
	assert_revoked(fix, same_group);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_MAP_REVOKED], 1);
	view_change(fix, other_group, 100, other_group.offset, BY_PERSIST);
	view_check(fix, other_group);
	view_check(fix, loads);
}

static void an_unmap_gives_the_error_of_its_drain_and_ends_the_map(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view = start_mapped(fix, 0);
	assert_ok(pmraid_flush(fix->vol, view.addr, 1));
	assert_ok(pmraid_fail(fix->vol, primary_of_target(fix)));
	assert_refused(pmraid_unmap(fix->vol, view.addr), EIO);
	assert_refused(pmraid_unmap(fix->vol, view.addr), EINVAL);
	assert_ok(pmraid_drain(fix->vol));
}

static void losing_the_last_copy_revokes(void **state)
{
	struct fixture *fix = *state;
	struct view view;
	unsigned primary;
	void *addr;

	fix->shape = mirrors[0];
	view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	primary = primary_of_target(fix);
	assert_ok(pmraid_fail(fix->vol, !primary));
	assert_refused(pmraid_fail(fix->vol, primary), EBUSY);
	view_change(fix, view, 100, TARGET, BY_PERSIST);
	file_resize(fix->members[primary], 0);
	assert_refused(pmraid_persist(fix->vol, view.addr, 1), EIO);
	assert_true(load_faults(view.addr));
	view_unmap(fix, view);
	assert_refused(pmraid_map(fix->vol, &addr, 1, 0, PMRAID_MAP_WRITE), EIO);
	(void)pmraid_close(fix->vol);
	fix->vol = NULL;
}

static void a_new_map_faults_only_where_every_copy_had_poison(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	fix->shape = mirrors[0];
	view = start_mapped(fix, PMRAID_OPEN_NO_THREAD);
	view_change(fix, view, PERSISTED_BYTES, MIB, BY_PERSIST);
	poison_slots(fix, copies_of(fix, TARGET), copy_at(fix, TARGET));
	assert_true(load_faults(view.addr + TARGET));
	assert_revoked(fix, view);
	view_unmap(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).lost_bytes, PAGE_BYTES);

	view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
	assert_true(load_faults(view.addr + TARGET));
	model_compare(fix, view.addr, TARGET, 0);
	view_change(fix, view, 100, TARGET + PAGE_BYTES, BY_PERSIST);
	model_write(fix, PAGE_BYTES, TARGET, 0);
	view_check(fix, view);
	view_unmap(fix, view);
	assert_resynced(fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SLOW_FIXTURE_TEST(a_deleted_primary_revokes_without_any_call),
		FIXTURE_TEST(only_the_maps_that_show_the_loss_are_revoked),
		FIXTURE_TEST(an_unmap_gives_the_error_of_its_drain_and_ends_the_map),
		FIXTURE_TEST(poison_in_the_last_page_is_not_mapped_again),
		FIXTURE_TEST(losing_the_last_copy_revokes),
		FIXTURE_TEST(a_new_map_faults_only_where_every_copy_had_poison),
	};
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(failing_the_primary_revokes, mirrors);
	failed += RUN_FOR_SHAPES(cutting_the_primary_revokes_whoever_finds_it, two_kinds);
	failed += RUN_FOR_SHAPES(poison_on_the_primary_revokes_whoever_finds_it, mirrors);
	failed += RUN_FOR_SHAPES(an_overwritten_primary_is_not_carried_to_the_others, two_kinds);
	failed += RUN_FOR_SHAPES(nor_is_it_by_the_resync, two_kinds);
	return (failed + cmocka_run_group_tests(tests, NULL, NULL)) != 0;
}
