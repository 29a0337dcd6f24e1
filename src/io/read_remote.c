/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A remote read holds its row's lock, unlike a mapped one. A backend may split a write in the
 * middle of a word, and a member that leaves is disconnected as soon as its rows' locks have been
 * free.
 */
#include "io/read_remote.h"

/* A flight asks for no more once it has this much, since writers may be waiting for its rows. */
#define FLIGHT_BYTES MIB

/* The runs that share a round trip. */
struct flight {
	unsigned lock_count;
	struct lock *locks[ROUND_RUNS];
	struct early_load loads[ROUND_RUNS]; /* by the run's index */
};

/* Only a flight's first lock is waited for, so no order is needed and nobody deadlocks. */
static bool hold_row(struct flight *flight, const struct run *run)
{
	/* Only a mirror has remote members, and there a member offset is the group offset. */
	struct lock *lock = row_lock(run->group, row_of(run->group, run->member_offset));

	for (unsigned i = 0; i < flight->lock_count; i++)
		if (flight->locks[i] == lock)
			return true;
	if (!flight->lock_count)
		lock_take_in_turn(lock);
	else if (!lock_try_in_turn(lock))
		return false;
	flight->locks[flight->lock_count++] = lock;
	return true;
}

/* Takes at least one run out of `*wanted`. Return: the runs that were read. */
static uint64_t fly(const struct pmraid *vol, unsigned node, const struct run runs[],
		    uint64_t *wanted)
{
	uint64_t started = 0, loaded = 0, bytes = 0;
	struct flight flight;
	unsigned i;

	flight.lock_count = 0;
	for_each_bit (i, *wanted) {
		const struct run *run = &runs[i];

		if (bytes >= FLIGHT_BYTES)
			break;
		if (!hold_row(&flight, run))
			continue;
		*wanted &= ~bit(i);
		/* The member may have left between run_locate() and the lock. */
		if (!run_is_current(run))
			continue;
		flight.loads[i] = member_load_start(
			run->member, run->group->data_offset + run->member_offset, run->len);
		traffic_count(&vol->traffic, run->member, node, READS, run->len);
		started |= bit(i);
		bytes += run->len;
	}
	for_each_bit (i, started)
		if (member_load_finish(&flight.loads[i], runs[i].dst))
			loaded |= bit(i);
	for (i = 0; i < flight.lock_count; i++)
		lock_drop(flight.locks[i]);
	return loaded;
}

uint64_t read_remote(const struct pmraid *vol, unsigned node, const struct run runs[],
		     uint64_t wanted)
{
	uint64_t loaded = 0;

	while (wanted)
		loaded |= fly(vol, node, runs, &wanted);
	return loaded;
}
