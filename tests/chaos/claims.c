/* SPDX-License-Identifier: BSD-3-Clause */
#include "claims.h"

#include <pthread.h>
#include <string.h>

#include "journal.h"
#include "report.h"
#include "writes.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t read_ended = PTHREAD_COND_INITIALIZER;
static struct range reads[READ_WORKERS], excluded;

static bool touches(const struct flight *flight, struct range range)
{
	for (unsigned i = 0; i < flight->count; i++)
		if (overlap(flight->extents[i], range))
			return true;
	return false;
}

/* Whether the range is excluded, or in a write that has got at least as far as @state. */
static bool is_taken(struct range range, enum flight_state state)
{
	for (unsigned i = 0; i < FLIGHTS; i++)
		if (shared->flights[i].state >= state && touches(&shared->flights[i], range))
			return true;
	return overlap(range, excluded);
}

bool claim_write(struct flight *flight, const struct write_kind *kind, const struct range *extents,
		 unsigned count)
{
	pthread_mutex_lock(&mutex);
	flight->kind = kind;
	flight->may_tear = false;
	flight->count = 0;
	for (unsigned i = 0; i < count && journal_has_room(); i++)
		if (!is_taken(extents[i], FLIGHT_UNDER_WAY) && !touches(flight, extents[i]))
			flight->extents[flight->count++] = extents[i];
	if (flight->count) {
		flight->serial = ++shared->serial;
		note_write(flight);
		journal_note_start(flight);
		flight->state = FLIGHT_UNDER_WAY;
	}
	pthread_mutex_unlock(&mutex);
	return flight->count;
}

static bool is_being_read(const struct flight *flight)
{
	for (unsigned i = 0; i < READ_WORKERS; i++)
		if (touches(flight, reads[i]))
			return true;
	return false;
}

void finish_write(struct flight *flight, const struct pmraid_iov *iov)
{
	flight->state = FLIGHT_ACKNOWLEDGED;
	pthread_mutex_lock(&mutex);
	journal_note_return(flight);
	while (is_being_read(flight))
		pthread_cond_wait(&read_ended, &mutex);
	pthread_mutex_unlock(&mutex);

	for (unsigned i = 0; i < flight->count; i++)
		memcpy(shared->model + iov[i].offset, iov[i].buf, iov[i].len);

	pthread_mutex_lock(&mutex);
	flight->state = FLIGHT_IDLE;
	pthread_mutex_unlock(&mutex);
}

static void move_to_a_write(struct range *range, struct rng *rng)
{
	const struct flight *flight = &shared->flights[rng_below(rng, WRITE_WORKERS)];
	struct range extent;
	uint64_t target;

	if (flight->state != FLIGHT_UNDER_WAY)
		return;
	extent = flight->extents[rng_below(rng, flight->count)];
	target = extent.offset + rng_below(rng, extent.len);
	range->offset = (target - least(target, range->len / 2)) / 8 * 8;
	range->len = least(range->len, shared->size - range->offset);
}

bool claim_read(unsigned reader, struct range *range, struct rng *chase)
{
	bool is_free;

	pthread_mutex_lock(&mutex);
	if (chase)
		move_to_a_write(range, chase);
	is_free = !is_taken(*range, FLIGHT_ACKNOWLEDGED);
	if (is_free)
		reads[reader] = *range;
	pthread_mutex_unlock(&mutex);
	return is_free;
}

unsigned list_pending(unsigned reader, struct pending pending[MOST_PENDING])
{
	unsigned count = 0;

	pthread_mutex_lock(&mutex);
	for (struct flight *flight = shared->flights; flight < shared->flights + FLIGHTS; flight++)
		for (unsigned i = 0; flight->state != FLIGHT_IDLE && i < flight->count; i++)
			if (overlap(flight->extents[i], reads[reader]))
				pending[count++] = (struct pending){
					flight->extents[i], flight->kind->zeros ? 0 : flight->serial
				};
	pthread_mutex_unlock(&mutex);
	return count;
}

void finish_read(unsigned reader)
{
	pthread_mutex_lock(&mutex);
	reads[reader].len = 0;
	pthread_cond_broadcast(&read_ended);
	pthread_mutex_unlock(&mutex);
}

void claims_exclude(struct range range)
{
	excluded = range;
}
