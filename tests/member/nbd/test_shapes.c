/* SPDX-License-Identifier: BSD-3-Clause */
/* Growing a mirror that has remote copies, and attaching and detaching them. */
#include <errno.h>
#include <string.h>

#include "reshape.h"
#include "rig.h"
#include "sums.h"

#define LARGER_BYTES (36 * MIB)

/* The servers keep their places in the rig, while their slots change. */
static struct server *serve(struct rig *rig, unsigned index, const char *options)
{
	struct server *server = &rig->servers[index];

	server_init(server, format_text("%s/far%u", rig->fix->dir.text, index).text);
	server_start(server, options);
	return server;
}

/* Has the fixture name the members that the volume has now. */
static void note_members(struct fixture *fix)
{
	fix->shape.members = volume_info(fix->vol).member_count;
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		fix->paths[slot] = format_text("%s", member_info(fix->vol, slot).path);
		fix->members[slot] = fix->paths[slot].text;
	}
}

static void attach(struct rig *rig, const char *member)
{
	assert_ok(pmraid_attach(rig->fix->vol, member, 0));
	await_health(rig);
	note_members(rig->fix);
}

static void detach(struct rig *rig, unsigned slot)
{
	assert_ok(pmraid_detach(rig->fix->vol, slot));
	note_members(rig->fix);
}

/* The server dies in that slot, misses a write at `offset`, and catches up by itself. */
static void restart(struct rig *rig, struct server *server, unsigned slot, uint64_t offset)
{
	assert_string_equal(rig->fix->members[slot], server->uri.text);
	server_kill(server);
	await_failure(rig, slot, "lost its connection");
	model_write(rig->fix, 4 * KIB, offset, 0);
	server_start(server, PLAIN);
	assert_int_equal(await_health(rig), REGION_BYTES);
	assert_string_equal(member_info(rig->fix->vol, slot).path, server->uri.text);
}

/* The members in `slots` hold every byte by themselves. This leaves the volume closed. */
static void assert_enough(struct rig *rig, uint64_t slots)
{
	assert_ok(rig_try_open(rig, slots, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED));
	model_check_all(rig->fix);
	fixture_close(rig->fix);
}

static void a_copy_reconnects_before_and_after_its_slot_moves_down(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct server *server = serve(rig, 2, PLAIN);

	rig_plan(rig, PMRAID_LEVEL_1, "LL");
	assert_ok(rig_try_create(rig, 0));
	model_write(fix, MIB, 0, 0);
	attach(rig, server->uri.text);
	restart(rig, server, 2, 2 * MIB);
	detach(rig, 0);
	restart(rig, server, 1, 3 * MIB);
	assert_enough(rig, SLOT(1));
}

static void a_copy_that_is_away_returns_to_its_new_slot(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	rig_plan(rig, PMRAID_LEVEL_1, "LLLR");
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, 0));
	server_kill(rig->far);
	await_failure(rig, 3, "lost its connection");
	model_write(fix, 4 * KIB, MIB, 0);
	assert_ok(pmraid_detach(fix->vol, 1));
	model_write(fix, 4 * KIB, 2 * MIB, 0);
	server_start(rig->far, PLAIN);
	assert_int_equal(await_health(rig), 2 * REGION_BYTES);
	note_members(fix);
	assert_string_equal(fix->members[2], rig->far->uri.text);
	assert_enough(rig, SLOT(2));
}

/* Another server's return shows that the library has had its chance to take this one back. */
static void a_detached_copy_stays_out_until_it_is_attached(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct server *leaver = &rig->servers[1];
	bool is_down = rig->variant;
	char before[4 * KIB], after[sizeof(before)];

	rig_plan(rig, PMRAID_LEVEL_1, "LRR");
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, 0));
	model_write(fix, MIB, 0, 0);
	if (is_down) {
		server_kill(leaver);
		await_failure(rig, 1, "lost its connection");
	}
	detach(rig, 1);
	server_kill(leaver);
	server_start(leaver, PLAIN);
	file_read(leaver->file.text, before, sizeof(before), 8 * MIB);
	model_write(fix, MIB, 0, 0);
	restart(rig, rig->far, 1, 2 * MIB);
	assert_int_equal(volume_info(fix->vol).member_count, 2);
	file_read(leaver->file.text, after, sizeof(after), 8 * MIB);
	assert_memory_equal(after, before, sizeof(before));
	attach(rig, leaver->uri.text);
	restart(rig, leaver, 2, 3 * MIB);
	assert_enough(rig, SLOT(2));
}

static void a_new_zone_may_have_a_remote_copy_whose_slot_moves_up(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct server *server = serve(rig, 3, PLAIN);
	uint64_t old_size;

	rig_plan(rig, PMRAID_LEVEL_1, "LL");
	assert_ok(rig_try_create(rig, 0));
	old_size = fix->size;
	file_write(server->file.text, "rubbish", 7, MEMBER_BYTES - 7);
	fix->members[3] = server->uri.text;
	assert_ok(try_grow(fix, 0, 2, PMRAID_JOIN_FORCE));
	finish_grow(fix);
	note_members(fix);
	model_write(fix, MIB, old_size - MIB / 2, 0);
	restart(rig, server, 3, old_size + MIB);
	attach(rig, path_join(fix->dir.text, "third").text);
	restart(rig, server, 4, old_size + 2 * MIB);
	fixture_close(fix);
	assert_ok(open_members(&fix->vol, (const char *[]){ fix->members[2], fix->members[4] }, 2,
			       PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED));
	model_check_all(fix);
}

static void a_larger_export_is_used_once_it_has_been_readded(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	fix->shape.checksums = rig->variant;
	rig_start_mirror(rig, PLAIN, fix->shape.checksums ? PMRAID_CREATE_CHECKSUMS : 0);
	model_write(fix, MIB, fix->size - MIB, 0);
	assert_refused(try_grow(fix, LARGER_BYTES, 0, 0), EINVAL);
	assert_message_has(rig->far->uri.text);
	assert_int_equal(file_size(fix->members[0]), MEMBER_BYTES);

	file_resize(fix->members[0], LARGER_BYTES);
	file_write(rig->far->file.text, "rubbish", 7, LARGER_BYTES - 7);
	assert_refused(pmraid_grow(fix->vol, NULL), EALREADY);
	assert_message_has("fail and re-add it");
	assert_ok(pmraid_fail(fix->vol, 1));
	await_failure(rig, 1, "on request");
	assert_ok(pmraid_readd(fix->vol, fix->members[1], 0));
	await_health(rig);
	grow(fix, 0, 0);
	assert_int_equal(fix->size, LARGER_BYTES - 8 * MIB);
	restart(rig, rig->far, 1, fix->size - MIB);
	assert_mirrored(rig);
	assert_enough(rig, SLOT(1));
}

static void a_grow_that_loses_its_server_can_be_done_again(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	file_resize(rig->far->file.text, LARGER_BYTES);
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	file_write(rig->far->file.text, "rubbish", 7, LARGER_BYTES - 7);
	model_write(fix, MIB, 0, 0);
	assert_ok(try_grow(fix, LARGER_BYTES, 0, 0));
	server_kill(rig->far);
	await_event(rig, PMRAID_EVENT_GROW_FAILED);
	assert_int_equal(pmraid_size(fix->vol), fix->size);
	server_start(rig->far, PLAIN);
	await_health(rig);
	grow(fix, 0, 0);
	assert_mirrored(rig);
}

/* Only members of 700 MiB outgrow the room for a mirror's table. */
static void a_table_moves_on_the_export_too(void **state)
{
	const uint64_t bytes = 704 * MIB;
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	uint64_t old_size;

	if (!test_is_long())
		skip();
	fix->shape.checksums = true;
	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	file_resize(rig->far->file.text, bytes);
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, PMRAID_CREATE_CHECKSUMS | PMRAID_OPEN_NO_THREAD));
	old_size = fix->size;
	assert_ok(try_grow(fix, bytes, 0, 0));
	/* These change entries that have been copied already. */
	while (pmraid_wait(fix->vol, 0) == -ETIMEDOUT)
		model_write(fix, 3 * KIB, rng_below(&fix->rng, old_size - 3 * KIB), 0);
	finish_grow(fix);
	assert_true(volume_info(fix->vol).checksum_bytes > 8 * MIB - TABLE_AT - 64 * KIB);
	assert_enough(rig, SLOT(1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_copy_reconnects_before_and_after_its_slot_moves_down),
		SLOW(RIG_TEST(a_copy_that_is_away_returns_to_its_new_slot)),
		RIG_VARIANT(a_detached_copy_stays_out_until_it_is_attached, "working", NULL),
		SLOW(RIG_VARIANT(a_detached_copy_stays_out_until_it_is_attached, "failed", "down")),
		RIG_TEST(a_new_zone_may_have_a_remote_copy_whose_slot_moves_up),
		SLOW(RIG_VARIANT(a_larger_export_is_used_once_it_has_been_readded, "plain", NULL)),
		RIG_VARIANT(a_larger_export_is_used_once_it_has_been_readded, "checksums", "sums"),
		RIG_TEST(a_grow_that_loses_its_server_can_be_done_again),
		RIG_TEST(a_table_moves_on_the_export_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
