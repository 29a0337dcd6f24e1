/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/changes.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/futex.h"
#include "base/system.h"

#define LEAST_REGION_SHIFT 12
#define MOST_REGIONS_SHIFT 24

/*
 * Many threads may share the allowance, so a write that is slowed may wait for several times its
 * own share, if that is still short.
 */
#define SHARERS 64
#define SHORT_WAIT_NS UINT64_C(10000000)

unsigned changes_shift(uint64_t size)
{
	return highest_bit((size - 1) >> (LEAST_REGION_SHIFT + MOST_REGIONS_SHIFT - 1) | 1) +
	       LEAST_REGION_SHIFT;
}

static uint64_t set_bits(_Atomic uint64_t *words, uint64_t first, uint64_t end)
{
	uint64_t added = 0;

	for (uint64_t len; first < end; first += len) {
		uint64_t mask;

		len = clip_to_unit(first, end - first, 64);
		mask = low_bits((unsigned)len) << first % 64;
		/* Only testing a bit that is set would not order the caller's stores before it. */
		added += count_bits(mask & ~atomic_fetch_or(&words[first / 64], mask));
	}
	return added;
}

uint64_t changes_note(struct changes *changes, const struct pmraid_iov *extents, size_t count)
{
	uint64_t size = atomic_load(&changes->size);
	unsigned shift = changes_shift(size);
	uint64_t added = 0;

	for (size_t i = 0; i < count; i++) {
		/* The volume may have grown, which ends the backup. */
		uint64_t end = min64(extents[i].offset + extents[i].len, size);

		if (extents[i].offset < end)
			added += set_bits(changes->words, extents[i].offset >> shift,
					  ((end - 1) >> shift) + 1);
	}
	if (added)
		atomic_fetch_add(&changes->count, (int64_t)added);
	return added;
}

static void wait_for_backup(struct changes *changes, uint64_t regions)
{
	uint64_t now = monotonic_ns();
	uint64_t own_ns = regions * atomic_load(&changes->wait_ns_per_region);
	uint64_t deadline = now + max64(own_ns, min64(own_ns * SHARERS, SHORT_WAIT_NS));

	for (;; now = monotonic_ns()) {
		unsigned turn = atomic_load(&changes->turn);
		uint64_t until = min64(deadline, atomic_load(&changes->slow_until_ns));
		struct timespec most;

		if (now >= until ||
		    atomic_load(&changes->count) <= atomic_load(&changes->allowance))
			return;
		most = (struct timespec){ .tv_nsec = (long)min64(until - now, SHORT_WAIT_NS) };
		futex_wait(&changes->turn, turn, &most);
	}
}

void changes_note_and_leave(struct changes *changes, struct grace *grace, unsigned ticket,
			    const struct pmraid_iov *extents, size_t count)
{
	uint64_t added = changes_note(changes, extents, count);

	grace_leave(grace, ticket);
	if (added && atomic_load(&changes->slow_until_ns))
		wait_for_backup(changes, added);
}

int changes_start(struct changes *changes, uint64_t size)
{
	if (!changes->words)
		changes->words = calloc(bit(MOST_REGIONS_SHIFT) / 64, sizeof(*changes->words));
	if (!changes->words)
		return no_memory();
	changes->used_words =
		max64(changes->used_words, ((size - 1) >> changes_shift(size)) / 64 + 1);
	atomic_store(&changes->size, size);
	(void)changes_note(changes, &(struct pmraid_iov){ .len = size }, 1);
	return 0;
}

struct range changes_take(struct changes *changes, uint64_t offset, uint64_t most_bytes)
{
	uint64_t size = atomic_load(&changes->size);
	unsigned shift = changes_shift(size);

	for (uint64_t region = round_up(offset, bit(shift)) >> shift;
	     region / 64 < changes->used_words;) {
		_Atomic uint64_t *word = &changes->words[region / 64];
		uint64_t bits = atomic_load_explicit(word, memory_order_relaxed) >> region % 64;
		uint64_t len;

		if (!bits) {
			region = round_up(region + 1, 64);
			continue;
		}
		region += lowest_bit(bits);
		bits >>= lowest_bit(bits);
		len = min64(~bits ? lowest_bit(~bits) : 64, ((most_bytes - 1) >> shift) + 1);
		atomic_fetch_and(word, ~(low_bits((unsigned)len) << region % 64));
		atomic_fetch_sub(&changes->count, (int64_t)len);
		/* Bits past the end are left from a backup that had smaller regions. */
		if (region << shift < size)
			return (struct range){ region << shift,
					       min64((region + len) << shift, size) };
		region += len;
	}
	return (struct range){ 0, 0 };
}

void changes_wake_writers(struct changes *changes)
{
	atomic_fetch_add(&changes->turn, 1);
	futex_wake(&changes->turn, INT_MAX);
}

void changes_stop_slowing(struct changes *changes)
{
	atomic_store(&changes->slow_until_ns, 0);
	changes_wake_writers(changes);
}

void changes_stop(struct changes *changes)
{
	atomic_store(&changes->size, 0);
	changes_stop_slowing(changes);
}
