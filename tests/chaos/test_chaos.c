/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the chaos test. Arguments may name shapes and accidents, to have only those. */
#include <stdio.h>
#include <string.h>

#include "accidents.h"
#include "report.h"

/* The rows that the arguments name. */
static uint64_t named_shapes;
static bool named_accidents[MOST_TABLE_ROWS], names_accidents;

static unsigned kills_for(const struct chaos_shape *shape)
{
	/* Recovery gives an NBD server a second to finish what the last writer sent it. */
	if (shape->remote)
		return test_is_long() ? 30 : shape->method && !test_is_quick() ? 2 : 1;
	return test_is_long() ? 100 : test_is_quick() ? 3 : 6;
}

static bool is_usual(const struct chaos_shape *shape)
{
	return test_is_quick() ? shape->shape.quick : !shape->long_only || test_is_long();
}

/* After most accidents of RDMA, a far file is copied or read whole over its link. */
static bool is_slow(const struct accident *accident)
{
	return accident->flags & (SLOW | COSTLY) || accident->needs & OVER_RDMA;
}

/* Whether the seed gives an accident to this shape, among those of the run that it suits. */
static bool is_chosen_for(const struct chaos_shape *shape, unsigned accident)
{
	struct rng rng = rng_stream(~(uint64_t)accident);
	unsigned ahead = 0;
	uint64_t lots[MOST_TABLE_ROWS] = { 0 };

	rng_fill(&rng, lots, sizeof(lots));
	for (unsigned i = 0; i < chaos_shape_count; i++)
		ahead += is_usual(&chaos_shapes[i]) && lots[i] < lots[shape - chaos_shapes] &&
			 !(accidents[accident].needs & ~shape_traits(&chaos_shapes[i]));
	return ahead < (test_is_quick() || is_slow(&accidents[accident]) ? 1 : 2);
}

/* A long run has every accident on every shape. Any run has each of them somewhere. */
static bool is_wanted(const struct chaos_shape *shape, unsigned accident)
{
	if (names_accidents)
		return named_accidents[accident];
	return test_is_long() || accidents[accident].flags & COMMON ||
	       is_chosen_for(shape, accident);
}

static void keeps_its_promises(void **state)
{
	const struct chaos_shape *shape = *state;
	struct plan plan = { .shape = shape,
			     .leak_rounds = test_is_long() && !shape->remote ? 4 : 1,
			     .kills = kills_for(shape) };

	for (unsigned i = 0; i < accident_count; i++)
		plan.accidents[i] = is_wanted(shape, i);
	if (chaos_run(&plan)) {
		print_trace();
		fail_test("%s: %s", shape->name, shared->message);
	}
	print_counts();
}

static bool take_argument(const char *name)
{
	const struct chaos_shape *shape = shape_named(name);

	if (shape)
		named_shapes |= UINT64_C(1) << (shape - chaos_shapes);
	for (unsigned i = 0; !shape && i < accident_count; i++) {
		if (!strcmp(accidents[i].name, name)) {
			named_accidents[i] = names_accidents = true;
			return true;
		}
	}
	return shape;
}

int main(int argc, char **argv)
{
	struct CMUnitTest tests[MOST_TABLE_ROWS];
	size_t count = 0;

	chaos_prepare(argv);
	for (int i = 1; i < argc; i++) {
		if (!take_argument(argv[i])) {
			fprintf(stderr, "\"%s\" is in neither shapes.c nor accidents.c\n", argv[i]);
			return 1;
		}
	}
	for (unsigned i = 0; i < chaos_shape_count; i++)
		if (named_shapes ? named_shapes >> i & 1 : is_usual(&chaos_shapes[i]))
			tests[count++] =
				(struct CMUnitTest){ chaos_shapes[i].name, keeps_its_promises, NULL,
						     chaos_clean_up, (void *)&chaos_shapes[i] };
	return _cmocka_run_group_tests("chaos", tests, count, NULL, NULL);
}
