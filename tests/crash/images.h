/* SPDX-License-Identifier: BSD-3-Clause */
/* Which of a run's pending stores a power cut keeps. The caller frees each array of flags. */
#ifndef CRASH_IMAGES_H
#define CRASH_IMAGES_H

#include "recorder.h"
#include "rng.h"

/* With no more pending stores than this, every subset is tried. */
#define IMAGE_EXHAUSTIVE_STORES 6

enum {
	IMAGE_NONE,
	IMAGE_ALL,
	IMAGE_RANDOM /* and above */
};

/* Store i is kept if bit i of `number` is set. */
bool *image_numbered(const struct run *run, uint64_t number);

bool *image_choose(const struct run *run, struct rng *rng, uint64_t kind);

#endif
