/* SPDX-License-Identifier: BSD-3-Clause */
#include "backup/pace.h"

#include <errno.h>

#include "backup/parcel.h"
#include "base/error.h"
#include "base/system.h"

/* Writers go at full speed again if the backup takes no step for this long: its disk may hang. */
#define LEASE_NS (1000 * MS_NS)

#define MOST_SETBACKS 32
#define MOST_WAIT_SHIFT 12
#define LEAST_LAST_PASS_BYTES (16 * KIB)

/* The patience doubles up to the usual. After 10 seconds it creeps up, to 100 ms in two minutes. */
#define FIRST_PATIENCE_NS (5 * MS_NS)
#define USUAL_PATIENCE_NS (20 * MS_NS)
#define CREEP_NS (MS_NS * 2 / 5)
#define MOST_BUSY_TRIES 250

/* After a miss, the gate stays open this many times as long as it was closed. */
#define OPEN_FOR_CLOSED 9

void pace_init(struct pace *pace, struct changes *changes, uint64_t size)
{
	/* The other half of a parcel is for what is written while the gate closes. */
	*pace = (struct pace){ .changes = changes,
			       .shift = changes_shift(size),
			       .pass_began_ns = monotonic_ns(),
			       .pass_began_bytes = size,
			       .last_pass_bytes = PARCEL_BYTES / 2 };
}

void pace_copied(struct pace *pace, uint64_t bytes)
{
	struct changes *changes = pace->changes;
	int64_t least = (int64_t)(pace->last_pass_bytes / 2 >> pace->shift);
	uint64_t before = pace->copied_bytes / 2 >> pace->shift;
	uint64_t now = monotonic_ns();
	int64_t allowance;

	pace->copied_bytes += bytes;
	pace->pass_copied_bytes += bytes;
	if (!pace->setbacks)
		return;
	/* Writers owe nothing for what they noted while they were not slowed. */
	allowance = atomic_load(now < atomic_load(&changes->slow_until_ns) ? &changes->allowance
									   : &changes->count);
	allowance -= (int64_t)((pace->copied_bytes / 2 >> pace->shift) - before);
	atomic_store(&changes->allowance, allowance > least ? allowance : least);
	atomic_store(&changes->wait_ns_per_region,
		     pace->ns_per_region << min64(pace->setbacks, MOST_WAIT_SHIFT));
	atomic_store(&changes->slow_until_ns, now + LEASE_NS);
}

static int set_back(struct pace *pace)
{
	if (!pace->setbacks++)
		pace->slowed_since_ns = monotonic_ns();
	if (pace->setbacks <= MOST_SETBACKS)
		return 0;
	return refuse(-EBUSY, "the volume changes faster than it can be copied, even with its "
			      "writers slowed; allow a higher rate, or use a faster disk");
}

int pace_end_pass(struct pace *pace, uint64_t left_bytes)
{
	uint64_t now = monotonic_ns();
	uint64_t regions = pace->pass_copied_bytes >> pace->shift;
	uint64_t goal = pace->pass_began_bytes / 4 * (pace->setbacks ? 3 : 2);

	/* A short pass tells little of the speed. */
	if (regions && (!pace->passes || pace->pass_copied_bytes > pace->last_pass_bytes))
		pace->ns_per_region = (now - pace->pass_began_ns) / regions + 1;
	pace->passes++;
	pace->pass_began_ns = now;
	pace->pass_began_bytes = left_bytes;
	pace->pass_copied_bytes = 0;
	return left_bytes > max64(goal, pace->last_pass_bytes) ? set_back(pace) : 0;
}

bool pace_may_try(const struct pace *pace, uint64_t left_bytes)
{
	return pace->passes && left_bytes <= pace->last_pass_bytes &&
	       monotonic_ns() >= pace->next_try_ns;
}

uint64_t pace_patience_ns(const struct pace *pace)
{
	return max64(min64(FIRST_PATIENCE_NS << min64(pace->busy_tries, 8), USUAL_PATIENCE_NS),
		     pace->busy_tries * CREEP_NS);
}

int pace_missed(struct pace *pace, enum miss miss, uint64_t held_ns)
{
	pace->next_try_ns = monotonic_ns() + OPEN_FOR_CLOSED * held_ns;
	if (miss == MISS_TOO_MUCH)
		return set_back(pace);
	if (miss == MISS_TOO_SLOW)
		pace->last_pass_bytes = max64(pace->last_pass_bytes / 2, LEAST_LAST_PASS_BYTES);
	if (++pace->busy_tries < MOST_BUSY_TRIES)
		return 0;
	return refuse(-EBUSY, "for minutes, some read or write of the volume has always been too "
			      "long to wait for; try again when those have ended");
}
