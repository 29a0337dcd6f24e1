/* SPDX-License-Identifier: BSD-3-Clause */
#include "rng.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "check.h"

uint64_t test_seed(void)
{
	static uint64_t seed;
	static bool chosen;
	const char *given = getenv("PMRAID_TEST_SEED");
	char *end;

	if (chosen)
		return seed;
	if (given && *given) {
		seed = strtoull(given, &end, 0);
		if (*end)
			fail_test("PMRAID_TEST_SEED=%s is not a number", given);
	} else {
		assert_sys(getrandom(&seed, sizeof(seed), 0));
	}
	chosen = true;
	print_error("replay with PMRAID_TEST_SEED=%" PRIu64 "\n", seed);
	return seed;
}

struct rng rng_stream(uint64_t stream)
{
	struct rng mixer = { stream };

	return (struct rng){ test_seed() ^ rng_next(&mixer) };
}

/* SplitMix64. */
uint64_t rng_next(struct rng *rng)
{
	uint64_t value;

	rng->state += UINT64_C(0x9e3779b97f4a7c15);
	value = rng->state;
	value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
	return value ^ (value >> 31);
}

uint64_t rng_below(struct rng *rng, uint64_t bound)
{
	return bound ? rng_next(rng) % bound : 0;
}

void rng_fill(struct rng *rng, void *buf, size_t len)
{
	struct rng local = { rng_next(rng) };
	uint8_t *bytes = buf;
	uint64_t word;

	for (; len >= sizeof(word); len -= sizeof(word), bytes += sizeof(word)) {
		word = rng_next(&local);
		memcpy(bytes, &word, sizeof(word));
	}
	word = rng_next(&local);
	memcpy(bytes, &word, len);
}
