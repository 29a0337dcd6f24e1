/* SPDX-License-Identifier: BSD-3-Clause */
#include "load.h"

#include <stdio.h>
#include <unistd.h>

#include "server.h"

/* Without a pause, a volume that has only its local copy left would take all of the CPU. */
#define PAUSE_US 1000

static int write_once(struct loader *loader)
{
	const struct load *load = loader->load;
	uint64_t turn = rng_below(&loader->rng, load->span_bytes / load->unit_bytes / LOAD_THREADS);
	uint64_t unit = turn * LOAD_THREADS + (uint64_t)(loader - load->loaders);
	uint64_t skip = rng_below(&loader->rng, 2) ? rng_below(&loader->rng, load->unit_bytes) : 0;
	uint64_t offset = unit * load->unit_bytes + skip;
	size_t len = load->unit_bytes - skip;

	rng_fill(&loader->rng, load->fix->model + offset, len);
	return pmraid_write(load->fix->vol, load->fix->model + offset, len, offset,
			    rng_below(&loader->rng, 4) ? 0 : PMRAID_WRITE_ATOMIC);
}

static void *keep_writing(void *arg)
{
	struct loader *loader = arg;

	while (!atomic_load(&loader->load->stopping)) {
		if (write_once(loader)) {
			(void)snprintf(loader->message, sizeof(loader->message), "%s",
				       pmraid_errormsg());
			atomic_store(&loader->failed, true);
			break;
		}
		if (atomic_fetch_add(&loader->writes, 1) % 4 == 0)
			usleep(PAUSE_US);
	}
	return NULL;
}

void load_start(struct load *load, struct fixture *fix, uint64_t span_bytes, uint64_t unit_bytes)
{
	*load = (struct load){ .fix = fix, .span_bytes = span_bytes, .unit_bytes = unit_bytes };
	for (; load->started < LOAD_THREADS; load->started++) {
		struct loader *loader = &load->loaders[load->started];

		loader->load = load;
		loader->rng = rng_stream(rng_next(&fix->rng));
		assert_int_equal(pthread_create(&loader->thread, NULL, keep_writing, loader), 0);
	}
}

static unsigned count_writes(struct loader *loader)
{
	if (atomic_load(&loader->failed))
		fail_test("a write failed: %s", loader->message);
	return atomic_load(&loader->writes);
}

void load_await(struct load *load, unsigned writes)
{
	unsigned goals[LOAD_THREADS];

	for (unsigned i = 0; i < LOAD_THREADS; i++)
		goals[i] = count_writes(&load->loaders[i]) + writes;
	for (unsigned i = 0; i < LOAD_THREADS; i++)
		wait_until(count_writes(&load->loaders[i]) >= goals[i]);
}

void load_halt(struct load *load)
{
	atomic_store(&load->stopping, true);
	while (load->started)
		pthread_join(load->loaders[--load->started].thread, NULL);
}

void load_stop(struct load *load)
{
	load_halt(load);
	for (unsigned i = 0; i < LOAD_THREADS; i++)
		assert_true(count_writes(&load->loaders[i]) > 0);
}
