/* SPDX-License-Identifier: BSD-3-Clause */
#include "workers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "claims.h"
#include "maps.h"
#include "report.h"
#include "writer.h"
#include "writes.h"

#define NAP_US 2000
#define TRAFFIC_CALLS 24
#define MOST_READ_PARTS 16
/* A buffer starts at any of this many alignments. */
#define ALIGNMENTS 64

struct worker {
	pthread_t thread;
	unsigned index; /* The workers that write come first. */
	struct rng rng;
	bool in_call;
	atomic_bool superseded;
	bool blocks_signals; /* It blocks all of them, as a server's workers do. */
	_Alignas(ALIGNMENTS) uint8_t buffer[MOST_BYTES + ALIGNMENTS];
};

static struct worker workers[WRITE_WORKERS + READ_WORKERS];
static atomic_bool stopping;
static atomic_int hurries;
static atomic_uint writes_done, reads_done;

/* Cancellation is enabled during calls too, where the library must not act on it. */
static void set_in_call(struct worker *worker, bool in_call)
{
	worker->in_call = in_call;
	pthread_setcancelstate(in_call ? PTHREAD_CANCEL_ENABLE : PTHREAD_CANCEL_DISABLE, NULL);
}

/* Whether to make a call again, since it found the file system full. */
static bool was_refused(int result)
{
	if (result != -ENOSPC || !shared->full)
		return false;
	shared->counts.refusals++;
	nap_us(NAP_US);
	return true;
}

static bool was_superseded(struct worker *worker, int result)
{
	worker->superseded = result == -ESTALE && writer.takeover_due;
	return worker->superseded;
}

/* Nothing can help a thread that blocks SIGBUS and then faults outside the library. */
static bool may_touch_map(const struct worker *worker)
{
	return writer.map && !worker->blocks_signals;
}

static bool can_write(const struct worker *worker, const struct write_kind *kind)
{
	return has_traits(kind->needs) &&
	       (!kind->mapped || (writer.map_is_writable && may_touch_map(worker)));
}

static void write_once(struct worker *worker)
{
	const struct write_kind *kind = &write_kinds[rng_below(&worker->rng, write_kind_count)];
	struct flight *flight = &shared->flights[worker->index];
	uint8_t *bytes = worker->buffer + rng_below(&worker->rng, ALIGNMENTS);
	struct range extents[MOST_EXTENTS];
	struct pmraid_iov iov[MOST_EXTENTS];
	int result;

	if (!can_write(worker, kind) ||
	    !claim_write(flight, kind, extents, pick_extents(&worker->rng, kind, extents)))
		return;
	/* The buffers are in the opposite order, so that neighbours do not continue each other's.
	 */
	for (unsigned i = flight->count; i--;) {
		payload_make(bytes, flight->extents[i], kind->zeros ? 0 : flight->serial);
		iov[i] = (struct pmraid_iov){ flight->extents[i].offset, bytes,
					      flight->extents[i].len };
		bytes += iov[i].len;
	}
	do {
		set_in_call(worker, true);
		result = kind->call(iov, flight->count, kind->flags);
		set_in_call(worker, false);
	} while (was_refused(result));
	if (was_superseded(worker, result))
		return;
	check_call(result, 0, kind->name);
	finish_write(flight, iov);
	shared->counts.writes[kind - write_kinds]++;
	writes_done++;
}

/* Reads the range in one batch, cut at word boundaries and from its end backwards. */
static int read_in_parts(struct rng *rng, uint8_t *bytes, struct range range)
{
	struct pmraid_read_iov iov[MOST_READ_PARTS];
	size_t count = 0;

	for (uint64_t end = end_of(range); end > range.offset; end = iov[count++].offset) {
		uint64_t cut = (range.offset + rng_below(rng, end - range.offset)) / 8 * 8;

		if (cut < range.offset || count == MOST_READ_PARTS - 1)
			cut = range.offset;
		iov[count].offset = cut;
		iov[count].buf = bytes + (cut - range.offset);
		iov[count].len = end - cut;
	}
	return pmraid_readv(writer.vol, count ? iov : NULL, count);
}

static void read_once(struct worker *worker)
{
	struct rng *rng = &worker->rng;
	unsigned reader = worker->index - WRITE_WORKERS, count;
	bool mapped = may_touch_map(worker) && rng_below(rng, 2);
	struct range range = pick_range(rng, 128 * KIB, mapped ? 8 : 1);
	uint8_t *bytes = worker->buffer + rng_below(rng, ALIGNMENTS);
	struct pending pending[MOST_PENDING];
	int result = 0;

	if (!claim_read(reader, &range, rng_below(rng, 2) ? rng : NULL))
		return;
	do {
		set_in_call(worker, true);
		mapped = mapped && load_from_map(bytes, range);
		if (!mapped)
			result = rng_below(rng, 2)
					 ? read_in_parts(rng, bytes, range)
					 : pmraid_read(writer.vol, bytes, range.len, range.offset);
		set_in_call(worker, false);
	} while (was_refused(result));
	if (was_superseded(worker, result)) {
		finish_read(reader);
		return;
	}
	check_call(result, 0, "a read");
	count = list_pending(reader, pending);
	oracle_judge(mapped ? "a load from the map" : "a read", bytes, range, pending, count);
	finish_read(reader);
	shared->counts.reads++;
	shared->counts.map_reads += mapped;
	shared->counts.racing_reads += count != 0;
	reads_done++;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	sigset_t all;

	sigfillset(&all);
	if (worker->blocks_signals)
		pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (!stopping && !worker->superseded) {
		pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
		pthread_testcancel();
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
		if (worker->index < WRITE_WORKERS)
			write_once(worker);
		else
			read_once(worker);
		if (!hurries)
			nap_us(NAP_US);
		else if (worker->index >= WRITE_WORKERS && rng_below(&worker->rng, 2))
			nap_us(1); /* On waking, it may preempt another worker in mid-write. */
	}
	return NULL;
}

static void start_worker(unsigned index)
{
	struct worker *worker = &workers[index];

	worker->index = index;
	worker->superseded = false;
	worker->rng = (struct rng){ rng_next(&writer.rng) };
	worker->blocks_signals = index % 2;
	must(-pthread_create(&worker->thread, NULL, work, worker));
}

void workers_start(void)
{
	stopping = false;
	for (unsigned i = 0; i < COUNT_OF(workers); i++)
		start_worker(i);
}

void workers_stop(void)
{
	stopping = true;
	for (unsigned i = 0; i < COUNT_OF(workers); i++)
		must(-pthread_join(workers[i].thread, NULL));
}

void workers_hurry(bool hurry)
{
	hurries += hurry ? 1 : -1;
}

void await_traffic(void)
{
	unsigned writes = writes_done + TRAFFIC_CALLS, reads = reads_done + TRAFFIC_CALLS;

	workers_hurry(true);
	await(writes_done >= writes && reads_done >= reads);
	workers_hurry(false);
}

void workers_await_takeover(void)
{
	for (unsigned i = 0; i < COUNT_OF(workers); i++)
		await(workers[i].superseded);
	workers_stop();
}

void workers_avoid(struct range range)
{
	workers_stop();
	claims_exclude(range);
	workers_start();
}

void workers_cancel_one(void)
{
	struct worker *worker = &workers[pick(COUNT_OF(workers))];
	void *result;

	must(-pthread_cancel(worker->thread));
	must(-pthread_join(worker->thread, &result));
	if (result != PTHREAD_CANCELED || worker->in_call)
		report(FOUND_WRONG_STATE, "a thread was cancelled in the middle of a call");
	start_worker(worker->index);
}
