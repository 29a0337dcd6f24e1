/* SPDX-License-Identifier: BSD-3-Clause */
#include "empty_slots.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "explore.h"
#include "images.h"
#include "members.h"

#define RUBBISH UINT64_C(0x5ca1ab1e0ddba115)
#define CHECKED_BYTES (16 * KIB)
#define IMAGES 8

static const struct variant {
	enum pmraid_level level;
	unsigned slots, empty;
	uint64_t flags;
} variants[] = {
	{ PMRAID_LEVEL_1, 2, 0, 0 },
	{ PMRAID_LEVEL_5, 3, 1, PMRAID_CREATE_CHECKSUMS },
	{ PMRAID_LEVEL_6, 4, 3, 0 },
};

struct creation {
	const struct variant *variant;
	struct rng rng;
	bool done;
	uint64_t opened, refused;
	char broken[1536];
};

static void check_volume(struct creation *creation, struct pmraid *vol)
{
	static const char blank[CHECKED_BYTES];
	struct pmraid_member_info member = { .sz = sizeof(member) };
	char bytes[CHECKED_BYTES];

	if (pmraid_read(vol, bytes, sizeof(bytes), 0) ||
	    pmraid_member_get_info(vol, creation->variant->empty, &member))
		world_fail(creation, "%s", pmraid_errormsg());
	else if (memcmp(bytes, blank, sizeof(bytes)) != 0)
		world_fail(creation, "the new volume is not zeros");
	else if (member.state != PMRAID_MEMBER_FAILED)
		world_fail(creation, "the empty slot has state %d", member.state);
}

/* The open is also given a blank device, numbered as the empty slot. */
static void crash_here(void *arg, bool at_fence)
{
	struct creation *creation = arg;
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD | (creation->done ? 0 : PMRAID_OPEN_DEGRADED)
	};
	const char *names[DEVICES];

	(void)at_fence;
	for (unsigned device = 0; device < DEVICES; device++)
		names[device] = device_name(device, false);
	for (uint64_t image = 0; image < IMAGES; image++) {
		bool *kept = image_choose(recorder_run(), &creation->rng, image);
		struct pmraid *vol = NULL;
		struct run run;

		run_begin(&run, kept, image == IMAGE_ALL ? UINT64_MAX : 0);
		if (!pmraid_open(&vol, names, creation->variant->slots, &opts))
			check_volume(creation, vol);
		else if (creation->done)
			world_fail(creation, "an open: %s", pmraid_errormsg());
		++*(vol ? &creation->opened : &creation->refused);
		handle_discard(vol);
		run_undo(&run);
		free(kept);
	}
}

static void create(struct creation *creation, struct run *run)
{
	const struct variant *variant = creation->variant;
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = variant->flags | PMRAID_CREATE_DEGRADED | PMRAID_CREATE_FORCE |
			 PMRAID_OPEN_NO_THREAD,
		.level = variant->level,
		.chunk_bytes = variant->level == PMRAID_LEVEL_1 ? 0 : BLOCK_BYTES
	};
	const char *names[DEVICES] = { NULL };
	struct pmraid *vol = NULL;
	unsigned slot;

	for_each_bit (slot, low_bits(variant->slots) & ~bit(variant->empty)) {
		names[slot] = device_name(slot, false);
		device_scribble(device_base(slot) + METADATA_BYTES, LINE_BYTES, RUBBISH);
	}
	run->on_point = crash_here;
	run->arg = creation;
	if (pmraid_create(&vol, names, variant->slots, &opts))
		world_fail(creation, "create: %s", pmraid_errormsg());
	creation->done = true;
	crash_here(creation, true);
	handle_discard(vol);
}

void a_create_with_an_empty_slot_is_whole_or_nothing(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(variants); i++) {
		struct creation creation = { .variant = &variants[i], .rng = rng_stream(2 * i) };
		struct run run;

		recorder_reset((enum medium)((i + test_seed()) % MEDIUM_COUNT), 0,
			       (struct omission){ 0 });
		members_reset(low_bits(DEVICES), DEVICE_BYTES, 2 * i + 1);
		run_begin(&run, NULL, 0);
		create(&creation, &run);
		run_undo(&run);
		if (creation.broken[0])
			fail_test("variant %zu: %s", i, creation.broken);
		print_message("%" PRIu64 " states opened, and %" PRIu64 " had no volume\n",
			      creation.opened, creation.refused);
		assert_true(creation.opened > IMAGES && creation.refused);
	}
}
