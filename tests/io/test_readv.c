/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_readv() on mapped members: what it accepts, and faults before and during a batch. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reads.h"
#include "tamper.h"

#define TARGET (2 * TEST_CHUNK_BYTES + PAGE_BYTES)
/* A stride that reaches every member, and the page at TARGET. */
#define STRIDE (3 * PAGE_BYTES)
#define STRIDES 40

static const struct shape every[] = { REDUNDANT_SHAPES, PLAIN_SHAPES, STRIP_SHAPES,
				      CHECKED(1, 2, 0), CHECKED(5, 5, 4 * KIB) };
static const struct shape redundant[] = { REDUNDANT_SHAPES, STRIP_SHAPES, CHECKED_SHAPES };
static const struct shape simple[] = { UNSTRIPED(1, 2), STRIPED(5, 4), STRIP_SHAPE,
				       CHECKED(1, 2, 0) };
static const struct shape one_shape[] = { STRIPED(5, 4) };

static void batches_read_what_was_written(void **state)
{
	struct fixture *fix = *state;
	struct reads reads = { 0 };
	uint64_t middle;

	start_volume(fix, 0);
	for (unsigned round = 0; round < test_rounds(20); round++) {
		model_run(fix, 3);
		reads_check_random(fix, FILLED_BYTES);
	}
	/* The middle of the linear volume is the end of a zone. */
	middle = fix->size / 2 - 5000;
	model_write(fix, 10000, middle, 0);
	reads_add(&reads, 100, TARGET);
	reads_check(fix, &reads);
	reads_add(&reads, 10000, middle);
	reads_check(fix, &reads);
	reads_add(&reads, 10000, middle);
	reads_add(&reads, 1, fix->size - 1);
	reads_add(&reads, 2 * MIB, 1);
	reads_add_strided(&reads, 3, PAGE_BYTES, TARGET, 0);
	reads_add(&reads, FILLED_BYTES, fix->size - FILLED_BYTES);
	reads_check(fix, &reads);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	reads_check_random(fix, FILLED_BYTES);
}

static void batches_read_without_each_member(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (uint64_t away = 1; away < SLOT(fix->shape.members); away++) {
		if (!shape_survives(&fix->shape, away))
			continue;
		fix->away = away;
		fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
		reads_check_random(fix, FILLED_BYTES);
	}
}

static uint64_t bytes_counted(struct fixture *fix)
{
	uint64_t bytes = 0;

	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		struct pmraid_traffic traffic = member_info(fix->vol, slot).reads;

		bytes += traffic.local_bytes + traffic.remote_bytes;
	}
	return bytes;
}

static void a_batch_is_counted_once(void **state)
{
	struct fixture *fix = *state;
	struct reads reads = { 0 };
	uint64_t before;

	start_volume(fix, 0);
	before = bytes_counted(fix);
	reads_add_strided(&reads, STRIDES, 5000, 0, STRIDE);
	reads_check(fix, &reads);
	assert_int_equal(bytes_counted(fix) - before, STRIDES * 5000);
}

static void empty_batches_and_extents_read_nothing(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_read_iov iov[100] = { 0 };
	uint8_t bytes[8];

	start_volume(fix, 0);
	assert_ok(pmraid_readv(fix->vol, NULL, 0));
	iov[1].offset = fix->size;
	assert_ok(pmraid_readv(fix->vol, iov + 1, 1));
	assert_ok(pmraid_readv(fix->vol, iov, COUNT_OF(iov)));
	assert_int_equal(bytes_counted(fix), 0);
	iov[70] = (struct pmraid_read_iov){ TARGET, bytes, sizeof(bytes) };
	assert_ok(pmraid_readv(fix->vol, iov, COUNT_OF(iov)));
	model_compare(fix, bytes, sizeof(bytes), TARGET);
}

static void a_refused_batch_changes_no_buffer(void **state)
{
	struct fixture *fix = *state;
	struct reads reads = { 0 };
	char byte;

	start_volume(fix, 0);
	const struct {
		struct pmraid_read_iov extent;
		int error;
	} cases[] = {
		{ { fix->size, &byte, 1 }, ERANGE },  { { fix->size + 1, &byte, 0 }, ERANGE },
		{ { UINT64_MAX, &byte, 1 }, ERANGE }, { { 1, &byte, SIZE_MAX }, ERANGE },
		{ { 0, NULL, 1 }, EINVAL },
	};

	reads_add_strided(&reads, 100, 100, 0, 1000);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct reads spoilt = reads;

		spoilt.iov[77] = spoilt.iov[90] = cases[i].extent;
		assert_refused(pmraid_readv(fix->vol, spoilt.iov, spoilt.count), cases[i].error);
		assert_message_has("extent 77");
		assert_reads_untouched(&reads);
	}
	assert_refused(pmraid_readv(fix->vol, NULL, 1), EINVAL);
	assert_refused(pmraid_readv(NULL, reads.iov, reads.count), EINVAL);
	assert_reads_untouched(&reads);
	reads_check(fix, &reads);
}

static void a_million_extents_are_read(void **state)
{
	const size_t count = test_is_quick() ? 10000 : 1000000;
	struct pmraid_read_iov *iov = must_alloc(count * sizeof(*iov));
	uint8_t *bytes = must_alloc(count);
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (size_t i = 0; i < count; i++)
		iov[i] = (struct pmraid_read_iov){ rng_below(&fix->rng, FILLED_BYTES), bytes + i,
						   1 };
	assert_ok(pmraid_readv(fix->vol, iov, count));
	for (size_t i = 0; i < count; i++)
		if (bytes[i] != fix->model[iov[i].offset])
			fail_test("extent %zu has the wrong byte", i);
	free(bytes);
	free(iov);
}

static void a_batch_repairs_the_poison_it_hits(void **state)
{
	struct fixture *fix = *state;
	struct reads reads = { 0 };

	start_volume(fix, 0);
	/* The first extent, the last, and some between. */
	for (uint64_t i = 0; i < STRIDES; i += 13) {
		struct place place = place_of(fix, i * STRIDE);

		poison_file(fix->members[place.slot], place.at);
	}
	assert_true(poisoned_pages() > 0);
	reads_add_strided(&reads, STRIDES, PAGE_BYTES, 0, STRIDE);
	reads_check(fix, &reads);
	assert_int_equal(poisoned_pages(), 0);
	assert_whole(fix);
}

/* The lost bytes start at @first, and there are none from @end on. */
static void assert_stops_at(struct fixture *fix, uint64_t first, uint64_t end)
{
	struct reads reads = { 0 };
	char offset[40];

	reads_add_strided(&reads, STRIDES, 100, end, PAGE_BYTES);
	reads_add(&reads, 2 * PAGE_BYTES, first - PAGE_BYTES);
	reads_add(&reads, 100, TARGET + 8);
	reads_add(&reads, 100, 0);
	assert_refused(pmraid_readv(fix->vol, reads.iov, reads.count), EIO);
	(void)snprintf(offset, sizeof(offset), "offset %" PRIu64, first);
	assert_message_has(offset);
	reads_compare(fix, &reads, STRIDES);
	reads_clear(&reads);
}

static void a_batch_stops_at_the_first_lost_byte(void **state)
{
	struct fixture *fix = *state;
	struct reads reads = { 0 };
	struct block_runs block;
	struct place place;
	uint64_t first, end;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	block = runs_of_block(fix, TARGET);
	first = block.runs[0].offset;
	end = block.runs[block.count - 1].offset + block.runs[block.count - 1].len;
	poison_slots(fix, place.guards | SLOT(place.slot), place.at);
	assert_stops_at(fix, first, end);
	/* The range is now recorded as lost, and its zeros load without a fault. */
	assert_int_equal(poisoned_pages(), 0);
	assert_stops_at(fix, first, end);
	reads_add(&reads, first, 0);
	reads_add(&reads, 200 * KIB, end);
	reads_check(fix, &reads);
	model_write(fix, end - first, first, 0);
	reads_check_random(fix, FILLED_BYTES);
}

/* Does an injury while a batch is held up in the middle, by a buffer that it cannot store to. */
static struct {
	struct fixture *fix;
	void (*injure)(struct fixture *fix, struct place place);
	struct place place;
	void *page;
	int sockets[2]; /* the reader's end, and the injuring thread's */
} trap;

static void wait_for_injury(int number)
{
	char byte = 0;

	(void)number;
	if (write(trap.sockets[0], &byte, 1) != 1 || read(trap.sockets[0], &byte, 1) != 1)
		abort();
}

static void *injure_when_trapped(void *arg)
{
	char byte;

	(void)arg;
	if (read(trap.sockets[1], &byte, 1) != 1)
		abort();
	trap.injure(trap.fix, trap.place);
	if (mprotect(trap.page, PAGE_BYTES, PROT_READ | PROT_WRITE) ||
	    write(trap.sockets[1], &byte, 1) != 1)
		abort();
	return NULL;
}

/*
 * The batch reads TARGET before the injury and again after it, and must end with @error, or 0.
 * Return: the injured slot.
 */
static unsigned read_across(struct fixture *fix, int error,
			    void (*injure)(struct fixture *fix, struct place place))
{
	struct sigaction action = { .sa_handler = wait_for_injury }, saved;
	struct reads reads = { 0 }, trapped;
	pthread_t thread;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	trap.fix = fix;
	trap.injure = injure;
	trap.place = place_of(fix, TARGET);
	trap.page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(trap.page, MAP_FAILED);
	assert_sys(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, trap.sockets));
	reads_add_strided(&reads, 2, 300, TARGET, 0);
	reads_add_strided(&reads, STRIDES, PAGE_BYTES, TARGET, STRIDE);
	trapped = reads;
	trapped.iov[1].buf = trap.page;

	assert_sys(sigaction(SIGSEGV, &action, &saved));
	assert_int_equal(pthread_create(&thread, NULL, injure_when_trapped, NULL), 0);
	assert_int_equal(pmraid_readv(fix->vol, trapped.iov, trapped.count), -error);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_sys(sigaction(SIGSEGV, &saved, NULL));

	memcpy(reads.iov[1].buf, trap.page, reads.iov[1].len);
	reads_compare(fix, &reads, error ? 0 : reads.count);
	reads_clear(&reads);
	close(trap.sockets[0]);
	close(trap.sockets[1]);
	assert_sys(munmap(trap.page, PAGE_BYTES));
	return trap.place.slot;
}

static void fail_and_scribble(struct fixture *fix, struct place place)
{
	if (pmraid_fail(fix->vol, place.slot))
		abort();
	scribble(fix->members[place.slot], place.at);
}

static void a_member_that_fails_during_a_batch_is_not_believed(void **state)
{
	assert_failed_slots(*state, SLOT(read_across(*state, 0, fail_and_scribble)));
}

/* Nothing faults and no member set changes, so only the tripwire tells. */
static void overwrite(struct fixture *fix, struct place place)
{
	write_zeros(fix->members[place.slot], place.at + PAGE_BYTES, 0);
}

static void a_member_that_is_overwritten_during_a_batch_is_not_believed(void **state)
{
	assert_failed_slots(*state, SLOT(read_across(*state, 0, overwrite)));
}

/* The rest of that page loads as zeros. */
static void cut_within_a_page(struct fixture *fix, struct place place)
{
	file_resize(fix->members[place.slot], place.at + 10);
}

static void a_member_that_is_cut_during_a_batch_is_not_believed(void **state)
{
	assert_failed_slots(*state, SLOT(read_across(*state, 0, cut_within_a_page)));
}

/* Another reader lists the page as bad and repairs it, while the batch is in that page. */
static void poison_and_repair(struct fixture *fix, struct place place)
{
	char byte;

	poison_file(fix->members[place.slot], place.at);
	if (pmraid_read(fix->vol, &byte, 1, TARGET))
		abort();
}

static void a_repair_during_a_batch_goes_unnoticed(void **state)
{
	read_across(*state, 0, poison_and_repair);
	assert_int_equal(poisoned_pages(), 0);
	assert_failed_slots(*state, 0);
}

/* The page then loads as zeros from a sound member, so only the fault sequence tells. */
static void lose_every_copy(struct fixture *fix, struct place place)
{
	char byte;

	poison_slots(fix, place.guards | SLOT(place.slot), place.at);
	if (pmraid_read(fix->vol, &byte, 1, TARGET) != -EIO)
		abort();
}

static void bytes_that_are_lost_during_a_batch_are_not_read_as_zeros(void **state)
{
	read_across(*state, EIO, lose_every_copy);
	assert_int_equal(poisoned_pages(), 0);
}

struct reader {
	pthread_t thread;
	struct fixture *fix;
	struct rng rng;
	atomic_uint batches;
	atomic_bool stop, wrong;
};

static void *keep_reading(void *arg)
{
	struct reader *reader = arg;
	struct reads reads = { 0 };

	reads_add_random(&reads, &reader->rng, 50, FILLED_BYTES);
	while (!atomic_load(&reader->stop)) {
		bool wrong = pmraid_readv(reader->fix->vol, reads.iov, reads.count);

		for (const struct pmraid_read_iov *it = reads.iov; it < reads.iov + reads.count;
		     it++) {
			wrong |= memcmp(it->buf, reader->fix->model + it->offset, it->len) != 0;
			memset(it->buf, 0, it->len);
		}
		if (wrong)
			atomic_store(&reader->wrong, true);
		atomic_fetch_add(&reader->batches, 1);
	}
	reads_clear(&reads);
	return NULL;
}

static void batches_race_failures_and_rebuilds(void **state)
{
	struct fixture *fix = *state;
	struct reader reader = { .fix = fix, .rng = rng_stream(1) };

	start_volume(fix, 0);
	assert_int_equal(pthread_create(&reader.thread, NULL, keep_reading, &reader), 0);
	for (unsigned round = 0; round < 1 + test_rounds(3); round++) {
		struct place place = place_of(fix, rng_below(&fix->rng, 100) * PAGE_BYTES);
		unsigned batches = atomic_load(&reader.batches);

		while (atomic_load(&reader.batches) == batches)
			usleep(100);
		assert_ok(pmraid_fail(fix->vol, place.slot));
		write_zeros(fix->members[place.slot], FILLED_BYTES, place.at);
		replace_member(fix, place.slot);
	}
	atomic_store(&reader.stop, true);
	assert_int_equal(pthread_join(reader.thread, NULL), 0);
	assert_false(atomic_load(&reader.wrong));
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(batches_read_what_was_written, every);
	failed += RUN_FOR_SHAPES(batches_read_without_each_member, redundant);
	failed += RUN_FOR_SHAPES(a_batch_is_counted_once, simple);
	failed += RUN_FOR_SHAPES(empty_batches_and_extents_read_nothing, one_shape);
	failed += RUN_FOR_SHAPES(a_refused_batch_changes_no_buffer, one_shape);
	failed += RUN_FOR_SHAPES(a_million_extents_are_read, one_shape);
	failed += RUN_FOR_SHAPES(a_batch_repairs_the_poison_it_hits, redundant);
	failed += RUN_FOR_SHAPES(a_batch_stops_at_the_first_lost_byte, every);
	failed += RUN_FOR_SHAPES(a_member_that_fails_during_a_batch_is_not_believed, redundant);
	failed +=
		RUN_FOR_SHAPES(a_member_that_is_overwritten_during_a_batch_is_not_believed, simple);
	failed += RUN_FOR_SHAPES(a_member_that_is_cut_during_a_batch_is_not_believed, simple);
	failed += RUN_FOR_SHAPES(a_repair_during_a_batch_goes_unnoticed, simple);
	failed += RUN_FOR_SHAPES(bytes_that_are_lost_during_a_batch_are_not_read_as_zeros, simple);
	failed += RUN_FOR_SHAPES(batches_race_failures_and_rebuilds, simple);
	return failed != 0;
}
