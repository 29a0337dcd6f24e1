/* SPDX-License-Identifier: BSD-3-Clause */
/* Random numbers that PMRAID_TEST_SEED replays. Each thread needs its own generator. */
#ifndef SUPPORT_RNG_H
#define SUPPORT_RNG_H

#include <stddef.h>
#include <stdint.h>

struct rng {
	uint64_t state;
};

/* PMRAID_TEST_SEED, or a new seed. The first call prints it. */
uint64_t test_seed(void);

/* A generator that depends only on the seed and on @stream. */
struct rng rng_stream(uint64_t stream);
uint64_t rng_next(struct rng *rng);
/* From 0 to @bound - 1; 0 if @bound is. */
uint64_t rng_below(struct rng *rng, uint64_t bound);
void rng_fill(struct rng *rng, void *buf, size_t len);

#endif
