/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/grow.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/system.h"
#include "group/zero_sums.h"
#include "member/load.h"
#include "member/store.h"
#include "meta/reshape.h"
#include "repair/growth.h"
#include "repair/pause.h"
#include "repair/private.h"
#include "repair/replacement.h"

#define MOST_BUSY_PAUSES 12

static unsigned slot_of(const struct growth *growth, unsigned index)
{
	return growth->state.slot_count - growth->count + index;
}

/* The group that a member is to be in, with the length and the table that it is to have. */
static const struct group *group_to_be(const struct growth *growth, unsigned index)
{
	return geometry_group(growth->geometry, slot_of(growth, index));
}

void grow_abandon(struct repair *repair)
{
	struct growth *growth = repair->growth;

	if (!growth)
		return;
	for (unsigned i = 0; growth->appends && i < growth->count; i++) {
		if (growth->members[i]->base && !volume_is_inherited(repair->vol))
			member_unmake(growth->members[i]);
		member_close(growth->members[i]);
	}
	geometry_free(growth->geometry);
	free(growth);
	repair->growth = NULL;
	repair->grow_began_ns = 0;
}

static int plan(struct repair *repair, const char *const paths[], size_t count,
		uint64_t member_bytes, bool force)
{
	struct growth *growth = repair->growth;
	int rc;

	meta_copy_state(repair->vol, &growth->state);
	shape_change_init(&growth->change, &growth->state);
	growth->joins = repair->joins;
	rc = count ? plan_appending(repair, growth, paths, count, member_bytes, force)
		   : plan_lengthening(repair, growth, member_bytes);
	if (rc)
		return rc;
	shape_change_apply(&growth->change, &growth->state);
	return geometry_build(&growth->state, repair->vol->kernel, false, &growth->geometry);
}

int grow_start(struct repair *repair, const char *const paths[], size_t count,
	       uint64_t member_bytes, bool force)
{
	struct growth *growth;
	int rc;

	if (repair->growth)
		return refuse(-EBUSY, "the volume is growing already; wait for that to finish");
	if (member_bytes && (member_bytes < MIN_MEMBER_BYTES || member_bytes > MAX_MEMBER_BYTES))
		return refuse(-EINVAL,
			      "a member cannot be %" PRIu64
			      " bytes; give a size between 32 MiB and 1024 TiB",
			      member_bytes);
	for_each_group (group, repair->vol->geometry)
		if (!is_enough(group, group_members(group)->live))
			return refuse(-EIO,
				      "more members are lost than the level tolerates; bring one "
				      "back and open the volume again");
	growth = repair->growth = calloc(1, sizeof(*growth));
	if (!growth)
		return no_memory();
	rc = plan(repair, paths, count, member_bytes, force);
	if (rc) {
		grow_abandon(repair);
		return rc;
	}
	for (unsigned i = 0; i < growth->count; i++)
		growth->total_bytes +=
			growth->table_bytes + group_to_be(growth, i)->data_bytes - growth->start;
	repair->grow_began_ns = monotonic_ns();
	job_keep_error(repair, 0);
	return 0;
}

/*
 * A member of the last zone that leaves may be freed, and one that joins has none of the new space.
 * So this comes before each use of the members.
 */
static int check_members(const struct repair *repair, const struct growth *growth)
{
	int rc = growth->appends ? 0 : check_last_zone_is_whole(repair->vol);

	if (!rc && !growth->appends)
		rc = check_spares_still_fit(repair->vol, group_to_be(growth, 0)->member_bytes);
	if (rc || growth->appends || growth->joins == repair->joins)
		return rc;
	return refuse(-EAGAIN, "a member was replaced or re-added during the grow; grow again");
}

static int refuse_store(struct pmraid *vol, const struct member *member)
{
	if (!damage_is_fatal(&member->damage))
		return no_space_report(vol, member);
	return refuse(-EIO, "%s %s; check it, or use another", member->path, member->damage.cause);
}

/*
 * Copies a part of a member's table to its new place, or only the blocks that differ there. Entries
 * that cannot be read become zeros, which count as damaged and are made again.
 */
static int copy_table(struct pmraid *vol, const struct growth *growth, unsigned index,
		      struct span part, bool all)
{
	struct member *member = growth->members[index];
	uint64_t from = group_of_slot(vol, member->slot)->sums.offset;
	uint64_t to = group_to_be(growth, index)->sums.offset;
	uint64_t step = member->caps & MEMBER_SLOW ? 4 * BLOCK_BYTES : BLOCK_BYTES;
	char sums[4 * BLOCK_BYTES], there[sizeof(sums)];
	struct pending pending;
	bool stored = true;

	pending_init(&pending);
	for (uint64_t at = part.offset; stored && at < span_end(part); at += step) {
		size_t len = min64(step, span_end(part) - at);

		if (!member_load(member, from + at, sums, len))
			memset(sums, 0, len);
		if (all || !member_load(member, to + at, there, len) ||
		    memcmp(sums, there, len) != 0)
			stored = member_try_store(member, to + at, sums, len, &pending);
	}
	/* The table is durable in its new place before a superblock says that it is there. */
	return pending_fence(&pending, FENCE_ZERO_SUMS) && stored ? 0 : refuse_store(vol, member);
}

/* A long call may keep the gate from closing, and the zeroing is worth a few more slices. */
static int unless_worth_another_try(struct growth *growth, int rc)
{
	return rc == -EBUSY && ++growth->busy_pauses < MOST_BUSY_PAUSES ? 0 : rc;
}

/*
 * Catches up with the writes that the copy of the table has missed, and names its new place. That
 * is an epoch of its own, as the new space may be where the table was.
 */
static int switch_table(struct repair *repair, struct growth *growth)
{
	struct shape_change move = growth->change;
	int rc = pause_begin(repair);

	if (rc)
		return unless_worth_another_try(growth, rc);
	move.zones[move.zone_count - 1].data_bytes = growth->start;
	rc = check_members(repair, growth);
	for (unsigned i = 0; !rc && i < growth->count; i++)
		rc = copy_table(repair->vol, growth, i, (struct span){ 0, growth->table_bytes },
				false);
	if (!rc)
		rc = pause_reshape(repair, &move, NULL);
	pause_end(repair);
	if (!rc)
		growth->table_bytes = growth->member = 0;
	return rc;
}

static int zero_span(struct pmraid *vol, const struct growth *growth, struct span span)
{
	const struct group *group = group_to_be(growth, growth->member);
	struct member *member = growth->members[growth->member];
	uint64_t start = group->data_offset + span.offset;
	struct pending pending;
	bool stored;

	pending_init(&pending);
	stored = start >= growth->zeros_from[growth->member] ||
		 member_try_store(member, start, NULL, span.len, &pending);
	stored = stored &&
		 store_zero_sums(group, member, slot_of(growth, growth->member) - group->first_slot,
				 span, &pending);
	/* The zeros are durable before a superblock calls them data and parity. */
	return pending_fence(&pending, FENCE_ZERO_MEMBER) && stored ? 0 : refuse_store(vol, member);
}

/* Does a part of the next member's table, or of its new space. */
static int fill(struct repair *repair, struct growth *growth, uint64_t budget)
{
	uint64_t end = growth->table_bytes
			       ? growth->table_bytes
			       : group_to_be(growth, growth->member)->data_bytes - growth->start;
	struct span part = { growth->offset, min64(budget, end - growth->offset) };
	int rc;

	/* Whoever has taken a new member meanwhile must not have it zeroed. */
	rc = growth->appends ? replacement_verify(repair->vol, growth->members[growth->member]) : 0;
	if (rc)
		return rc;
	job_bind_near(repair, growth->members[growth->member]->node);
	rc = growth->table_bytes
		     ? copy_table(repair->vol, growth, growth->member, part, true)
		     : zero_span(repair->vol, growth,
				 (struct span){ growth->start + part.offset, part.len });
	growth->done_bytes += part.len;
	growth->offset = span_end(part) % end;
	growth->member += !growth->offset;
	return rc;
}

static int take_space(struct repair *repair, struct growth *growth)
{
	struct pmraid *vol = repair->vol;
	uint64_t size = vol->geometry->size;
	int rc = 0;

	for (unsigned i = 0; !rc && growth->appends && i < growth->count; i++)
		rc = replacement_verify(vol, growth->members[i]);
	if (!rc)
		rc = pause_begin(repair);
	if (rc)
		return unless_worth_another_try(growth, rc);
	rc = check_members(repair, growth);
	if (!rc)
		rc = pause_reshape(repair, &growth->change, growth->members);
	pause_end(repair);
	if (rc)
		return rc;
	growth->count = 0; /* they are the volume's now */
	grow_abandon(repair);
	event_raise(&vol->events, PMRAID_EVENT_GROWN,
		    (struct subject){ PMRAID_NO_SLOT, NULL, size, vol->geometry->size - size },
		    "the volume has grown from %" PRIu64 " to %" PRIu64 " bytes", size,
		    vol->geometry->size);
	return 0;
}

uint64_t grow_slice(struct repair *repair, uint64_t budget)
{
	struct growth *growth = repair->growth;
	bool fills = growth->member < growth->count;
	uint64_t before = growth->done_bytes, stored = 0;
	int rc = check_members(repair, growth);

	if (!rc && fills) {
		rc = fill(repair, growth, budget);
		stored = growth->done_bytes - before;
	} else if (!rc) {
		rc = growth->table_bytes ? switch_table(repair, growth)
					 : take_space(repair, growth);
	}
	if (rc) {
		job_keep_error(repair, rc);
		event_raise(&repair->vol->events, PMRAID_EVENT_GROW_FAILED,
			    (struct subject){ .slot = PMRAID_NO_SLOT },
			    "the volume keeps its size: %s", pmraid_errormsg());
		grow_abandon(repair);
	}
	return stored;
}

void grow_report(const struct repair *repair, struct pmraid_progress *progress)
{
	progress->activity = PMRAID_ACTIVITY_GROW;
	progress->done_bytes = repair->growth->done_bytes;
	progress->total_bytes = repair->growth->total_bytes;
}
