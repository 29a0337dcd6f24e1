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

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
