/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counts the round trips of each kind of write, on verbs. A thread polls only when it must have an
 * answer, so each run of requests that a poll follows is one round trip.
 */
#include "fabric/fabric.h"
#include "far.h"

#define BLOCK (4 * KIB)
#define BATCH 16
#define CALLS 20

static _Thread_local struct tally {
	unsigned requests, trips;
	bool posting;
} tally;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
__typeof__(link_send) __real_link_send, __wrap_link_send;
__typeof__(link_put) __real_link_put, __wrap_link_put;
__typeof__(link_poll) __real_link_poll, __wrap_link_poll;

bool __wrap_link_send(struct link *link, const char *outbox, size_t len)
{
	tally.requests++;
	tally.posting = true;
	return __real_link_send(link, outbox, len);
}

bool __wrap_link_put(struct link *link, char *outbox, const struct wire_request *request,
		     struct window window)
{
	tally.requests++;
	tally.posting = true;
	return __real_link_put(link, outbox, request, window);
}

bool __wrap_link_poll(struct link *link, struct completions *completions)
{
	tally.trips += tally.posting;
	tally.posting = false;
	return __real_link_poll(link, completions);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static void count(struct fixture *fix, const char *name, unsigned extents, unsigned flags,
		  unsigned most_trips)
{
	unsigned within = 0, trips = 0, requests = 0;
	struct pmraid_iov iov[BATCH];

	for (unsigned call = 0; call < CALLS; call++) {
		uint64_t first = rng_below(&fix->rng, fix->size / BLOCK - 3 * (uint64_t)BATCH);

		for (uint64_t i = 0; i < extents; i++) {
			uint64_t offset = (first + 3 * i) * BLOCK;

			iov[i] = (struct pmraid_iov){ offset, fix->model + offset, BLOCK };
			rng_fill(&fix->rng, fix->model + offset, BLOCK);
		}
		tally = (struct tally){ 0 };
		assert_ok(extents == 1 ? pmraid_write(fix->vol, iov->buf, BLOCK, iov->offset, flags)
				       : pmraid_writev(fix->vol, iov, extents, flags));
		within += tally.trips >= 1 && tally.trips <= most_trips;
		trips += tally.trips;
		requests += tally.requests;
	}
	print_message("%s: %.2f round trips, %.2f requests\n", name, (double)trips / CALLS,
		      (double)requests / CALLS);
	assert_int_equal(within, CALLS);
}

static void a_write_or_a_batch_is_one_round_trip(void **state)
{
	struct far *far = *state;

	far_create(far, 0);
	model_write(far->fix, BLOCK, 0, 0); /* the first write also marks the volume as in use */
	count(far->fix, "a write of 4 KiB", 1, 0, 1);
	count(far->fix, "a batch of 16", BATCH, 0, 1);
	count(far->fix, "an atomic write", 1, PMRAID_WRITE_ATOMIC, 3);
	far_assert_mirrored(far);
}

int main(void)
{
	const struct CMUnitTest tests[] = { FOR_BOTH_METHODS(
		a_write_or_a_batch_is_one_round_trip) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
