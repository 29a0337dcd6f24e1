/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovery of a volume that was also corrupted, in or beside the sectors that its log names. */
#include <errno.h>
#include <string.h>

#include "corrupt.h"
#include "process.h"

static const struct shape parity[] = { CHECKED(5, 3, 0), CHECKED(5, 4, 4 * KIB) };
static const struct shape strips[] = { CHECKED(5, 4, 4 * KIB) };
static const struct shape mirror[] = { CHECKED(1, 2, 0) };
static const struct shape pairs[] = { CHECKED(10, 4, 0) };

struct last_acts {
	struct fixture *fix;
	void (*act)(struct fixture *fix);
};

static int act_and_die(void *arg)
{
	const struct last_acts *job = arg;

	fixture_open(job->fix, PMRAID_OPEN_NO_THREAD);
	job->act(job->fix);
	return 0;
}

/* `act` runs in a child that never closes the volume, so it must not change the model. */
static void crash_after(struct fixture *fix, void (*act)(struct fixture *fix))
{
	fixture_close(fix);
	assert_int_equal(child_run(act_and_die, &(struct last_acts){ fix, act }), 0);
	fix->corrupted = true;
}

static void rewrite(struct fixture *fix, size_t len, uint64_t offset, unsigned flags)
{
	assert_ok(pmraid_write(fix->vol, fix->model + offset, len, offset, flags));
}

/* Rows of zeros come first. Those look wiped, so only a checksum can speak for them. */
#define BLANK_BYTES (96 * KIB)

/* Only the data's own sum shows that the parity is right. */
static void write_and_spoil(struct fixture *fix, size_t len, unsigned flags)
{
	for (uint64_t offset = 0; offset <= BLANK_BYTES; offset += BLANK_BYTES) {
		struct site site = site_of(fix, offset);

		rewrite(fix, len, offset, flags);
		corrupt(fix, site.slot, &site, FLIPPED_BIT);
		corrupt(fix, first_slot(site.guards), &site, ZEROED_SUM);
	}
}

static void spoil_chunk_steps(struct fixture *fix)
{
	write_and_spoil(fix, 64, 0);
}

static void spoil_stripe_steps(struct fixture *fix)
{
	write_and_spoil(fix, fix->shape.page_bytes, PMRAID_WRITE_FRESH);
}

static void assert_recovers(struct fixture *fix, void (*spoil)(struct fixture *fix))
{
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	memset(fix->model, 0, BLANK_BYTES);
	rewrite(fix, BLANK_BYTES, 0, 0);
	crash_after(fix, spoil);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	model_check(fix, FILLED_BYTES, 0);
	assert_errors(fix, 0, 0);
}

static void any_intact_sum_decides_a_chunk_step(void **state)
{
	assert_recovers(*state, spoil_chunk_steps);
}

static void any_intact_sum_decides_a_fresh_stripe(void **state)
{
	assert_recovers(*state, spoil_stripe_steps);
}

/* Two blocks of one row, and one between them. */
#define FIRST_AT (2 * PAGE_BYTES)
#define GAP_AT (7 * PAGE_BYTES)
#define LAST_AT (15 * PAGE_BYTES)

static void spoil_a_batch_and_its_gap(struct fixture *fix)
{
	const struct pmraid_iov iov[] = { { FIRST_AT, fix->model + FIRST_AT, PAGE_BYTES },
					  { LAST_AT, fix->model + LAST_AT, PAGE_BYTES } };

	assert_ok(pmraid_writev(fix->vol, iov, COUNT_OF(iov), 0));
	for (unsigned i = 0; i < COUNT_OF(iov); i++) {
		struct site site = site_of(fix, iov[i].offset);

		corrupt(fix, 0, &site, ZEROED_SUM);
	}
	flip_bit(fix, SLOT(0), site_of(fix, GAP_AT).sector, 0);
}

static void an_intent_names_a_batch_but_not_its_gap(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	crash_after(fix, spoil_a_batch_and_its_gap);
	fixture_take_away(fix, 1);
	assert_int_equal(count_unreadable(fix, PAGE_BYTES, GAP_AT), PAGE_BYTES);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), PAGE_BYTES);
}

static void tear_a_write(struct fixture *fix)
{
	rewrite(fix, PAGE_BYTES, 0, 0);
	flip_bit(fix, SLOT(0), site_of(fix, 0).sector, 0);
}

static void a_salvage_counts_no_error(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	crash_after(fix, tear_a_write);
	fix->away = SLOT(2) | SLOT(3);
	fixture_open(fix, PMRAID_OPEN_SALVAGE | PMRAID_OPEN_READONLY | PMRAID_OPEN_NO_THREAD);
	model_check(fix, PAGE_BYTES, 0);
	/* The scrub gets as far as the pair that is away. */
	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
	assert_int_equal(progress_of(fix->vol).mismatched_bytes, PAGE_BYTES);
	assert_errors(fix, 0, 0);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_CHECKSUM_ERROR], 0);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(any_intact_sum_decides_a_chunk_step, parity);
	failed += RUN_FOR_SHAPES(any_intact_sum_decides_a_fresh_stripe, strips);
	failed += RUN_FOR_SHAPES(an_intent_names_a_batch_but_not_its_gap, mirror);
	failed += RUN_FOR_SHAPES(a_salvage_counts_no_error, pairs);
	return failed != 0;
}
