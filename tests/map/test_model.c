/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Random maps, stores, writes, losses and repairs on a mirror, from random NUMA nodes, against a
 * model. A word that was stored and not persisted is loose: a loss may give it its other value.
 */
#include <errno.h>
#include <string.h>

#include "../volume/machine.h"
#include "mapped.h"
#include "tamper.h"

#define SPAN_BYTES (8 * MIB)
#define MOST_VIEWS 4
#define MOST_LOOSE 256
#define WORD 8

struct run {
	struct fixture *fix;
	struct view views[MOST_VIEWS]; /* `addr` is NULL in those that are not mapped */
	struct view loads;	       /* read-only, of the whole span */
	struct loose {
		uint64_t offset;
		uint8_t other[WORD];
	} loose[MOST_LOOSE];
	unsigned loose_count;
	unsigned revocations;
};

static uint64_t below(struct run *run, uint64_t bound)
{
	return rng_below(&run->fix->rng, bound);
}

static uint64_t slots_out(struct fixture *fix)
{
	uint64_t out = 0;

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		out |= member_info(fix->vol, slot).state == PMRAID_MEMBER_ACTIVE ? 0 : SLOT(slot);
	return out;
}

static void note_durable(struct run *run, size_t len, uint64_t offset)
{
	assert_int_equal(slots_behind(run->fix, len, offset) & ~slots_out(run->fix), 0);
	for (struct loose *word = run->loose; word < run->loose + run->loose_count; word++)
		for (uint64_t at = word->offset; at < word->offset + WORD; at++)
			if (at - offset < len)
				word->other[at - word->offset] = run->fix->model[at];
}

static void adopt_loose_words(struct run *run)
{
	for (struct loose *word = run->loose; word < run->loose + run->loose_count; word++) {
		uint8_t *expected = run->fix->model + word->offset;
		uint8_t found[WORD];

		assert_ok(pmraid_read(run->fix->vol, found, WORD, word->offset));
		if (memcmp(found, word->other, WORD) == 0) {
			memcpy(word->other, expected, WORD);
			memcpy(expected, found, WORD);
		}
		model_compare(run->fix, found, WORD, word->offset);
	}
}

static void store_loose_word(struct run *run, struct view view)
{
	uint64_t offset = (view.offset + WORD + below(run, view.len - 2 * WORD)) / WORD * WORD;
	struct loose *word = run->loose;

	while (word < run->loose + run->loose_count && word->offset != offset)
		word++;
	if (word < run->loose + run->loose_count || run->loose_count == MOST_LOOSE)
		return;
	run->loose_count++;
	word->offset = offset;
	memcpy(word->other, run->fix->model + offset, WORD);
	view_store(run->fix, view, WORD, offset);
}

static void use_view(struct run *run, struct view view)
{
	size_t len =
		1 + below(run, (view.len < 256 * KIB ? view.len : 256 * KIB) >> below(run, 12));
	uint64_t offset = view.offset + below(run, view.len - len + 1);

	switch (below(run, 6)) {
	case 0:
	case 1:
		store_loose_word(run, view);
		return;
	case 2:
		model_write(run->fix, len, offset, below(run, 2) ? PMRAID_WRITE_ATOMIC : 0);
		break;
	case 3:
		assert_ok(pmraid_persist(run->fix->vol, view_at(view, offset), len));
		break;
	default:
		view_change(run->fix, view, len, offset, (enum way)below(run, WAYS));
	}
	note_durable(run, len, offset);
	model_compare(run->fix, view_at(view, offset), len, offset);
	model_check(run->fix, len, offset);
}

static void drop_view(struct run *run, struct view *view)
{
	view_unmap(run->fix, *view);
	view->addr = NULL;
}

static void map_or_unmap(struct run *run, struct view *view)
{
	size_t len = PAGE_BYTES + below(run, 3 * MIB >> below(run, 6));

	if (view->addr) {
		view_check(run->fix, *view);
		drop_view(run, view);
		return;
	}
	*view = view_map(run->fix, len, below(run, SPAN_BYTES - len), PMRAID_MAP_WRITE);
	view_check(run->fix, *view);
}

/* Whether a map shows a slot within a range. Its ends are rounded out to pages, huge if they can.
 */
static bool shows(struct run *run, struct view view, unsigned slot, uint64_t start, uint64_t end)
{
	uint64_t unit = run->fix->shape.level == PMRAID_LEVEL_1 ? HUGE_BYTES : PAGE_BYTES;
	uint64_t past = (view.offset + view.len + unit - 1) / unit * unit;
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	uint64_t at = view.offset / unit * unit;

	for (at = at > start ? at : start; at < past && at < end; at += extent.len) {
		assert_ok(pmraid_locate(run->fix->vol, at, &extent));
		if (extent.slot == slot)
			return true;
	}
	return false;
}

/* Fails a slot, or poisons a page of it. Exactly the maps that show that must be revoked. */
static void injure(struct run *run, bool poisons)
{
	struct fixture *fix = run->fix;
	uint64_t page = below(run, SPAN_BYTES / PAGE_BYTES) * PAGE_BYTES;
	unsigned slot = (unsigned)below(run, fix->shape.members);
	uint64_t out = slots_out(fix);
	bool doomed[MOST_VIEWS];

	if (out & SLOT(slot) || !shape_survives(&fix->shape, out | SLOT(slot)) ||
	    !(copies_of(fix, page) & SLOT(slot)))
		return;
	for (unsigned i = 0; i < MOST_VIEWS; i++)
		doomed[i] =
			run->views[i].addr && shows(run, run->views[i], slot, poisons ? page : 0,
						    poisons ? page + PAGE_BYTES : SPAN_BYTES);
	if (poisons) {
		poison_file(fix->members[slot], copy_at(fix, page));
		model_write(fix, 1, page, 0);
		note_durable(run, 1, page);
	} else {
		assert_ok(pmraid_fail(fix->vol, slot));
	}
	adopt_loose_words(run);
	for (unsigned i = 0; i < MOST_VIEWS; i++) {
		if (doomed[i]) {
			assert_revoked(fix, run->views[i]);
			drop_view(run, &run->views[i]);
			run->revocations++;
		} else if (run->views[i].addr) {
			view_check(fix, run->views[i]);
		}
	}
	view_check(fix, run->loads);
}

static void bring_back(struct fixture *fix)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (member_info(fix->vol, slot).state == PMRAID_MEMBER_FAILED)
			assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
}

static void work_a_little(struct run *run)
{
	for (uint64_t slices = 1 + below(run, 8); slices; slices--) {
		int result = pmraid_wait(run->fix->vol, 0);

		if (result != -ETIMEDOUT)
			assert_ok(result);
	}
}

static void reopen(struct run *run)
{
	memset(run->views, 0, sizeof(run->views));
	fixture_open(run->fix, PMRAID_OPEN_NO_THREAD);
	run->loads = view_map(run->fix, SPAN_BYTES, 0, 0);
	view_check(run->fix, run->loads);
}

static void step(struct run *run)
{
	struct view *view = &run->views[below(run, MOST_VIEWS)];
	uint64_t choice = below(run, 200);

	thread_cpus = CPUS_OF(below(run, CPU_NODES));
	if (choice < 1)
		reopen(run);
	else if (choice < 9)
		injure(run, choice % 2);
	else if (choice < 15)
		bring_back(run->fix);
	else if (choice < 30)
		work_a_little(run);
	else if (choice < 40 || !view->addr)
		map_or_unmap(run, view);
	else
		use_view(run, *view);
}

static void settle(struct run *run, bool kills)
{
	if (kills)
		close_as_if_killed(run->fix);
	reopen(run);
	bring_back(run->fix);
	assert_resynced(run->fix);
	run->loose_count = 0;
}

static void run_on(struct fixture *fix, enum pmraid_level level, const char *nodes)
{
	struct run run = { .fix = fix };

	sigbus_use_library();
	assert_ok(machine_create(fix, level, PMRAID_PLACE_AS_GIVEN, nodes));
	model_write(fix, SPAN_BYTES, 0, 0);
	reopen(&run);
	for (unsigned round = 0; round < test_rounds(3) || !run.revocations; round++) {
		for (unsigned i = 0; i < 400; i++)
			step(&run);
		settle(&run, round % 3 == 1);
	}
}

static void a_two_way_mirror_follows_the_model(void **state)
{
	run_on(*state, PMRAID_LEVEL_1, "03");
}

static void a_three_way_mirror_follows_the_model(void **state)
{
	run_on(*state, PMRAID_LEVEL_1, "013");
}

static void level_10_follows_the_model(void **state)
{
	run_on(*state, PMRAID_LEVEL_10, "0321");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SLOW_FIXTURE_TEST(a_two_way_mirror_follows_the_model),
		FIXTURE_TEST(a_three_way_mirror_follows_the_model),
		FIXTURE_TEST(level_10_follows_the_model),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
