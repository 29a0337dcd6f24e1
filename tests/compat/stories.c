/* SPDX-License-Identifier: BSD-3-Clause */
#include "stories.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "archive.h"
#include "injury.h"
#include "sums.h"
#include "tamper.h"

struct story {
	const char *name;
	struct shape shape;
	uint64_t flags;
	void (*tell)(struct fixture *fix); /* what follows the first writes; may be NULL */
	bool killed;
};

static void write_both_ends(struct fixture *fix)
{
	static uint8_t buf[STORY_BYTES];
	const uint64_t starts[] = { 0, pmraid_size(fix->vol) - STORY_BYTES };

	for (unsigned i = 0; i < COUNT_OF(starts); i++) {
		sample_fill(buf, (struct span){ starts[i], STORY_BYTES }, FIRST);
		assert_ok(pmraid_write(fix->vol, buf, STORY_BYTES, starts[i], 0));
	}
}

static void spoil(struct fixture *fix, unsigned slot, uint64_t offset)
{
	file_write(fix->members[slot], "spoilt", 6,
		   member_info(fix->vol, slot).data_offset + offset);
}

/* The findings follow a map record. */
static void leave_a_mismatch(struct fixture *fix)
{
	void *map;

	spoil(fix, 2, SPOILT_AT);
	run_scrub(fix, 0);
	assert_ok(pmraid_map(fix->vol, &map, 2 * MIB, LOST_AT, PMRAID_MAP_WRITE));
}

/* The findings follow a lost range and the counts of checksum errors. */
static void lose_a_block(struct fixture *fix)
{
	spoil(fix, 0, LOST_AT);
	spoil(fix, 1, LOST_AT);
	spoil(fix, 1, SPOILT_AT);
	run_scrub(fix, PMRAID_SCRUB_REPAIR);
}

static void grow_with(struct fixture *fix, struct pmraid_grow_opts opts)
{
	static const uint8_t zeros[STORY_BYTES];

	opts.sz = sizeof(opts);
	assert_ok(
		pmraid_write(fix->vol, zeros, STORY_BYTES, pmraid_size(fix->vol) - STORY_BYTES, 0));
	assert_ok(pmraid_grow(fix->vol, &opts));
	assert_ok(pmraid_wait(fix->vol, -1));
	write_both_ends(fix);
}

/* Checksums do not compress, so the old table is zeroed, and the new one but for its ends. */
static void move_the_table(struct fixture *fix)
{
	const uint64_t kept = 16 * KIB;
	struct pmraid_member_info member;
	uint64_t table_bytes;

	grow_with(fix, (struct pmraid_grow_opts){ .member_bytes = 54 * MIB });
	member = member_info(fix->vol, 0);
	table_bytes = volume_info(fix->vol).checksum_bytes;
	assert_true(table_bytes > member.data_offset - 64 * KIB - TABLE_AT);
	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		write_zeros(fix->members[slot], member.data_offset - 64 * KIB - TABLE_AT, TABLE_AT);
		write_zeros(fix->members[slot], table_bytes - 2 * kept,
			    member.data_offset + member.data_bytes + kept);
	}
}

static void write_and_await_beats(struct fixture *fix)
{
	struct heartbeat_words before = heartbeat_of(fix->members[0]);

	write_both_ends(fix);
	await_heartbeat(fix, 0, before);
}

/* Only its heartbeat tells the copy from the member. */
static void copy_a_member_in_use(struct fixture *fix)
{
	write_and_await_beats(fix);
	assert_ok(pmraid_fail(fix->vol, 2));
	fixture_copy_member(fix, 0, "copy");
	write_and_await_beats(fix);
	write_and_await_beats(fix);
	(void)raise(SIGKILL);
}

static void start_a_rebuild(struct fixture *fix)
{
	assert_ok(pmraid_replace(fix->vol, 1, path_join(fix->dir.text, "joiner").text, 0));
	work_partway(fix);
	assert_ok(pmraid_spare_add(fix->vol, path_join(fix->dir.text, "spare").text, 0));
}

static void change_the_shape(struct fixture *fix)
{
	assert_ok(pmraid_attach(fix->vol, path_join(fix->dir.text, "attached").text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_rename(fix->vol, "renamed", PMRAID_RENAME_NEW_UUID));
	grow_with(fix, (struct pmraid_grow_opts){ .members = fix->members + 2, .member_count = 2 });
	grow_with(fix, (struct pmraid_grow_opts){ .member_bytes = 40 * MIB });
	assert_ok(pmraid_detach(fix->vol, 0));
}

static const struct story stories[] = {
	{ .name = "v1-rescue-copy", STRIPED(5, 3) },
	{ .name = "v1-findings", UNSTRIPED(1, 3), PMRAID_OPEN_NO_THREAD, leave_a_mismatch },
	{ .name = "v1-lost-range", CHECKED(1, 2, 0), 0, lose_a_block },
	{ .name = "v1-moved-table", CHECKED(5, 3, 512), 0, move_the_table },
	{ .name = "v1-heartbeat", UNSTRIPED(1, 3), 0, copy_a_member_in_use, .killed = true },
	{ .name = "v1-rebuilding", STRIPED(5, 3), PMRAID_OPEN_NO_THREAD, start_a_rebuild },
	{ .name = "v1-reshaped", UNSTRIPED(1, 2), 0, change_the_shape },
	{ .name = "v1-empty-slot", STRIPED(5, 3), PMRAID_CREATE_DEGRADED },
};

static void live(const char *dir, const void *arg)
{
	const struct story *story = arg;
	struct fixture *fix;

	assert_int_equal(fixture_setup((void **)&fix), 0);
	scratch_remove(fix->dir.text);
	(void)snprintf(fix->dir.text, sizeof(fix->dir.text), "%s", dir);
	for (unsigned slot = 0; slot < PMRAID_MAX_MEMBERS; slot++)
		fix->paths[slot] = sample_member(dir, slot);
	if (story->flags & PMRAID_CREATE_DEGRADED)
		fix->members[1] = NULL;
	fix->shape = story->shape;
	assert_ok(fixture_try_create(fix, story->flags));
	fix->corrupted = true;
	write_both_ends(fix);
	if (story->tell)
		story->tell(fix);
	fixture_close(fix);
}

bool add_stories(void)
{
	for (const struct story *story = stories; story < stories + COUNT_OF(stories); story++)
		if (!archive_add(story->name, live, story, story->killed))
			return false;
	return true;
}
