/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps of the whole volume, for loads and for stores. */
#include <errno.h>
#include <string.h>

#include "trial.h"

#define STORE_BYTES 3000
/* At each end, where the trial's writes are. */
#define CHECKED_BYTES (640 * KIB)

struct map {
	char *addr;
	size_t len;
};

static struct map for_loads, for_stores;

static bool start_map(struct trial *trial, struct map *map, unsigned flags)
{
	map->len = trial->fix->size;
	return succeeds(trial,
			pmraid_map(trial->fix->vol, (void **)&map->addr, map->len, 0, flags));
}

static void check_map(struct trial *trial, const struct map *map)
{
	size_t last = map->len - CHECKED_BYTES;

	model_compare(trial->fix, map->addr, CHECKED_BYTES, 0);
	model_compare(trial->fix, map->addr + last, CHECKED_BYTES, last);
}

static bool start_loads(struct trial *trial)
{
	return start_map(trial, &for_loads, 0);
}

static bool use_loads(struct trial *trial)
{
	check_map(trial, &for_loads);
	return true;
}

static bool finish_loads(struct trial *trial)
{
	check_map(trial, &for_loads);
	assert_ok(pmraid_unmap(trial->fix->vol, for_loads.addr));
	return true;
}

static bool start_stores(struct trial *trial)
{
	return start_map(trial, &for_stores, PMRAID_MAP_WRITE);
}

static bool use_stores(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	size_t low = rng_below(&fix->rng, CHECKED_BYTES - STORE_BYTES);
	size_t high = for_stores.len - STORE_BYTES - low;

	/* A map that is revoked says so here, before a store would raise SIGBUS. */
	if (!succeeds(trial, pmraid_persist(fix->vol, for_stores.addr, 1)))
		return false;
	rng_fill(&fix->rng, fix->model + low, STORE_BYTES);
	memcpy(for_stores.addr + low, fix->model + low, STORE_BYTES);
	assert_ok(pmraid_persist(fix->vol, for_stores.addr + low, STORE_BYTES));
	rng_fill(&fix->rng, fix->model + high, STORE_BYTES);
	assert_ok(pmraid_copy(fix->vol, for_stores.addr + high, fix->model + high, STORE_BYTES));
	check_map(trial, &for_stores);
	return true;
}

static bool finish_stores(struct trial *trial)
{
	bool usable = use_stores(trial);

	assert_ok(pmraid_unmap(trial->fix->vol, for_stores.addr));
	return settle(trial) && usable;
}

static void abandon_stores(struct trial *trial)
{
	assert_refused(pmraid_persist(trial->fix->vol, for_stores.addr, 1), ESTALE);
}

const struct feature readonly_map = { "Mr",
				      KIND_PASSING,
				      ALL_LEVELS,
				      .start = start_loads,
				      .use = use_loads,
				      .finish = finish_loads };
const struct feature writable_map = { "Mw",
				      KIND_PASSING,
				      PLAIN_LEVELS | MIRROR_LEVELS,
				      .start = start_stores,
				      .use = use_stores,
				      .finish = finish_stores,
				      .abandon = abandon_stores };
