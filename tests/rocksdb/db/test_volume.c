/* SPDX-License-Identifier: BSD-3-Clause */
/* What happens to a volume under an open database: repairs, growth and damage. */
#include <unistd.h>

#include "injury.h"
#include "ledger.h"

#define BATCHES 60

struct scene {
	struct fs *fs;
	struct database database;
	struct ledger ledger;
};

static void set_scene(struct scene *scene, struct fixture *fix)
{
	make_volume(fix);
	*scene = (struct scene){ .fs = mount_volume(fix, ""), .ledger.seed = rng_next(&fix->rng) };
	assert_done(database_open(&scene->database, scene->fs, DB_PATH, ""));
	ledger_fill(&scene->ledger, &scene->database, BATCHES);
}

static void close_scene(struct scene *scene)
{
	database_close(&scene->database);
	fs_close(scene->fs);
}

static void assert_holds_without(struct scene *scene, struct fixture *fix, uint64_t slots)
{
	struct fs *fs;

	for_each_bit (slot, slots)
		assert_sys(unlink(fix->members[slot]));
	fs = mount_volume(fix, DEGRADED);
	assert_holds(&scene->ledger, fs, DB_PATH);
	fs_close(fs);
}

static void replace(struct pmraid *vol, struct fixture *fix, unsigned slot)
{
	struct path old = fix->paths[slot];

	fix->paths[slot] = new_path(fix);
	assert_ok(pmraid_replace(vol, slot, fix->members[slot], 0));
	assert_ok(pmraid_wait(vol, WAIT_MS));
	assert_sys(unlink(old.text));
}

/* In the end the data can only come from the new members, which were filled beside the writers. */
static void members_are_replaced_under_load(void **state)
{
	struct fixture *fix = *state;
	struct scene scene;
	struct pmraid *vol;
	struct load load;

	set_scene(&scene, fix);
	vol = reach_volume(fix);
	load_start(&load, &scene.ledger, &scene.database, 1);
	assert_ok(pmraid_fail(vol, 0));
	replace(vol, fix, 0);
	replace(vol, fix, 1);
	load_finish(&load, 1);
	assert_done(ledger_check(&scene.ledger, &scene.database));
	assert_ok(pmraid_scrub(vol, 0));
	assert_ok(pmraid_wait(vol, WAIT_MS));
	assert_int_equal(progress_of(vol).mismatched_bytes, 0);
	assert_int_equal(volume_info(vol).state, PMRAID_STATE_HEALTHY);
	assert_ok(pmraid_close(vol));
	close_scene(&scene);
	assert_holds_without(&scene, fix, SLOT(fix->shape.members - 1));
}

static void grow_by(struct pmraid *vol, const struct pmraid_grow_opts *opts)
{
	assert_ok(pmraid_grow(vol, opts));
	assert_ok(pmraid_wait(vol, WAIT_MS));
}

static void grown_space_is_used_at_once(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_grow_opts longer = { .sz = sizeof(longer), .member_bytes = 48 * MIB };
	struct pmraid_grow_opts wider = { .sz = sizeof(wider),
					  .member_bytes = MEMBER_BYTES,
					  .members = fix->members + fix->shape.members,
					  .member_count = fix->shape.members };
	struct scene scene;
	struct pmraid *vol;
	struct load load;
	uint64_t size;

	set_scene(&scene, fix);
	vol = reach_volume(fix);
	load_start(&load, &scene.ledger, &scene.database, 1);
	grow_by(vol, &longer);
	grow_by(vol, &wider);
	size = volume_info(vol).size_bytes;
	assert_ok(pmraid_close(vol));
	assert_true(free_bytes(scene.fs) > size - fix->size);

	/* With the old space full of ballast, the database must move to the new. */
	assert_done(fs_write_file(scene.fs, "/ballast", size - fix->size));
	load_finish(&load, BATCHES);
	database_compact(&scene.database);
	assert_done(ledger_check(&scene.ledger, &scene.database));
	close_scene(&scene);
	assert_holds_without(&scene, fix, SLOT(0) | SLOT(fix->shape.members));
}

/*
 * Flips a bit in every 256 bytes of a member's data, which has the file system's own records too.
 */
static void corrupt_member(const char *path)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	uint8_t *bytes;

	assert_ok(pmraid_examine(path, &found));
	bytes = must_alloc(found.data_bytes);
	file_read(path, bytes, found.data_bytes, found.data_offset);
	for (uint64_t at = 0; at < found.data_bytes; at += 256)
		bytes[at] ^= 1;
	file_write(path, bytes, found.data_bytes, found.data_offset);
	free(bytes);
}

static void checksums_hide_a_corrupt_member(void **state)
{
	struct fixture *fix = *state;
	struct scene scene;
	struct pmraid *vol;

	set_scene(&scene, fix);
	close_scene(&scene);
	corrupt_member(fix->members[0]);
	scene.fs = mount_volume(fix, "");
	assert_done(database_open(&scene.database, scene.fs, DB_PATH, ""));
	assert_done(ledger_check(&scene.ledger, &scene.database));
	ledger_fill(&scene.ledger, &scene.database, BATCHES);
	vol = reach_volume(fix);
	assert_true(member_info(vol, 0).checksum_errors > 0);
	assert_ok(pmraid_close(vol));
	close_scene(&scene);
	assert_holds_without(&scene, fix, SLOT(0));
}

int main(void)
{
	static const struct shape replaced[] = { UNSTRIPED(1, 2), STRIPED(6, 4),
						 CHECKED(5, 4, 4 * KIB) };
	static const struct shape grown[] = { CHECKED(1, 2, 0), STRIPED(5, 3) };
	static const struct shape checked[] = { CHECKED_SHAPES };

	return RUN_FOR_SHAPES(members_are_replaced_under_load, replaced) +
	       RUN_FOR_SHAPES(grown_space_is_used_at_once, grown) +
	       RUN_FOR_SHAPES(checksums_hide_a_corrupt_member, checked);
}
