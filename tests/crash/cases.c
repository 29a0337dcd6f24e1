/* SPDX-License-Identifier: BSD-3-Clause */
#include "cases.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "corruptions.h"
#include "map_workloads.h"
#include "members.h"
#include "pages.h"
#include "sectors.h"
#include "volume/volume.h"

#define MOST_MEMBERS 5
#define FAMILY_NUMBERS UINT64_C(1000000000000)
#define SAMPLES 6
#define DEEPEN 40
/* A prime, so that stepping by it visits every case, well mixed. */
#define STRIDE 7919
/*
 * These layouts are quick to rebuild, though only three members with small chunks have rows that
 * share a cell.
 */
#define SMALL_DATA_BYTES HUGE_PAGE_BYTES

/* So many of the first layouts have no redundancy, and so no checksums. */
#define PLAIN_LAYOUTS 2
/* So many have no parity, and so can be mapped for stores. */
#define MAPPED_LAYOUTS 5

static const struct layout_case layouts[] = {
	{ PMRAID_LEVEL_0, 2, 4 * KIB, 0, 0 },  { PMRAID_LEVEL_LINEAR, 2, 0, 0, 0 },
	{ PMRAID_LEVEL_1, 2, 0, 0, 0 },	       { PMRAID_LEVEL_1, 3, 0, 0, 0 },
	{ PMRAID_LEVEL_10, 4, 4 * KIB, 0, 0 }, { PMRAID_LEVEL_4, 3, 4 * KIB, 0, 0 },
	{ PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 },  { PMRAID_LEVEL_5, 5, 4 * KIB, 0, 0 },
	{ PMRAID_LEVEL_5, 3, 32 * KIB, 0, 0 }, /* more than one step to a chunk */
	{ PMRAID_LEVEL_6, 4, 4 * KIB, 0, 0 },  { PMRAID_LEVEL_6, 5, 4 * KIB, 0, 0 },
};

static const struct layout_case remote_layouts[] = {
	{ PMRAID_LEVEL_1, 2, 0, 0x2, 0 },	 /* local, remote */
	{ PMRAID_LEVEL_1, 2, 0, 0x5, 0 },	 /* remote, local; a new member is remote too */
	{ PMRAID_LEVEL_1, 3, 0, 0x4, 0 },	 /* local, local, remote */
	{ PMRAID_LEVEL_1, 3, 0, 0x6, 0 },	 /* local, remote, remote */
	{ PMRAID_LEVEL_10, 4, 4 * KIB, 0x6, 0 }, /* local, remote; remote, local */
};

/* The comments give a fragment's bytes, and the pages in a row. */
static const struct layout_case strip_layouts[] = {
	{ PMRAID_LEVEL_4, 3, 4 * KIB, 0, 512 },	      /* 256, 16: no padding */
	{ PMRAID_LEVEL_5, 4, 4 * KIB, 0, KIB },	      /* 384, 8: a row has a tail */
	{ PMRAID_LEVEL_6, 4, 4 * KIB, 0, KIB },	      /* 512, 8 */
	{ PMRAID_LEVEL_5, 6, 4 * KIB, 0, 512 },	      /* 128, 32: one member has only padding */
	{ PMRAID_LEVEL_5, 4, 8 * KIB, 0, 4 * KIB },   /* 1408, 5: a fragment lies in two blocks */
	{ PMRAID_LEVEL_6, 7, 4 * KIB, 0, 2 * KIB },   /* 448, 8 */
	{ PMRAID_LEVEL_5, 4, 32 * KIB, 0, 4 * KIB },  /* 1408, 23: a row has several steps */
	{ PMRAID_LEVEL_5, 4, 32 * KIB, 0, 64 * KIB }, /* 21888, 1: the largest page */
};

/* For checksums. The comments give a fragment's bytes. */
static const struct layout_case summed_strip_layouts[] = {
	{ PMRAID_LEVEL_5, 3, 4 * KIB, 0, KIB },	      /* 512 */
	{ PMRAID_LEVEL_5, 4, 4 * KIB, 0, KIB },	      /* 384: a row's tail is a shorter sector */
	{ PMRAID_LEVEL_5, 5, 4 * KIB, 0, 2 * KIB },   /* 512 */
	{ PMRAID_LEVEL_6, 4, 4 * KIB, 0, KIB },	      /* 512 */
	{ PMRAID_LEVEL_5, 4, 8 * KIB, 0, 4 * KIB },   /* 1408: a sector lies in two blocks */
	{ PMRAID_LEVEL_5, 4, 32 * KIB, 0, 4 * KIB },  /* 1408: a row has several steps */
	{ PMRAID_LEVEL_5, 4, 32 * KIB, 0, 64 * KIB }, /* 21888: a fragment has several sectors */
};

static const struct layout_case corrupted_layouts[] = {
	{ PMRAID_LEVEL_1, 2, 0, 0, 0 },		{ PMRAID_LEVEL_1, 3, 0, 0, 0 },
	{ PMRAID_LEVEL_1, 2, 0, 0x2, 0 },	{ PMRAID_LEVEL_10, 4, 4 * KIB, 0, 0 },
	{ PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 },	{ PMRAID_LEVEL_5, 4, 8 * KIB, 0, 0 },
	{ PMRAID_LEVEL_6, 4, 4 * KIB, 0, 0 },	{ PMRAID_LEVEL_6, 5, 4 * KIB, 0, 0 },
	{ PMRAID_LEVEL_5, 3, 4 * KIB, 0, KIB }, { PMRAID_LEVEL_5, 4, 8 * KIB, 0, 4 * KIB },
	{ PMRAID_LEVEL_6, 4, 4 * KIB, 0, KIB },
};

static const char *const medium_names[] = { "dax", "eADR", "page" };

struct workload_table {
	const struct workload *rows;
	size_t count;
};

struct family_tables {
	const struct layout_case *layouts;
	size_t layout_count;
	unsigned most_members;
	struct workload_table workloads[3];
};

static struct family_tables tables_of(enum family family)
{
	const struct workload_table local = { workloads, workload_count };
	const struct workload_table remote = { remote_workloads, remote_workload_count };
	const struct workload_table batches = { batch_workloads, batch_workload_count };
	const struct workload_table pages = { page_workloads, page_workload_count };
	const struct workload_table corruptions = { corruption_workloads,
						    corruption_workload_count };
	const struct workload_table maps = { map_workloads, map_workload_count };
	const struct family_tables tables[] = {
		[FAMILY_LOCAL] = { layouts, COUNT_OF(layouts), MOST_MEMBERS, { local } },
		[FAMILY_REMOTE] = { remote_layouts,
				    COUNT_OF(remote_layouts),
				    MOST_MEMBERS,
				    { local, remote } },
		[FAMILY_BATCHES] = { layouts, COUNT_OF(layouts), MOST_MEMBERS, { batches } },
		[FAMILY_REMOTE_BATCHES] = { remote_layouts,
					    COUNT_OF(remote_layouts),
					    MOST_MEMBERS,
					    { batches } },
		[FAMILY_PAGES] = { strip_layouts, COUNT_OF(strip_layouts), DEVICES - 1, { pages } },
		[FAMILY_STRIPS] = { strip_layouts,
				    COUNT_OF(strip_layouts),
				    DEVICES - 1,
				    { local, batches } },
		[FAMILY_SUMS] = { layouts + PLAIN_LAYOUTS,
				  COUNT_OF(layouts) - PLAIN_LAYOUTS,
				  MOST_MEMBERS,
				  { local, batches } },
		[FAMILY_REMOTE_SUMS] = { remote_layouts,
					 COUNT_OF(remote_layouts),
					 MOST_MEMBERS,
					 { local, remote, batches } },
		[FAMILY_STRIP_SUMS] = { summed_strip_layouts,
					COUNT_OF(summed_strip_layouts),
					MOST_MEMBERS,
					{ pages, local, batches } },
		[FAMILY_CORRUPTIONS] = { corrupted_layouts,
					 COUNT_OF(corrupted_layouts),
					 MOST_MEMBERS,
					 { corruptions } },
		[FAMILY_MAPS] = { layouts, MAPPED_LAYOUTS, MOST_MEMBERS, { maps } },
		[FAMILY_REMOTE_MAPS] = { remote_layouts,
					 COUNT_OF(remote_layouts),
					 MOST_MEMBERS,
					 { maps } },
	};

	return tables[family];
}

static size_t columns_of(const struct family_tables *tables)
{
	size_t columns = 0;

	for (size_t i = 0; i < COUNT_OF(tables->workloads); i++)
		columns += tables->workloads[i].count;
	return columns;
}

static const struct workload *workload_in(const struct family_tables *tables, size_t column)
{
	const struct workload_table *table = tables->workloads;

	for (; column >= table->count; table++)
		column -= table->count;
	return &table->rows[column];
}

uint64_t first_case(enum family family)
{
	return family * FAMILY_NUMBERS;
}

uint64_t case_count(enum family family)
{
	struct family_tables tables = tables_of(family);

	return tables.layout_count * columns_of(&tables) * MEDIUM_COUNT << tables.most_members;
}

bool case_numbered(uint64_t number, struct crash_case *found)
{
	enum family family = (enum family)min64(number / FAMILY_NUMBERS, FAMILY_REMOTE_MAPS);
	struct family_tables tables = tables_of(family);
	size_t columns = columns_of(&tables);
	size_t column = number % FAMILY_NUMBERS % columns;
	uint64_t rest = number % FAMILY_NUMBERS / columns;
	size_t line = rest % tables.layout_count;
	const struct layout_case *layout = &tables.layouts[line];
	const struct workload *workload = workload_in(&tables, column);

	rest /= tables.layout_count;
	*found = (struct crash_case){ number,
				      layout,
				      workload,
				      family >= FAMILY_SUMS && family < FAMILY_MAPS,
				      (enum medium)(rest % MEDIUM_COUNT),
				      rest / MEDIUM_COUNT & low_bits(tables.most_members),
				      line + column,
				      NULL };
	return !(found->away >> layout->members) && layout_tolerates(layout, found->away) &&
	       (!workload->suits || workload->suits(layout, found->away));
}

/*
 * The volume offset of a later row in the same cell as row 0, with its parity placed alike or not.
 */
static uint64_t twin_row(const struct pmraid *vol, uint64_t after, bool alike)
{
	const struct group *group = vol->geometry->groups;
	uint64_t row = row_of(group, volume_place(vol, after).offset) + 1;

	while (cell_of(row) != cell_of(0) ||
	       (group->parities && (row % group->width == 0) != alike))
		row++;
	return volume_offset(vol, group, row * group->row_bytes);
}

/* Where there are no parity rows, the first "row" ends where a region or a zone does. */
static void choose_windows(struct world *world, const struct pmraid *vol)
{
	const struct group *group = vol->geometry->groups;
	struct windows *windows = &world->windows;

	world->chunk = world->layout.chunk_bytes ? world->layout.chunk_bytes : BLOCK_BYTES;
	world->row = group->parities ? group->row_bytes : 2 * world->chunk;
	windows->page_bytes = world->layout.page_bytes;
	if (windows->page_bytes)
		world->chunk = group->strips.fragment_bytes;
	if (vol->geometry->zone_count > 1)
		windows->offset[0] = vol->geometry->zones[0].end - world->row;
	else if (!world->layout.chunk_bytes)
		windows->offset[0] = group->row_bytes - world->row;
	if (group->data_bytes == SMALL_DATA_BYTES) {
		uint64_t quarter = (group->data_bytes >> group->row_shift) / 4 * group->row_bytes;

		windows->offset[1] = bit(group->row_shift) == BLOCK_BYTES && group->width == 3
					     ? twin_row(vol, 3 * world->row, true)
					     : volume_offset(vol, group, quarter);
		windows->offset[2] = volume_offset(vol, group, 3 * quarter);
	} else {
		windows->offset[1] = twin_row(vol, 3 * world->row, true);
		windows->offset[2] =
			twin_row(vol, group->parities ? 3 * world->row : windows->offset[1], false);
	}
	windows->len[0] = 3 * world->row;
	windows->len[1] = windows->len[2] = world->row;
	windows->total = 5 * world->row;
}

/* Leaves a closed volume whose windows hold random bytes. */
static bool prepare(struct life *life)
{
	struct world *world = life->world;
	size_t row;

	if (!life_create(life, 0))
		return false;
	choose_windows(world, life->vol);
	oracle_init(&life->oracle, &world->windows, NULL);
	row = world->row;
	if (!life_write(life,
			&(struct flight){
				0, 3, { { 0, 3 * row }, { 3 * row, row }, { 4 * row, row } } },
			false))
		return false;
	if (world->layout.page_bytes)
		spoil_padding(world);
	if (world->layout.page_bytes && world->checksums)
		reseal_windows(life);
	return life_close(life);
}

static const char *report(const struct crash_case *chosen, const struct world *world)
{
	static char text[8192];
	char program[4096] = "test_crash";

	if (!world->broken[0])
		return NULL;
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		perror("readlink");
	(void)snprintf(text, sizeof(text),
		       "level %s on %u %s members, devices %#" PRIx64 " remote, slots %#" PRIx64
		       " away, page size %" PRIu64 "%s, workload \"%s\": %s\n"
		       "Replay: PMRAID_TEST_SEED=%" PRIu64 " '%s' %" PRIu64,
		       level_rules(chosen->layout->level)->name, chosen->layout->members,
		       medium_names[chosen->medium], chosen->layout->remote, chosen->away,
		       chosen->layout->page_bytes, chosen->checksums ? ", checksums" : "",
		       chosen->workload->name, world->broken, test_seed(), program, chosen->number);
	if (chosen->transport)
		(void)snprintf(text + strlen(text), sizeof(text) - strlen(text), " %s '%s'",
			       chosen->transport->name, chosen->workload->name);
	return text;
}

const char *case_run(const struct crash_case *chosen, struct omission omission, struct tally *tally)
{
	struct world world = { .layout = *chosen->layout,
			       .transport = chosen->transport,
			       .every_store = chosen->transport && !chosen->workload->rebuilds,
			       .checksums = chosen->checksums,
			       .maps = chosen->number >= first_case(FAMILY_MAPS),
			       .rng = rng_stream(2 * chosen->number),
			       .samples = chosen->workload->rebuilds ? SAMPLES / 2 : SAMPLES,
			       .deepen = chosen->workload->rebuilds ? 2 * DEEPEN : DEEPEN,
			       .tally = tally };
	struct life life = { .world = &world };
	uint64_t far = chosen->transport ? 0 : world.layout.remote;

	/* A recovery is the same after a batch as after a write, so fewer of those are crashed. */
	if ((chosen->number >= first_case(FAMILY_BATCHES) || chosen->transport) && !test_is_long())
		world.deepen *= 4;
	/* Many members make many losses, and each may be followed by a resync. */
	if (world.maps && world.layout.members > 2 && !test_is_long())
		world.thinning = 1;
	recorder_reset(chosen->medium, far, (struct omission){ 0 });
	members_reset(world.layout.remote,
		      chosen->workload->rebuilds ? METADATA_BYTES + SMALL_DATA_BYTES : DEVICE_BYTES,
		      2 * chosen->number + 1);
	run_begin(&life.run, NULL, 0);
	if (prepare(&life)) {
		recorder_reset(chosen->medium, far, omission);
		life.absent = chosen->away;
		if (life_open(&life)) {
			life_crashes(&life, true);
			chosen->workload->run(&life);
		}
	}
	life_abandon(&life);
	oracle_free(&life.oracle);
	run_undo(&life.run);
	return report(chosen, &world);
}

void case_run_or_fail(const struct crash_case *chosen, struct tally *tally)
{
	const char *broken = case_run(chosen, (struct omission){ 0 }, tally);

	if (broken)
		fail_test("%s", broken);
}

struct crash_case case_next(uint64_t *step, enum family family)
{
	struct crash_case chosen;
	uint64_t first = first_case(family);
	uint64_t count = case_count(family);

	do
		++*step;
	while (!case_numbered(first + *step / count * count +
				      (test_seed() % count + *step * STRIDE) % count,
			      &chosen));
	return chosen;
}

bool case_is_named(const struct crash_case *chosen, const char *name)
{
	return !strcmp(chosen->workload->name, name);
}
