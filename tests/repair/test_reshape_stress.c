/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes of shape, beside threads that read, write, describe the volume and load from a map. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "injury.h"
#include "reshape.h"

#define WORKERS 3
#define CELL_BYTES (20 * KIB + 3)
#define CELLS 8

static const struct shape shapes[] = { UNSTRIPED(1, 2), STRIPED(5, 3), STRIPED(0, 2),
				       CHECKED(5, 4, 512) };

struct worker {
	pthread_t thread;
	struct pmraid *vol;
	atomic_bool *stop;
	const uint8_t *map; /* of the volume's first bytes, or NULL */
	unsigned number;
	struct rng rng;
	_Atomic uint64_t rounds;
	uint64_t offsets[CELLS]; /* of the cells that hold `bytes`; the first stays at the start */
	uint8_t bytes[CELLS][CELL_BYTES];
	char error[PMRAID_MESSAGE_BYTES];
};

static bool failed(struct worker *worker, const char *what)
{
	(void)snprintf(worker->error, sizeof(worker->error), "%.100s: %.900s", what,
		       pmraid_errormsg());
	return false;
}

/* A cell moves to the volume's end whenever that has risen, and must find zeros there. */
static bool move_cell(struct worker *worker, unsigned cell, uint8_t *buf)
{
	uint64_t size = cell ? pmraid_size(worker->vol) : (CELLS * WORKERS + 1) * CELL_BYTES;
	uint64_t offset = size - (cell * WORKERS + worker->number + 1) * CELL_BYTES;

	if (offset != worker->offsets[cell])
		memset(worker->bytes[cell], 0, CELL_BYTES);
	worker->offsets[cell] = offset;
	if (pmraid_read(worker->vol, buf, CELL_BYTES, offset))
		return failed(worker, "a read");
	if (!cell && worker->map && memcmp(buf, worker->map + offset, CELL_BYTES) != 0)
		return failed(worker, "the map differs");
	return !memcmp(buf, worker->bytes[cell], CELL_BYTES) || failed(worker, "wrong bytes");
}

static bool work_once(struct worker *worker)
{
	unsigned cell = (unsigned)rng_below(&worker->rng, CELLS);
	size_t len = 1 + rng_below(&worker->rng, CELL_BYTES);
	struct pmraid_member_info member = { .sz = sizeof(member) };
	struct pmraid_zone_info zone = { .sz = sizeof(zone) };
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	uint8_t buf[CELL_BYTES];

	if (!move_cell(worker, cell, buf))
		return false;
	rng_fill(&worker->rng, worker->bytes[cell], len);
	if (pmraid_write(worker->vol, worker->bytes[cell], len, worker->offsets[cell],
			 rng_below(&worker->rng, 2) ? PMRAID_WRITE_ATOMIC : 0))
		return failed(worker, "a write");
	if (pmraid_member_get_info(worker->vol, 1, &member) ||
	    pmraid_zone_get_info(worker->vol, 0, &zone) ||
	    pmraid_locate(worker->vol, worker->offsets[cell], &extent))
		return failed(worker, "a question");
	return true;
}

static void *work(void *arg)
{
	struct worker *worker = arg;

	while (!atomic_load(worker->stop) && work_once(worker))
		atomic_fetch_add(&worker->rounds, 1);
	atomic_store(&worker->rounds, UINT64_MAX);
	return NULL;
}

static void let_them_work(const struct worker *workers)
{
	for (const struct worker *worker = workers; worker < workers + WORKERS; worker++) {
		uint64_t rounds = atomic_load(&worker->rounds);

		while (rounds != UINT64_MAX && atomic_load(&worker->rounds) - rounds < CELLS &&
		       atomic_load(&worker->rounds) != UINT64_MAX)
			sched_yield();
	}
}

/* It asserts nothing, as the threads must be stopped first. */
static int reshape(struct fixture *fix, const struct worker *workers)
{
	int rc = 0;

	for (unsigned step = 0; !rc && step < 3; step++) {
		let_them_work(workers);
		rc = step == 1 ? try_grow(fix, MEMBER_BYTES, fix->shape.members, 0)
			       : try_grow(fix, 48 * MIB, 0, 0);
		if (!rc)
			rc = pmraid_wait(fix->vol, -1);
	}
	for (unsigned i = 0; !rc && fix->shape.level == PMRAID_LEVEL_1 && i < 3; i++) {
		rc = pmraid_attach(fix->vol, fix->members[10 + i], 0);
		if (!rc)
			rc = pmraid_wait(fix->vol, -1);
		let_them_work(workers);
		if (!rc)
			rc = pmraid_detach(fix->vol, 0);
	}
	let_them_work(workers);
	return rc;
}

static void no_call_notices_a_change_of_shape(void **state)
{
	struct fixture *fix = *state;
	struct worker *workers = must_alloc(WORKERS * sizeof(*workers));
	atomic_bool stop = false;
	void *map = NULL;
	int rc;

	sigbus_use_library();
	fixture_create(fix);
	if (!fix->shape.page_bytes)
		assert_ok(pmraid_map(fix->vol, &map, MIB, 0, 0));
	for (unsigned i = 0; i < WORKERS; i++) {
		struct worker *worker = &workers[i];

		worker->vol = fix->vol;
		worker->stop = &stop;
		worker->map = map;
		worker->number = i;
		worker->rng = rng_stream(100 + i);
		assert_int_equal(pthread_create(&worker->thread, NULL, work, worker), 0);
	}
	rc = reshape(fix, workers);
	atomic_store(&stop, true);
	for (unsigned i = 0; i < WORKERS; i++)
		pthread_join(workers[i].thread, NULL);
	for (unsigned i = 0; i < WORKERS; i++)
		assert_string_equal(workers[i].error, "");
	free(workers);
	assert_ok(rc);
	fix->shape.members = volume_info(fix->vol).member_count;
	assert_failed_slots(fix, 0);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
}

int main(void)
{
	sigbus_setup();
	return RUN_FOR_SHAPES(no_call_notices_a_change_of_shape, shapes) != 0;
}
