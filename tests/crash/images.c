/* SPDX-License-Identifier: BSD-3-Clause */
#include "images.h"

#include <stdlib.h>

#define AREAS (DEVICES * DEVICE_AREAS)

/*
 * Tearing everything at random would hardly ever leave a record whole. So each area of each device
 * gets a fate of its own.
 */
enum fate {
	FATE_LOST,
	FATE_KEPT,
	FATE_WORDS,    /* each word at random */
	FATE_LINES,    /* each line at random */
	FATE_PREFIX,   /* the earlier stores */
	FATE_ONE_LOST, /* all but one word */
	FATE_ONE_KEPT,
	FATE_COUNT
};

struct area_plan {
	enum fate fate;
	size_t stores, seen, chosen;
};

static bool *flags_for(const struct run *run)
{
	bool *kept = calloc(run->count + 1, sizeof(*kept));

	if (!kept)
		abort();
	return kept;
}

bool *image_numbered(const struct run *run, uint64_t number)
{
	bool *kept = flags_for(run);

	for (size_t i = 0; i < run->count; i++)
		kept[i] = number >> i & 1;
	return kept;
}

static void plan_area(struct area_plan *plan, struct rng *rng, bool whole_areas)
{
	plan->fate =
		(enum fate)rng_below(rng, whole_areas || rng_below(rng, 3) == 0 ? 2 : FATE_COUNT);
	/* The first few words are a record's header. */
	plan->chosen = rng_below(rng, rng_below(rng, 2) ? plan->stores : min64(plan->stores, 5));
}

static bool is_kept(struct area_plan *plan, const struct store *store, struct rng *rng, bool last)
{
	size_t index = plan->seen++;

	switch (plan->fate) {
	case FATE_WORDS:
		return rng_next(rng) & 1;
	case FATE_LINES:
		return index && (uintptr_t)store->word % 64 ? last : rng_next(rng) & 1;
	case FATE_PREFIX:
		return index <= plan->chosen;
	case FATE_ONE_LOST:
		return index != plan->chosen;
	case FATE_ONE_KEPT:
		return index == plan->chosen;
	default:
		return plan->fate == FATE_KEPT;
	}
}

bool *image_choose(const struct run *run, struct rng *rng, uint64_t kind)
{
	struct area_plan plans[AREAS] = { { 0 } };
	bool *kept = flags_for(run);
	bool whole_areas = rng_below(rng, 3) == 0;

	if (kind < IMAGE_RANDOM) {
		for (size_t i = 0; i < run->count; i++)
			kept[i] = kind == IMAGE_ALL;
		return kept;
	}
	for (size_t i = 0; i < run->count; i++)
		plans[area_of(run->pending[i].word)].stores++;
	for (unsigned area = 0; area < AREAS; area++)
		if (plans[area].stores)
			plan_area(&plans[area], rng, whole_areas);
	for (size_t i = 0; i < run->count; i++)
		kept[i] = is_kept(&plans[area_of(run->pending[i].word)], &run->pending[i], rng,
				  i && kept[i - 1]);
	return kept;
}
