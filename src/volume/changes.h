/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What has been written while a backup runs: the volume in equal regions, each with a bit in DRAM.
 * A writer sets bits after it has stored, and the backup clears them before it reads, so a region
 * whose bit is clear has been read since its last write that has returned.
 */
#ifndef VOLUME_CHANGES_H
#define VOLUME_CHANGES_H

#include <libpmraid.h>

#include "base/ranges.h"
#include "volume/grace.h"

/* All zeros is ready for use. */
struct changes {
	_Atomic uint64_t size; /* of the volume when the backup began; 0 if none is running */
	/* The bitmap stays until the close, as a writer may be noting while a backup ends. */
	_Atomic uint64_t *words;
	uint64_t used_words; /* by any backup so far */
	atomic_bool claimed; /* by a backup, so there may be no other, and no writable map */
	char padding[LINE_BYTES];

	_Atomic int64_t count; /* of the bits that are set; it lags behind them for a moment */

	/* A writer that takes `count` above `allowance` waits, though never past `slow_until_ns`.
	 */
	_Atomic int64_t allowance;
	_Atomic uint64_t slow_until_ns;
	_Atomic uint64_t wait_ns_per_region;
	atomic_uint turn; /* a futex, which changes when such writers should look again */
	char more_padding[LINE_BYTES];
};

/* The log2 of a region's size: 4 KiB, doubled until the bitmap fits in 2 MiB. */
unsigned changes_shift(uint64_t size);

/* Does nothing unless a backup runs. Return: how many regions were not noted already. */
uint64_t changes_note(struct changes *changes, const struct pmraid_iov *extents, size_t count);

void changes_note_and_leave(struct changes *changes, struct grace *grace, unsigned ticket,
			    const struct pmraid_iov *extents, size_t count);

/* grace_leave() for a call that may have stored to these extents, even if it then failed. */
static inline void leave_after_writing(struct changes *changes, struct grace *grace,
				       unsigned ticket, const struct pmraid_iov *extents,
				       size_t count)
{
	/* The stores come before this load. A backup's first grace_barrier() makes that a fence. */
	atomic_signal_fence(memory_order_seq_cst);
	if (unlikely(atomic_load_explicit(&changes->size, memory_order_relaxed)))
		changes_note_and_leave(changes, grace, ticket, extents, count);
	else
		grace_leave(grace, ticket);
}

/* The rest is for the backup that has the claim. */

/* Starts with every region noted. Return: 0, or -ENOMEM. */
int changes_start(struct changes *changes, uint64_t size);

/*
 * Clears the first run of noted regions that start at `offset` or later, as far as it takes to
 * cover `most_bytes`. Return: that run, or an empty range if none is noted.
 */
struct range changes_take(struct changes *changes, uint64_t offset, uint64_t most_bytes);

void changes_wake_writers(struct changes *changes);

void changes_stop_slowing(struct changes *changes);

/* Ends the noting too. */
void changes_stop(struct changes *changes);

#endif
