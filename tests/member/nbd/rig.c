/* SPDX-License-Identifier: BSD-3-Clause */
#include "rig.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define STEP_BYTES (256 * KIB)

struct CMUnitTest skip_if_quick(struct CMUnitTest test)
{
	if (test_is_quick())
		test.test_func = fixture_skip;
	return test;
}

int rig_setup(void **state)
{
	struct rig *rig = must_alloc(sizeof(*rig));
	void *fix = NULL;
	int result = fixture_setup(&fix);

	rig->fix = fix;
	rig->variant = *state;
	rig->timeout_ms = PATIENCE_MS;
	*state = rig;
	return result;
}

int rig_teardown(void **state)
{
	struct rig *rig = *state;
	void *fix = rig->fix;

	/* The servers go first, so that nothing waits for one that a failed test left stopped. */
	for (unsigned slot = 0; slot < MOST_SLOTS; slot++)
		server_free(&rig->servers[slot]);
	load_halt(&rig->load);
	(void)pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
	free(rig);
	return fixture_teardown(&fix);
}

static bool is_remote(const struct rig *rig, unsigned slot)
{
	return rig->servers[slot].dir.text[0];
}

void rig_plan(struct rig *rig, enum pmraid_level level, const char *layout)
{
	struct fixture *fix = rig->fix;

	fix->shape.level = level;
	fix->shape.members = (unsigned)strlen(layout);
	for (unsigned slot = 0; layout[slot]; slot++) {
		if (layout[slot] != 'R')
			continue;
		rig->far = &rig->servers[slot];
		server_init(rig->far, format_text("%s/far%u", fix->dir.text, slot).text);
		fix->members[slot] = rig->far->uri.text;
	}
}

void rig_serve(struct rig *rig, const char *options)
{
	for (unsigned slot = 0; slot < MOST_SLOTS; slot++)
		if (is_remote(rig, slot))
			server_start(&rig->servers[slot], options);
}

int rig_try_create(struct rig *rig, uint64_t flags)
{
	struct fixture *fix = rig->fix;
	struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = flags,
		.level = fix->shape.level,
		.chunk_bytes = fix->shape.chunk_bytes,
		.member_bytes = MEMBER_BYTES,
		.timeout_ms = rig->timeout_ms,
	};
	int result = pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts);
	void *model;

	if (result)
		return result;
	rig->flags = flags;
	fix->size = pmraid_size(fix->vol);
	model = mmap(NULL, fix->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(model, MAP_FAILED);
	fix->model = model;
	return 0;
}

void rig_start_mirror(struct rig *rig, const char *options, uint64_t flags)
{
	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig_serve(rig, options);
	assert_ok(rig_try_create(rig, flags));
}

int rig_try_open(struct rig *rig, uint64_t slots, uint64_t flags)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts),
					 .flags = flags,
					 .timeout_ms = rig->timeout_ms };
	const char *names[MOST_SLOTS] = { 0 };
	size_t count = 0;

	fixture_close(rig->fix);
	for (unsigned slot = 0; slot < rig->fix->shape.members; slot++)
		if (slots & SLOT(slot))
			names[count++] = rig->fix->members[slot];
	rig->flags = flags;
	return pmraid_open(&rig->fix->vol, names, count, &opts);
}

void rig_reopen(struct rig *rig, uint64_t flags)
{
	assert_ok(rig_try_open(rig, UINT64_MAX, flags));
}

void rig_reopen_impatient(struct rig *rig, uint64_t flags)
{
	rig->timeout_ms = SHORT_TIMEOUT_MS;
	wait_until(rig_try_open(rig, UINT64_MAX, flags) == 0);
}

const char *rig_file(const struct rig *rig, unsigned slot)
{
	return is_remote(rig, slot) ? rig->servers[slot].file.text : rig->fix->members[slot];
}

/* A handle without a thread works only when asked. The tests check the outcome themselves. */
static void lend_a_hand(struct rig *rig)
{
	if (rig->flags & PMRAID_OPEN_NO_THREAD)
		(void)pmraid_wait(rig->fix->vol, PATIENCE_MS);
}

static bool take_event(struct rig *rig, enum pmraid_event_type type, struct pmraid_event *event)
{
	int result;

	while (!(result = pmraid_event_next(rig->fix->vol, event)))
		if (event->type == type)
			return true;
	assert_int_equal(result, -EAGAIN);
	lend_a_hand(rig);
	return false;
}

const struct pmraid_event *await_event(struct rig *rig, enum pmraid_event_type type)
{
	static struct pmraid_event event = { .sz = sizeof(event) };

	wait_until(take_event(rig, type, &event));
	return &event;
}

void await_failure(struct rig *rig, unsigned slot, const char *cause)
{
	const struct pmraid_event *event = await_event(rig, PMRAID_EVENT_MEMBER_FAILED);

	assert_int_equal(event->slot, slot);
	assert_string_equal(event->path, rig->fix->members[slot]);
	if (!strstr(event->message, cause))
		fail_test("\"%s\" does not mention \"%s\"", event->message, cause);
}

static bool is_healthy(struct rig *rig)
{
	lend_a_hand(rig);
	return volume_info(rig->fix->vol).state == PMRAID_STATE_HEALTHY;
}

uint64_t await_health(struct rig *rig)
{
	wait_until(is_healthy(rig));
	assert_ok(pmraid_wait(rig->fix->vol, PATIENCE_MS));
	return rig_progress(rig).copied_bytes;
}

struct pmraid_progress rig_progress(struct rig *rig)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_ok(pmraid_get_progress(rig->fix->vol, &progress));
	return progress;
}

struct pmraid_progress rig_scrub(struct rig *rig, unsigned flags)
{
	assert_ok(pmraid_scrub(rig->fix->vol, flags));
	assert_ok(pmraid_wait(rig->fix->vol, PATIENCE_MS));
	return rig_progress(rig);
}

static void compare_files(struct rig *rig, unsigned first, unsigned second)
{
	struct pmraid_member_info info = member_info(rig->fix->vol, first);
	static char bytes[2][STEP_BYTES];

	for (uint64_t at = 0; at < info.data_bytes; at += STEP_BYTES) {
		file_read(rig_file(rig, first), bytes[0], STEP_BYTES, info.data_offset + at);
		file_read(rig_file(rig, second), bytes[1], STEP_BYTES, info.data_offset + at);
		if (memcmp(bytes[0], bytes[1], STEP_BYTES) != 0)
			fail_test("slots %u and %u differ after %" PRIu64, first, second, at);
	}
}

void assert_mirrored(struct rig *rig)
{
	struct fixture *fix = rig->fix;
	unsigned copies = fix->shape.level == PMRAID_LEVEL_10 ? 2 : fix->shape.members;
	static char bytes[STEP_BYTES];

	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		if (slot % copies)
			compare_files(rig, slot - slot % copies, slot);
	for (uint64_t at = 0; at < fix->size; at += STEP_BYTES) {
		assert_ok(pmraid_read(fix->vol, bytes, STEP_BYTES, at));
		model_compare(fix, bytes, STEP_BYTES, at);
	}
}
