/* SPDX-License-Identifier: BSD-3-Clause */
/* Batches of requests, as a queue finds them, on real volumes and against a model. */
#include <errno.h>
#include <string.h>

#include "batch.h"
#include "blockdev/blocks.h"
#include "injury.h"

#define WINDOW_BYTES (4 * MIB)

static const struct shape shapes[] = {
	UNSTRIPED(1, 2), STRIPED(5, 4), STRIP_SHAPES, PAGED(5, 3, 16 * KIB), CHECKED(6, 5, 0),
};

static struct target target;
static struct request requests[QUEUE_DEPTH];
static char buffers[QUEUE_DEPTH][MOST_REQUEST_BYTES];

/* What the library was asked, on the way to it. */
static struct spy {
	unsigned write_calls, read_batches, tearable;
	int error; /* that each write gives instead */
} spy;

__typeof__(pmraid_writev) __real_pmraid_writev, __wrap_pmraid_writev;
__typeof__(pmraid_readv) __real_pmraid_readv, __wrap_pmraid_readv;
__typeof__(pmraid_zero) __real_pmraid_zero, __wrap_pmraid_zero;

static void note_if_tearable(uint64_t offset, uint64_t len, unsigned flags)
{
	uint64_t page = target.info.page_bytes;

	if (flags & (PMRAID_WRITE_ATOMIC | PMRAID_WRITE_ATOMIC_EACH))
		spy.tearable += (offset | len) % BLOCK_BYTES != 0;
	else
		spy.tearable += flags || page < BLOCK_BYTES || (offset | len) % page;
}

int __wrap_pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			 unsigned flags)
{
	spy.write_calls++;
	for (size_t i = 0; i < count; i++)
		note_if_tearable(iov[i].offset, iov[i].len, flags);
	return spy.error ? spy.error : __real_pmraid_writev(vol, iov, count, flags);
}

int __wrap_pmraid_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	spy.read_batches++;
	return __real_pmraid_readv(vol, iov, count);
}

int __wrap_pmraid_zero(struct pmraid *vol, size_t len, uint64_t offset, unsigned flags)
{
	note_if_tearable(offset, len, flags);
	return __real_pmraid_zero(vol, len, offset, flags);
}

static void aim(struct fixture *fix, bool atomic)
{
	target = (struct target){ fix->vol, volume_info(fix->vol), atomic };
	spy = (struct spy){ 0 };
}

static void make(struct fixture *fix, unsigned tag, unsigned op, uint64_t offset, uint64_t len)
{
	requests[tag] = (struct request){ op, -EINPROGRESS, offset, len, buffers[tag] };
	if (op == UBLK_IO_OP_WRITE && len <= MOST_REQUEST_BYTES)
		rng_fill(&fix->rng, buffers[tag], len);
}

static void make_any(struct fixture *fix, unsigned tag, uint64_t window)
{
	static const unsigned ops[] = { UBLK_IO_OP_READ,   UBLK_IO_OP_READ,
					UBLK_IO_OP_WRITE,  UBLK_IO_OP_WRITE,
					UBLK_IO_OP_WRITE,  UBLK_IO_OP_WRITE_ZEROES,
					UBLK_IO_OP_DISCARD };
	uint64_t block = target.atomic ? BLOCK_BYTES : SECTOR_BYTES;
	uint64_t most = rng_below(&fix->rng, 24) ? 24 * KIB : MOST_REQUEST_BYTES;
	uint64_t len = block * (1 + rng_below(&fix->rng, most / block));
	uint64_t offset = block * rng_below(&fix->rng, window / block);

	if (tag && !rng_below(&fix->rng, 4)) /* as in a sequential run */
		offset = (requests[tag - 1].offset + requests[tag - 1].len) % window;
	make(fix, tag, ops[rng_below(&fix->rng, COUNT_OF(ops))], offset, len);
}

/* Whether a sector has what a request of the batch stored there, or else may have the old bytes. */
static bool is_explained(const struct fixture *fix, const char *sector, uint64_t at, unsigned count,
			 bool may_be_old)
{
	static const char zeros[SECTOR_BYTES];
	bool stored = false;

	for (const struct request *request = requests; request < requests + count; request++) {
		uint64_t into = at - request->offset;

		if (request->op == UBLK_IO_OP_READ || request->result < 0 || into >= request->len)
			continue;
		stored = true;
		if (!memcmp(sector, request->op == UBLK_IO_OP_WRITE ? request->buf + into : zeros,
			    SECTOR_BYTES))
			return true;
	}
	return (may_be_old || !stored) && !memcmp(sector, fix->model + at, SECTOR_BYTES);
}

/* Serves the batch, checks the requests that succeed, and brings the model up to date. */
static void serve(struct fixture *fix, unsigned count)
{
	static char now[MOST_REQUEST_BYTES];

	batch_serve(&target, requests, count);
	for (const struct request *request = requests; request < requests + count; request++) {
		bool reads = request->op == UBLK_IO_OP_READ;

		if (request->result < 0)
			continue;
		assert_int_equal(request->result,
				 reads || request->op == UBLK_IO_OP_WRITE ? request->len : 0);
		if (!reads)
			assert_ok(pmraid_read(fix->vol, now, request->len, request->offset));
		for (uint64_t into = 0; into < request->len; into += SECTOR_BYTES)
			assert_true(is_explained(fix, (reads ? request->buf : now) + into,
						 request->offset + into, count, reads));
	}
	for (const struct request *request = requests; request < requests + count; request++)
		if (request->result >= 0 && request->op != UBLK_IO_OP_READ)
			assert_ok(pmraid_read(fix->vol, fix->model + request->offset, request->len,
					      request->offset));
}

static void serve_random_batches(struct fixture *fix, bool atomic)
{
	aim(fix, atomic);
	for (unsigned round = 0; round < test_rounds(16); round++) {
		unsigned count =
			round ? 1 + (unsigned)rng_below(&fix->rng, QUEUE_DEPTH) : QUEUE_DEPTH;

		/* In the small window, most requests overlap. */
		for (unsigned tag = 0; tag < count; tag++)
			make_any(fix, tag, round % 4 ? WINDOW_BYTES : 128 * KIB);
		serve(fix, count);
		for (unsigned tag = 0; tag < count; tag++)
			assert_true(requests[tag].result >= 0);
	}
	model_check(fix, WINDOW_BYTES + MOST_REQUEST_BYTES, 0);
	assert_int_equal(spy.tearable == 0, atomic);
}

static void random_batches_match_the_model(void **state)
{
	struct fixture *fix = *state;

	fixture_create(fix);
	serve_random_batches(fix, false);
	serve_random_batches(fix, true);
	assert_ok(pmraid_fail(fix->vol, 0));
	serve_random_batches(fix, rng_below(&fix->rng, 2));
}

static void a_wake_up_makes_one_call_each_way(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	for (int atomic = 0; atomic < 2; atomic++) {
		aim(fix, atomic);
		for (unsigned tag = 0; tag < QUEUE_DEPTH; tag++)
			make(fix, tag, tag % 2 ? UBLK_IO_OP_READ : UBLK_IO_OP_WRITE, tag * 8 * KIB,
			     4 * KIB);
		serve(fix, QUEUE_DEPTH);
		assert_int_equal(spy.write_calls, 1);
		assert_int_equal(spy.read_batches, 1);
	}
}

static void a_full_queue_of_the_longest_atomic_writes_lands(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	aim(fix, true);
	for (unsigned tag = 0; tag < QUEUE_DEPTH; tag++)
		make(fix, tag, UBLK_IO_OP_WRITE, 4 * KIB + tag * (uint64_t)MOST_REQUEST_BYTES,
		     MOST_REQUEST_BYTES);
	serve(fix, QUEUE_DEPTH);
	for (unsigned tag = 0; tag < QUEUE_DEPTH; tag++)
		assert_int_equal(requests[tag].result, MOST_REQUEST_BYTES);
	assert_int_equal(spy.tearable, 0);
}

static void a_bad_request_fails_alone(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	model_write(fix, 64 * KIB, 0, 0);
	aim(fix, false);
	make(fix, 0, UBLK_IO_OP_WRITE, 0, 4 * KIB);
	make(fix, 1, UBLK_IO_OP_WRITE, fix->size - 512, 4 * KIB);
	make(fix, 2, UBLK_IO_OP_READ, fix->size, 512);
	make(fix, 3, UBLK_IO_OP_WRITE_ZEROES, fix->size, 512);
	make(fix, 4, UBLK_IO_OP_READ, 0, MOST_REQUEST_BYTES + 512);
	make(fix, 5, UBLK_IO_OP_WRITE_SAME, 8 * KIB, 512);
	make(fix, 6, UBLK_IO_OP_FLUSH, 0, 0);
	make(fix, 7, UBLK_IO_OP_READ, 16 * KIB, 4 * KIB);
	make(fix, 8, UBLK_IO_OP_WRITE, 32 * KIB, 512);
	serve(fix, 9);
	for (unsigned tag = 0; tag < 9; tag++) {
		static const int results[] = { 4096,	    -EIO, -EIO, -EIO, -EIO,
					       -EOPNOTSUPP, 0,	  4096, 512 };

		assert_int_equal(requests[tag].result, results[tag]);
	}
	model_check_windows(fix);
}

static void lost_bytes_fail_only_their_readers(void **state)
{
	struct fixture *fix = *state;
	struct place place;

	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, 0);
	place = place_of(fix, 128 * KIB);
	poison_slots(fix, SLOT(place.slot) | place.guards, place.at);
	aim(fix, false);
	for (unsigned tag = 0; tag < 5; tag++)
		make(fix, tag, UBLK_IO_OP_READ, tag * 64 * KIB, 4 * KIB);
	serve(fix, 5);
	for (unsigned tag = 0; tag < 5; tag++)
		assert_int_equal(requests[tag].result, tag == 2 ? -EIO : 4096);
}

static void errors_are_those_that_the_block_layer_knows(void **state)
{
	static const int errors[] = { ENOSPC, ENOMEM, EROFS, EIO };
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	aim(fix, false);
	for (size_t i = 0; i < COUNT_OF(errors); i++) {
		spy.error = -errors[i];
		make(fix, 0, UBLK_IO_OP_WRITE, 0, 512);
		serve(fix, 1);
		assert_int_equal(requests[0].result, errors[i] == ENOSPC ? -ENOSPC : -EIO);
	}
}

static void sizes_follow_the_layout(void **state)
{
	static const struct {
		struct shape shape;
		uint64_t least, best;
	} cases[] = {
		{ UNSTRIPED(1, 2), 4 * KIB, 4 * KIB },
		{ STRIPED(5, 3), TEST_CHUNK_BYTES, 2 * TEST_CHUNK_BYTES },
		{ STRIPED(5, 4), 4 * KIB, 4 * KIB },
		{ { .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = MIB }, 4 * KIB, 4 * KIB },
		{ PAGED(5, 3, 16 * KIB), 16 * KIB, 16 * KIB },
		{ PAGED(5, 4, 512), 4 * KIB, 4 * KIB },
	};
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct ublk_param_basic basic;

		fix->shape = cases[i].shape;
		fixture_create(fix);
		aim(fix, false);
		basic = geometry_of(fix->vol, &target.info,
				    &(struct geometry_choices){ .block_bytes = 4 * KIB })
				.basic;
		assert_int_equal(UINT64_C(1) << basic.io_min_shift, cases[i].least);
		assert_int_equal(UINT64_C(1) << basic.io_opt_shift, cases[i].best);
		assert_int_equal(basic.dev_sectors, fix->size / (4 * KIB) * 8);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_wake_up_makes_one_call_each_way),
		SLOW_FIXTURE_TEST(a_full_queue_of_the_longest_atomic_writes_lands),
		FIXTURE_TEST(a_bad_request_fails_alone),
		FIXTURE_TEST(lost_bytes_fail_only_their_readers),
		FIXTURE_TEST(errors_are_those_that_the_block_layer_knows),
		FIXTURE_TEST(sizes_follow_the_layout),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       RUN_FOR_SHAPES(random_batches_match_the_model, shapes);
}
