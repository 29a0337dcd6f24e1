/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The chaos test must find each bug of bugs.c, and say what kind of fault it is. An argument is a
 * pattern for the names of the cases to run.
 */
#include <string.h>

#include "accidents.h"
#include "bugs.h"
#include "report.h"

/* A run ends at its first finding, which takes a few kills. These only bound a miss. */
#define MOST_KILLS 2000
#define MOST_ROUNDS 50

#define FOUND(name) (1U << FOUND_##name)

static const struct plant {
	const char *name;
	enum bug bug;
	unsigned findings; /* The mask of those that count as finding it. */
	const char *words; /* The message must have these. */
	const char *shape, *accident;
	unsigned leak_rounds, kills;
} plants[] = {
	{ "a wrong bit in a degraded read", BAD_BIT, FOUND(WRONG_BYTES), "", "level-4", "failed",
	  MOST_ROUNDS, 0 },
	{ "an error for bytes that have a copy", FALSE_EIO, FOUND(WRONG_RESULT), "gave -5",
	  "level-4", "failed", MOST_ROUNDS, 0 },
	{ "writes that a returning member never gets", UNMARKED_WRITE,
	  FOUND(WRONG_BYTES) | FOUND(MISMATCH), "", "level-1", "failed", MOST_ROUNDS, 0 },
	{ "a write hole", UNREAD_LOG, FOUND(WRONG_BYTES), "", "level-4", "absent at open", 0,
	  MOST_KILLS },
	{ "an atomic write left half done", UNFINISHED_BATCH,
	  FOUND(TORN_ATOMIC) | FOUND(WRONG_BYTES), "", "level-1", "failed", 0, MOST_KILLS },
	{ "an overwritten member that stays in use", UNWATCHED_MEMBER, FOUND(WRONG_BYTES), "",
	  "level-5", "overwritten by another member", MOST_ROUNDS, 0 },
	{ "persists that reach only the primary", UNCARRIED_PERSIST, FOUND(WRONG_BYTES), "",
	  "level-1", "primary failed", MOST_ROUNDS, 0 },
	{ "a resync that copies nothing", IDLE_RESYNC, FOUND(MISMATCH) | FOUND(WRONG_BYTES), "",
	  "level-1", "mapped during the resync", MOST_ROUNDS, 0 },
	{ "stand-ins that miss writes", STALE_STAND_IN, FOUND(WRONG_BYTES), "a load from the map",
	  "level-4", "lost under a map of parity", MOST_ROUNDS, 0 },
	{ "a backup that misses writes", UNNOTED_WRITE, FOUND(WRONG_BYTES), "an image", "level-1",
	  "backed up", MOST_ROUNDS, 0 },
	{ "a rescue that believes a stale member", UNDOUBTED_MEMBER, FOUND(WRONG_BYTES), "",
	  "level-4", "rescued with stale members", 0, MOST_KILLS },
	{ "a scrub that guesses despite trusted slots", IGNORED_TRUST,
	  FOUND(WRONG_BYTES) | FOUND(MISMATCH), "", "level-1", "corrupt, and the rest trusted",
	  MOST_ROUNDS, 0 },
	{ "a leak of descriptors", LEAKED_DESCRIPTOR, FOUND(LEAK), "descriptors", "level-1",
	  "failed", 1, 0 },
	{ "a leak of threads", LEAKED_THREAD, FOUND(LEAK), "threads", "level-1", "failed", 1, 0 },
	{ "a leak of mappings", LEAKED_MAPPING, FOUND(LEAK), "mappings of members", "level-1",
	  "failed", 1, 0 },
	{ "memory that is kept until the close", LEAKED_MEMORY, FOUND(LEAK), "bytes of heap",
	  "level-1", "failed", 1, 0 },
};

static void is_found(void **state)
{
	const struct plant *plant = *state;
	struct plan plan = { .shape = shape_named(plant->shape),
			     .leak_rounds = plant->leak_rounds,
			     .kills = plant->kills,
			     .leaking = plant->words };
	enum finding finding;

	plan.accidents[accident_named(plant->accident) - accidents] = true;
	planted = plant->bug;
	finding = chaos_run(&plan);
	if (!(plant->findings & 1U << finding) || !strstr(shared->message, plant->words)) {
		print_trace();
		fail_test("the chaos test missed %s; its message was \"%s\"", plant->name,
			  shared->message);
	}
	print_message("  after %u kills: %s\n", shared->counts.kills, shared->message);
}

int main(int argc, char **argv)
{
	struct CMUnitTest tests[COUNT_OF(plants)];

	chaos_prepare(argv);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	for (size_t i = 0; i < COUNT_OF(plants); i++)
		tests[i] = (struct CMUnitTest){ plants[i].name, is_found, NULL, chaos_clean_up,
						(void *)&plants[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
