/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/system.h"

#include <string.h>
#include <time.h>
#include <uuid/uuid.h>

uint64_t random_id(void)
{
	uint64_t halves[2];
	uuid_t uuid;

	uuid_generate_random(uuid);
	memcpy(halves, uuid, sizeof(halves));
	/* The halves' fixed bits lie in different places, so all 64 come out random. */
	return halves[0] == halves[1] ? 1 : halves[0] ^ halves[1];
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t realtime_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}
