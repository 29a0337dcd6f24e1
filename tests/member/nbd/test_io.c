/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and writes against a model, on each layout and each kind of server. */
#include <stdlib.h>

#include "rig.h"

struct setting {
	enum pmraid_level level;
	const char *layout, *options;
};

#define SETTING(name, level, layout, options)                                                      \
	RIG_VARIANT(io_matches_the_model, name,                                                    \
		    (&(struct setting){ PMRAID_LEVEL_##level, layout, options }))

static void exercise(struct rig *rig)
{
	assert_ok(rig_try_create(rig, 0));
	model_write(rig->fix, 5 * MIB + 3, 9 * MIB - 1, 0);
	model_run(rig->fix, test_rounds(120));
}

/* The last slot of each group is remote, so every byte comes from a server. */
static void read_from_afar(struct rig *rig)
{
	unsigned members = rig->fix->shape.members;
	uint64_t slots =
		rig->fix->shape.level == PMRAID_LEVEL_10 ? SLOT(1) | SLOT(3) : SLOT(members - 1);

	assert_ok(rig_try_open(rig, slots, PMRAID_OPEN_DEGRADED));
	model_check(rig->fix, 5 * MIB + 3, 9 * MIB - 1);
	model_run(rig->fix, test_rounds(20));
	model_check_windows(rig->fix);
}

static void io_matches_the_model(void **state)
{
	struct rig *rig = *state;
	const struct setting *setting = rig->variant;

	rig_plan(rig, setting->level, setting->layout);
	if (setting->level == PMRAID_LEVEL_10)
		rig->fix->shape.chunk_bytes = 16 * KIB;
	rig_serve(rig, setting->options);
	exercise(rig);
	assert_mirrored(rig);
	read_from_afar(rig);
}

static void acknowledged_writes_outlive_the_servers_cache(void **state)
{
	struct rig *rig = *state;
	const char *file;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig_serve(rig, rig->variant);
	exercise(rig);
	model_write(rig->fix, 100, 12345, 0);
	server_kill(rig->far);
	fixture_close(rig->fix);
	file = rig->far->file.text;
	assert_ok(open_members(&rig->fix->vol, &file, 1, PMRAID_OPEN_DEGRADED));
	model_check(rig->fix, rig->fix->size, 0);
}

static void qemu_nbd_serves_a_copy(void **state)
{
	struct rig *rig = *state;
	struct path command;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	command =
		format_text("qemu-nbd --persistent --format=raw --pid-file=pid --socket=%s/socket "
			    "copy",
			    rig->far->dir.text);
	server_start_command(rig->far, command.text);
	exercise(rig);
	assert_mirrored(rig);
	read_from_afar(rig);
}

static void our_plugin_serves_a_copy_from_level_5(void **state)
{
	struct pmraid_create_opts opts = { .sz = sizeof(opts),
					   .level = PMRAID_LEVEL_5,
					   .member_bytes = MEMBER_BYTES };
	const char *plugin = getenv("PMRAID_TEST_PLUGIN");
	struct rig *rig = *state;
	struct path paths[3];
	const char *members[] = { paths[0].text, paths[1].text, paths[2].text };
	struct pmraid *parity;

	if (!plugin)
		skip();
	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	for (unsigned i = 0; i < COUNT_OF(paths); i++)
		paths[i] = format_text("%s/p%u", rig->far->dir.text, i);
	assert_ok(pmraid_create(&parity, members, COUNT_OF(members), &opts));
	assert_ok(pmraid_close(parity));
	server_start_command(
		rig->far,
		format_text("nbdkit --foreground --pidfile pid --unix socket %s p0 p1 p2", plugin)
			.text);
	exercise(rig);
	assert_int_equal(rig_scrub(rig, 0).mismatched_bytes, 0);
	read_from_afar(rig);
}

static void scrub_repairs_the_far_copy(void **state)
{
	struct rig *rig = *state;
	struct pmraid_progress found;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	file_write(rig->far->file.text, "planted", 7,
		   member_info(rig->fix->vol, 1).data_offset + 100 * KIB + 5);
	found = rig_scrub(rig, 0);
	assert_int_equal(found.mismatched_bytes, 4 * KIB);
	assert_int_equal(found.repaired_bytes, 0);
	found = rig_scrub(rig, PMRAID_SCRUB_REPAIR);
	assert_int_equal(found.repaired_bytes, 4 * KIB);
	assert_int_equal(found.suspect_slots, SLOT(1));
	assert_mirrored(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SETTING("two ways", 1, "LR", PLAIN),
		SETTING("three ways", 1, "LLR", PLAIN),
		SETTING("two remote copies", 1, "LRR", PLAIN),
		SETTING("level 10", 10, "LRLR", PLAIN),
		SETTING("blocks of 512 bytes to 16K", 1, "LR", BLOCKS("512", "16K")),
		SETTING("blocks of 4K to 32K", 1, "LR", BLOCKS("4K", "32K")),
		SETTING("blocks of 64K", 1, "LR", BLOCKS("64K", "64K")),
		SETTING("no zero", 1, "LR", "--filter=nozero"),
		RIG_VARIANT(acknowledged_writes_outlive_the_servers_cache, "FUA", CACHED),
		RIG_VARIANT(acknowledged_writes_outlive_the_servers_cache, "flush", NO_FUA CACHED),
		RIG_TEST(qemu_nbd_serves_a_copy),
		RIG_TEST(our_plugin_serves_a_copy_from_level_5),
		RIG_TEST(scrub_repairs_the_far_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
