/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * test_pairs TABLE [PATTERN]: tries each cell of doc/combinations.md, or those whose names match,
 * as in 'Sc-GL *'.
 *
 * A cell is tried on one of the levels that suit both features, which the seed chooses; under
 * PMRAID_TEST_LONG, on each. PMRAID_TEST_QUICK tries a third of the cells.
 */
#include <stdio.h>

#include "table.h"

struct cell {
	unsigned first, second; /* places in features[] */
	enum pmraid_level level;
	char name[32];
	struct trial *trial;
};

static const char *table_path;
static struct table table;

static uint64_t stream_of(const struct cell *cell)
{
	return (cell->first * MOST_FEATURES + cell->second) * 8 + cell->level;
}

static int set_up(void **state)
{
	struct cell *cell = *state;
	struct trial *trial = cell->trial = must_alloc(sizeof(*trial));

	trial->first = features[cell->first];
	trial->second = features[cell->second];
	fixture_setup((void **)&trial->fix);
	trial->fix->rng = rng_stream(stream_of(cell));
	trial->fix->shape.level = cell->level;
	return 0;
}

static int tear_down(void **state)
{
	struct trial *trial = ((struct cell *)*state)->trial;
	const struct transport *transports[] = { &nbd_transport, &rdma_transport };
	int rc;

	backup_release();
	(void)pmraid_close(trial->fix->vol);
	trial->fix->vol = NULL;
	for (unsigned i = 0; i < feature_count; i++)
		if (features[i]->holder)
			features[i]->holder->close(trial);
	for (size_t i = 0; i < COUNT_OF(transports); i++)
		if (transports[i])
			transports[i]->stop();
	rc = fixture_teardown((void **)&trial->fix);
	free(trial);
	return rc;
}

static void try_cell(void **state)
{
	const struct cell *cell = *state;

	trial_run(cell->trial);
	table_judge(&table, table.cells[cell->first][cell->second], cell->trial);
}

/* With no level in common, the volume has one of the first feature's. */
static unsigned choose_levels(unsigned first, unsigned second, struct rng *rng)
{
	unsigned common = features[first]->levels & features[second]->levels;
	unsigned levels = common ? common : features[first]->levels;

	if (test_is_long())
		return levels;
	if (test_is_quick() && rng_below(rng, 3))
		return 0;
	for (uint64_t skip = rng_below(rng, (unsigned)__builtin_popcount(levels)); skip; skip--)
		levels &= levels - 1;
	return levels & -levels;
}

static size_t list_cells(struct cell cells[])
{
	static const char *const names[] = { "", "0", "linear", "1", "4", "5", "6", "10" };
	struct rng rng = rng_stream(0);
	size_t count = 0;

	for (unsigned i = 0; i < feature_count * feature_count; i++) {
		unsigned first = i / feature_count, second = i % feature_count;
		unsigned levels = choose_levels(first, second, &rng);

		if (!can_follow(features[first], features[second]) || !is_built(features[first]) ||
		    !is_built(features[second]))
			continue;
		for (; levels; levels &= levels - 1) {
			struct cell *cell = &cells[count++];

			*cell = (struct cell){ first, second,
					       .level = (unsigned)__builtin_ctz(levels) };
			(void)snprintf(cell->name, sizeof(cell->name), "%s-%s on level %s",
				       features[first]->label, features[second]->label,
				       names[cell->level]);
		}
	}
	return count;
}

static int read_table(void **state)
{
	(void)state;
	table_read(&table, table_path);
	return 0;
}

int main(int argc, char **argv)
{
	static struct cell cells[MOST_FEATURES * MOST_FEATURES * PMRAID_LEVEL_10];
	static struct CMUnitTest tests[COUNT_OF(cells)];
	size_t count = list_cells(cells);

	if (argc < 2) {
		fprintf(stderr, "usage: %s doc/combinations.md [PATTERN]\n", argv[0]);
		return 2;
	}
	table_path = argv[1];
	if (argc > 2)
		cmocka_set_test_filter(argv[2]);
	for (unsigned i = 0; i < feature_count; i++)
		if (!is_built(features[i]))
			printf("this build cannot try the cells of %s\n", features[i]->label);
	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ cells[i].name, try_cell, set_up, tear_down,
						&cells[i] };
	return _cmocka_run_group_tests("pairs", tests, count, read_table, NULL) != 0;
}
