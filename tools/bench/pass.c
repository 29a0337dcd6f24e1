// SPDX-License-Identifier: BSD-3-Clause
#include "pass.h"

#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "batches.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "pinned.h"

struct team {
	const struct pass *pass;
	const struct subject *subject;
	const struct plan *plan;
	atomic_uint absent; /* threads that are not yet ready to start */
};

struct player {
	struct team *team;
	pthread_t thread;
	unsigned index;
	double start, end;
	struct pmraid_costs before, after;
	int err;
};

static int play(const struct team *team, size_t first, size_t end, unsigned char *buffer)
{
	const struct subject_ops *ops = team->subject->ops;
	const struct workload workload = team->plan->workload;
	const struct request *requests = team->plan->requests;
	double *latencies_ns = team->pass->latencies_ns;
	void *state = team->subject->state;
	int err = 0;

	for (size_t i = first; i < end && !err; i++) {
		const struct request request = requests[i];
		double start = latencies_ns ? now_seconds() : 0;

		if (request.data)
			err = ops->write(state, request.data, workload.request_bytes,
					 request.offset, workload.flags);
		else
			err = ops->read(state, buffer, workload.request_bytes, request.offset);
		if (!latencies_ns)
			continue;
		if (request.data)
			wait_for_stores();
		latencies_ns[i] = (now_seconds() - start) * 1e9;
	}
	return err;
}

/* The latency of a request is that of its batch. */
static int play_batches(const struct team *team, size_t first, size_t end,
			const struct batches *batches)
{
	double *latencies_ns = team->pass->latencies_ns;

	for (size_t at = first, count; at < end; at += count) {
		double start = latencies_ns ? now_seconds() : 0, ns;

		count = batches_next(batches, at, end);
		if (batches_call(batches, at - first, count))
			return -1;
		if (!latencies_ns)
			continue;
		if (batches->writes)
			wait_for_stores();
		ns = (now_seconds() - start) * 1e9;
		for (size_t i = 0; i < count; i++)
			latencies_ns[at + i] = ns;
	}
	return 0;
}

static void *take_part(void *arg)
{
	struct player *player = arg;
	struct team *team = player->team;
	size_t count = team->plan->count, threads = team->pass->threads;
	size_t first = count * player->index / threads, end = count * (player->index + 1) / threads;
	const struct workload *workload = &team->plan->workload;
	unsigned char *buffer = buffer_new(workload->request_bytes);
	bool batched = workload->batch || workload->records;
	struct batches batches = { 0 };

	if (batched && workload->operation == OPERATION_WRITE)
		batches_init_writes(&batches, team->subject, team->plan, first, end - first);
	else if (batched)
		batches_init_reads(&batches, team->subject, team->plan, first, end - first);
	player->before.sz = player->after.sz = sizeof(struct pmraid_costs);
	player->err = pmraid_get_thread_costs(&player->before);
	atomic_fetch_sub(&team->absent, 1);
	while (atomic_load(&team->absent))
		sched_yield();
	player->start = now_seconds();
	player->err |=
		batched ? play_batches(team, first, end, &batches) : play(team, first, end, buffer);
	player->end = now_seconds();
	player->err |= pmraid_get_thread_costs(&player->after);
	batches_free(&batches);
	free(buffer);
	return NULL;
}

static int run_threads(struct player *players, unsigned count)
{
	unsigned started = 0;
	int err = 0;

	while (started < count && !(err = pinned_start(&players[started].thread, started, take_part,
						       &players[started])))
		started++;
	if (err) {
		complain("cannot start a thread: %s; choose fewer --threads", strerror(err));
		atomic_fetch_sub(&players->team->absent, count - started);
	}
	while (started)
		pthread_join(players[--started].thread, NULL);
	return err;
}

int pass_run(struct pass *pass, const struct subject *subject, const struct plan *plan)
{
	struct team team = { pass, subject, plan, pass->threads };
	struct player players[MAX_THREADS] = { 0 };
	double start, end;

	for (unsigned i = 0; i < pass->threads; i++)
		players[i] = (struct player){ .team = &team, .index = i };
	if (pass->threads == 1)
		take_part(players);
	else if (run_threads(players, pass->threads))
		return -1;

	start = players[0].start;
	end = players[0].end;
	for (const struct player *p = players; p < players + pass->threads; p++) {
		if (p->err)
			return -1;
		start = p->start < start ? p->start : start;
		end = p->end > end ? p->end : end;
		pass->stored_bytes += p->after.stored_bytes - p->before.stored_bytes;
		pass->fences += p->after.fences - p->before.fences;
	}
	pass->seconds = end - start;
	return 0;
}

static int compare(const struct subject *subject, const struct request *request,
		   const unsigned char *found, size_t len)
{
	if (!memcmp(found, request->data, len))
		return 0;
	complain("%s read back other bytes than the %zu written at offset %" PRIu64
		 "; this is a bug or faulty memory, so please report it",
		 subject->ops->name, len, request->offset);
	return -1;
}

/* A workload of batches is read back in batches, so that the call which is timed is checked. */
int pass_check(const struct subject *subject, const struct plan *plan, uint64_t *bytes)
{
	size_t len = plan->workload.request_bytes;
	struct batches reads;
	int err = 0;

	batches_init_reads(&reads, subject, plan, 0, plan->count);
	for (size_t at = 0, count; at < plan->count && !err; at += count) {
		const struct request *requests = plan->requests + at;

		count = batches_next(&reads, at, plan->count);
		if (!requests->data)
			continue;
		if (plan->workload.batch)
			err = batches_call(&reads, at, count);
		else
			err = subject->ops->read(subject->state, reads.buffer, len,
						 requests->offset);
		for (size_t i = 0; i < count && !err; i++)
			err = compare(subject, &requests[i], reads.buffer + i * len, len);
		*bytes += count * len;
	}
	batches_free(&reads);
	return err;
}
