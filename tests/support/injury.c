/* SPDX-License-Identifier: BSD-3-Clause */
#include "injury.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rows.h"

void start_volume(struct fixture *fix, uint64_t flags)
{
	if (flags & PMRAID_OPEN_NO_SIGBUS_HANDLER)
		sigbus_use_own();
	else
		sigbus_use_library();
	assert_ok(fixture_try_create(fix, flags));
	model_write(fix, FILLED_BYTES, 0, 0);
	model_write(fix, FILLED_BYTES, fix->size - FILLED_BYTES, 0);
	if (fix->shape.page_bytes)
		rows_spoil_padding(fix, 0, FILLED_BYTES, 0);
}

static unsigned slot_of(struct pmraid *vol, uint64_t offset)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };

	assert_ok(pmraid_locate(vol, offset, &extent));
	return extent.slot;
}

static struct place place_in_strips(struct fixture *fix, uint64_t offset)
{
	struct striping striping = zone_striping(fix->vol, 0);
	struct striped_byte byte = striping_find(&striping, offset);
	struct place place = { .slot = byte.slot,
			       .at = member_info(fix->vol, 0).data_offset + byte.at -
				     byte.at % PAGE_BYTES };

	for (unsigned chunk = striping.data_members; chunk < striping.members; chunk++)
		place.guards |= SLOT(striping_slot(&striping, byte.row, chunk));
	return place;
}

static struct place place_in_chunks(struct fixture *fix, uint64_t offset)
{
	struct pmraid_member_info member = member_info(fix->vol, 0);
	struct pmraid_zone_info zone = zone_info(fix->vol, 0);
	uint64_t chunk = fix->shape.chunk_bytes ? fix->shape.chunk_bytes : member.data_bytes;
	uint64_t row_bytes = zone.size_bytes / member.data_bytes * chunk;
	uint64_t row = offset / row_bytes;
	struct place place = {
		.slot = slot_of(fix->vol, offset),
		.guards = SLOT(zone.member_count) - 1,
		.at = member.data_offset + row * chunk + offset % chunk,
	};

	for (uint64_t into = 0; into < row_bytes; into += chunk)
		place.guards &= ~SLOT(slot_of(fix->vol, row * row_bytes + into));
	if (fix->shape.level == PMRAID_LEVEL_10)
		place.guards = SLOT(place.slot ^ 1);
	return place;
}

struct place place_of(struct fixture *fix, uint64_t offset)
{
	return fix->shape.page_bytes ? place_in_strips(fix, offset) : place_in_chunks(fix, offset);
}

static struct block_runs runs_in_strips(const struct striping *striping, uint64_t offset)
{
	struct striped_byte byte = striping_find(striping, offset);
	struct block_runs block = { 0 };
	struct block_run *last = NULL;

	for (size_t into = 0; into < PAGE_BYTES; into++) {
		int64_t held = striping_offset(striping, byte.chunk,
					       byte.at - byte.at % PAGE_BYTES + into);

		if (held < 0)
			continue;
		if (!last || last->offset + last->len != (uint64_t)held) {
			last = &block.runs[block.count++];
			*last = (struct block_run){ (uint64_t)held, 0, into };
		}
		last->len++;
	}
	return block;
}

struct block_runs runs_of_block(struct fixture *fix, uint64_t offset)
{
	struct striping striping;

	if (!fix->shape.page_bytes)
		return (struct block_runs){ 1,
					    { { offset - offset % PAGE_BYTES, PAGE_BYTES, 0 } } };
	striping = zone_striping(fix->vol, 0);
	return runs_in_strips(&striping, offset);
}

unsigned first_slot(uint64_t mask)
{
	if (!mask)
		fail_test("there is no such slot");
	return (unsigned)__builtin_ctzll(mask);
}

void poison_slots(struct fixture *fix, uint64_t mask, uint64_t at)
{
	for_each_bit (slot, mask)
		poison_file(fix->members[slot], at);
}

struct path new_path(struct fixture *fix)
{
	static unsigned made;
	char name[16];

	(void)snprintf(name, sizeof(name), "new%u", made++);
	return path_join(fix->dir.text, name);
}

struct path start_replacing(struct fixture *fix, unsigned slot)
{
	struct path old = fix->paths[slot];

	fix->paths[slot] = new_path(fix);
	assert_ok(pmraid_replace(fix->vol, slot, fix->members[slot], 0));
	return old;
}

void replace_member(struct fixture *fix, unsigned slot)
{
	struct path old = start_replacing(fix, slot);

	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(member_info(fix->vol, slot).state, PMRAID_MEMBER_ACTIVE);
	assert_string_equal(member_info(fix->vol, slot).path, fix->members[slot]);
	unlink(old.text);
}

struct pmraid_progress progress_of(struct pmraid *vol)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_ok(pmraid_get_progress(vol, &progress));
	return progress;
}

void work_partway(struct fixture *fix)
{
	struct pmraid_progress progress = progress_of(fix->vol);

	do {
		uint64_t before = progress.done_bytes;

		assert_int_equal(pmraid_wait(fix->vol, 0), -ETIMEDOUT);
		progress = progress_of(fix->vol);
		assert_in_range(progress.done_bytes, before, progress.total_bytes);
	} while (progress.done_bytes < progress.total_bytes / 3);
}

struct pmraid_progress run_scrub(struct fixture *fix, unsigned flags)
{
	struct pmraid_progress progress;

	assert_ok(pmraid_scrub(fix->vol, flags));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	progress = progress_of(fix->vol);
	assert_int_equal(progress.activity, PMRAID_ACTIVITY_IDLE);
	assert_int_equal(progress.error, 0);
	return progress;
}

const struct tally *take_events(struct pmraid *vol)
{
	static struct tally tally;
	struct pmraid_event event = { .sz = sizeof(event) };
	int result;

	memset(&tally, 0, sizeof(tally));
	while (!(result = pmraid_event_next(vol, &event))) {
		assert_in_range(event.type, PMRAID_EVENT_MISSED, EVENT_TYPES - 1);
		assert_true(event.message[0]);
		tally.count[event.type]++;
		tally.last[event.type] = event;
	}
	assert_int_equal(result, -EAGAIN);
	return &tally;
}

void assert_failed_slots(struct fixture *fix, uint64_t mask)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		enum pmraid_member_state state = member_info(fix->vol, slot).state;

		if (state != (mask & SLOT(slot) ? PMRAID_MEMBER_FAILED : PMRAID_MEMBER_ACTIVE))
			fail_test("slot %u is in state %d, but the failed slots should be %#x",
				  slot, state, (unsigned)mask);
	}
	assert_int_equal(volume_info(fix->vol).state,
			 mask ? PMRAID_STATE_DEGRADED : PMRAID_STATE_HEALTHY);
}

void assert_whole(struct fixture *fix)
{
	struct pmraid_info info = volume_info(fix->vol);

	assert_failed_slots(fix, 0);
	assert_int_equal(info.tolerates_now, info.tolerates);
	assert_int_equal(info.lost_bytes, 0);
	model_check_windows(fix);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	model_check_redundancy(fix);
}
