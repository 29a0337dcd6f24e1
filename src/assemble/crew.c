/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/crew.h"

#include <stdio.h>

#include "base/system.h"
#include "base/thread.h"

/* The default is often 8 MiB, and there may be 64 threads. */
#define STACK_BYTES MIB
/* The caller hears at least this often, so that a program can act on an interrupt. */
#define REPORT_NS (SECOND_NS / 10)

struct worker {
	struct crew *crew;
	pthread_t thread;
};

struct crew {
	const struct chore *chore;
	pthread_t caller;
	struct worker workers[MAX_SLOTS];

	pthread_mutex_t mutex; /* for all that follows */
	pthread_cond_t changed;
	uint64_t busy; /* a mask of the members whose thread is at work */
	uint64_t done_bytes;
	int rc;
	char message[ERROR_BYTES];
};

/* Called with the mutex, which it drops meanwhile, so that a slow callback holds no thread up. */
static void report(struct crew *crew)
{
	const struct chore *chore = crew->chore;
	uint64_t done_bytes = crew->done_bytes;
	uint64_t busy = crew->busy;
	bool may = true;
	unsigned index;

	if (!chore->progress || !chore->total_bytes || crew->rc)
		return;
	pthread_mutex_unlock(&crew->mutex);
	for_each_bit (index, busy)
		may = may && (!chore->may_report || chore->may_report(chore->members[index]));
	if (may)
		chore->progress(chore->progress_arg, done_bytes, chore->total_bytes);
	pthread_mutex_lock(&crew->mutex);
}

bool crew_advance(struct crew *crew, uint64_t bytes)
{
	bool goes_on;

	pthread_mutex_lock(&crew->mutex);
	crew->done_bytes += bytes;
	if (bytes && pthread_equal(pthread_self(), crew->caller))
		report(crew);
	else if (bytes)
		pthread_cond_signal(&crew->changed);
	goes_on = !crew->rc;
	pthread_mutex_unlock(&crew->mutex);
	return goes_on;
}

static void work_on(struct crew *crew, size_t index)
{
	int rc = crew_advance(crew, 0) ? crew->chore->work(crew, index, crew->chore->arg) : 0;

	pthread_mutex_lock(&crew->mutex);
	if (rc && !crew->rc) {
		crew->rc = rc;
		(void)snprintf(crew->message, sizeof(crew->message), "%s", pmraid_errormsg());
	}
	if (index < MAX_SLOTS)
		crew->busy &= ~bit((unsigned)index);
	pthread_cond_signal(&crew->changed);
	pthread_mutex_unlock(&crew->mutex);
}

static void *run_worker(void *arg)
{
	struct worker *worker = arg;
	struct crew *crew = worker->crew;
	size_t index = (size_t)(worker - crew->workers);

	pthread_setname_np(pthread_self(), "pmraid-zero");
	/* From another node the work is only slower. */
	(void)topology_bind(crew->chore->topology, crew->chore->members[index]->node);
	work_on(crew, index);
	return NULL;
}

static bool is_due(const struct chore *chore, size_t index)
{
	return !chore->is_due || chore->is_due(chore->members[index]);
}

/* Return: a mask of the members that got a thread. */
static uint64_t start_workers(struct crew *crew)
{
	const struct chore *chore = crew->chore;
	pthread_attr_t attributes;
	uint64_t started = 0;

	if (!chore->topology || pthread_attr_init(&attributes))
		return 0;
	(void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_mutex_lock(&crew->mutex);
	for (unsigned i = 0; i < min64(chore->count, MAX_SLOTS); i++) {
		struct worker *worker = &crew->workers[i];

		worker->crew = crew;
		if (is_due(chore, i) &&
		    !thread_start(&worker->thread, &attributes, run_worker, worker))
			started |= bit(i);
	}
	crew->busy = started;
	pthread_mutex_unlock(&crew->mutex);
	pthread_attr_destroy(&attributes);
	return started;
}

/* The last report comes after the last thread has finished, and so has every byte. */
static void report_until_idle(struct crew *crew)
{
	uint64_t busy;

	pthread_mutex_lock(&crew->mutex);
	do {
		uint64_t ns = monotonic_ns() + REPORT_NS;
		struct timespec until = { (time_t)(ns / SECOND_NS), (long)(ns % SECOND_NS) };

		if (crew->busy)
			(void)pthread_cond_timedwait(&crew->changed, &crew->mutex, &until);
		busy = crew->busy;
		report(crew);
	} while (busy);
	pthread_mutex_unlock(&crew->mutex);
}

int crew_run(const struct chore *chore)
{
	struct crew crew = { .chore = chore,
			     .caller = pthread_self(),
			     .mutex = PTHREAD_MUTEX_INITIALIZER };
	pthread_condattr_t monotonic;
	uint64_t started;
	unsigned index;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&crew.changed, &monotonic);
	pthread_condattr_destroy(&monotonic);

	started = start_workers(&crew);
	for (size_t i = 0; i < chore->count; i++)
		if (!(i < MAX_SLOTS && started & bit((unsigned)i)) && is_due(chore, i))
			work_on(&crew, i);
	if (started)
		report_until_idle(&crew);
	for_each_bit (index, started)
		pthread_join(crew.workers[index].thread, NULL);
	pthread_cond_destroy(&crew.changed);
	pthread_mutex_destroy(&crew.mutex);
	return crew.rc ? refuse(crew.rc, "%s", crew.message) : 0;
}
