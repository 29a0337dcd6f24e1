// SPDX-License-Identifier: BSD-3-Clause
#include "overhead.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "batch_dram.h"
#include "catalogue.h"
#include "cli/message.h"
#include "cli/progress.h"

#define THREADS 64
#define WRITES_PER_THREAD 16

struct crowd {
	struct pmraid *vol;
	unsigned char *data;
	sem_t arrived, may_leave;
	atomic_uint next;
	atomic_bool failed;
};

/* Small and atomic writes all over the volume, each thread in blocks of its own. */
static void write_some(struct crowd *crowd)
{
	uint64_t share = pmraid_size(crowd->vol) / (4 * KIB) / THREADS / WRITES_PER_THREAD;
	unsigned first = atomic_fetch_add(&crowd->next, 1) % THREADS * WRITES_PER_THREAD;

	for (unsigned i = 0; i < WRITES_PER_THREAD; i++) {
		if (pmraid_write(crowd->vol, crowd->data, 4 * KIB, (first + i) * share * 4 * KIB,
				 i % 2 ? PMRAID_WRITE_ATOMIC : 0)) {
			complain_library();
			atomic_store(&crowd->failed, true);
			return;
		}
	}
}

static void *write_and_stay(void *arg)
{
	struct crowd *crowd = arg;

	write_some(crowd);
	sem_post(&crowd->arrived);
	while (sem_wait(&crowd->may_leave))
		;
	return NULL;
}

static uint64_t growth_since(uint64_t before)
{
	uint64_t now = machine_anonymous_bytes();

	return now > before ? now - before : 0;
}

/* A thread's figure includes all the stack that it touched. */
static int measure_threads(struct crowd *crowd, struct overhead *overhead)
{
	uint64_t before = machine_anonymous_bytes();
	pthread_t threads[THREADS];
	unsigned count = 0;
	int err = 0;

	sem_init(&crowd->arrived, 0, 0);
	sem_init(&crowd->may_leave, 0, 0);
	while (count < THREADS &&
	       !(err = pthread_create(&threads[count], NULL, write_and_stay, crowd)))
		count++;
	for (unsigned arrived = 0; arrived < count;)
		arrived += !sem_wait(&crowd->arrived);
	overhead->thread_dram_bytes = growth_since(before) / THREADS;
	for (unsigned i = 0; i < count; i++)
		sem_post(&crowd->may_leave);
	while (count)
		pthread_join(threads[--count], NULL);
	sem_destroy(&crowd->arrived);
	sem_destroy(&crowd->may_leave);
	if (err)
		complain("cannot start a thread: %s; raise ulimit -u", strerror(err));
	return err || atomic_load(&crowd->failed) ? -1 : 0;
}

static int open_once(const struct members *members, double *open_ns, struct overhead *overhead)
{
	struct crowd crowd = { .data = buffer_new(4 * KIB) };
	uint64_t before;
	double start;
	int err;

	malloc_trim(0); /* or the library could reuse pages that are counted already */
	before = machine_anonymous_bytes();
	start = now_seconds();
	err = pmraid_open(&crowd.vol, members->list, members->count, NULL);
	*open_ns = (now_seconds() - start) * 1e9;
	if (err) {
		complain_library();
		free(crowd.data);
		return -1;
	}
	if (!overhead->size_bytes) {
		overhead->size_bytes = pmraid_size(crowd.vol);
		for (unsigned i = 0; i < THREADS; i++)
			write_some(&crowd);
		overhead->volume_dram_bytes = growth_since(before);
		/* The batch is first, so that it finds nothing that other threads left. */
		err = batch_dram_measure(crowd.vol, overhead->batch, SCALE_EXTENT_BYTES,
					 &overhead->batch_dram_bytes) ||
		      measure_threads(&crowd, overhead);
	}
	free(crowd.data);
	if (!pmraid_close(crowd.vol))
		return err;
	complain_library();
	return -1;
}

int overhead_measure(const struct run *run, const struct trial *trial, struct overhead *overhead)
{
	struct subject_setup setup = trial_setup(run, trial);
	double open_ns[MAX_ROUNDS] = { 0 };
	static struct members members;
	struct scratch scratch;
	void *made;
	int err;

	*overhead = (struct overhead){ .level = trial->layout.level, .batch = SCALE_MOST_EXTENTS };
	while (overhead->batch > run->working_set_bytes / SCALE_EXTENT_BYTES)
		overhead->batch /= SCALE_FACTOR;
	if (!machine_anonymous_bytes()) {
		complain("cannot read /proc/self/smaps_rollup; --scale needs /proc");
		return -1;
	}
	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	members_list(&members, scratch.path, trial->layout.members);
	err = subject_pmraid.open(&made, scratch.path, &setup) || subject_pmraid.close(made);
	for (unsigned round = 0; round < run->rounds && !err; round++)
		err = scratch_interrupted() || open_once(&members, &open_ns[round], overhead);
	if (!err)
		overhead->open_ns = summarise(open_ns, run->rounds);
	return scratch_remove(&scratch) || err ? -1 : 0;
}
