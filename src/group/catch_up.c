/* SPDX-License-Identifier: BSD-3-Clause */
/* Comparing a member that is being re-added with its mirror, where the dirty map cannot tell. */
#include "group/catch_up.h"

#include <stdlib.h>

#include "group/dirty.h"
#include "group/log.h"
#include "group/sector_check.h"

/*
 * Whether the member's bytes fit its sum, and a holder has the same bytes or the same sum. A holder
 * that has been corrupted since has only one of them, and the member must then be kept as it is.
 */
static bool sector_agrees(const struct group *group, struct member *member, struct sector sector,
			  char *scratch)
{
	struct sector_state state;
	unsigned position;
	uint64_t hash, sum;

	if (!member_load(member, group->data_offset + sector.span.offset, scratch,
			 sector.span.len) ||
	    !member_load(member, sum_offset(group, sector.number), &sum, sizeof(sum)))
		return false;
	hash = sector_hash(group, NULL, scratch, sector.span.len);
	if (le64toh(sum) != sum_of(group, 0, sector, hash))
		return false;
	sector_check(group, group_members(group), 0, sector, &state);
	for_each_bit (position, state.good ? state.good : state.readable)
		if (state.hashes[position] == hash || state.sums[position] == le64toh(sum))
			return true;
	return false;
}

/* `scratch` has room for the span twice. */
static bool agrees(const struct group *group, struct member *member, struct span span,
		   char *scratch)
{
	const struct member_set *set = group_members(group);

	if (!has_sums(group))
		return span_fetch(group, set, set->nearest[0], 0, span, scratch) == span.len &&
		       member_load(member, group->data_offset + span.offset, scratch + span.len,
				   span.len) &&
		       !memcmp(scratch, scratch + span.len, span.len);
	for_each_sector (sector, group, span)
		if (!sector_agrees(group, member, sector, scratch))
			return false;
	return true;
}

static bool keep(struct member *member, uint64_t offset, size_t len, struct pending *pending)
{
	member_rewrite_unflushed(member, offset, len, pending);
	return member_flush(member, offset, len, pending);
}

static bool mark_unless_equal(struct group *group, struct member *member, struct span span,
			      char *scratch, struct pending *pending)
{
	const struct member_set *set = group_members(group);

	if (is_dirty(group, span.offset))
		return true;
	/* Equal bytes are flushed, since a killed process may have left them not durable. */
	if (agrees(group, member, span, scratch))
		return keep(member, group->data_offset + span.offset, span.len, pending) &&
		       (!has_sums(group) ||
			keep(member, sum_offset(group, span.offset / BLOCK_BYTES),
			     sectors_around(group, span).len / BLOCK_BYTES * SUM_BYTES, pending));
	/* If a holder dies in its fence, the others still have the mark. */
	return dirty_mark(group, set, span) || is_dirty(group, span.offset);
}

static bool mark_record(struct group *group, struct member *member, const struct record *record,
			char *scratch, struct pending *pending)
{
	uint64_t end = record->offset + record->len;
	bool done = true;

	for (struct span span = { record->offset, 0 }; done && span.offset < end;
	     span.offset += span.len) {
		struct lock *lock = row_lock(group, span.offset >> group->row_shift);

		span.len = clip_to_unit(span.offset, end - span.offset, bit(group->row_shift));
		lock_take(lock);
		done = mark_unless_equal(group, member, span, scratch, pending);
		lock_drop(lock);
	}
	return done;
}

bool catch_up_mark_logged(struct group *group, struct member *member)
{
	char *scratch = malloc(2 * bit(group->row_shift));
	bool done = scratch;
	struct pending pending;

	pending_init(&pending);
	for (unsigned cell = 0; done && cell < LOG_CELLS; cell++) {
		char header[RECORD_HEADER_BYTES];
		struct record record;

		done = member_load(member, cell_offset(group, cell), header, sizeof(header));
		if (done && record_decode(header, &record) && !record.payload_bytes &&
		    fits(record.offset, record.len, group->data_bytes) &&
		    record_is_whole(&group->key, header, &record, NULL))
			done = mark_record(group, member, &record, scratch, &pending);
	}
	free(scratch);
	/* The bytes that were found equal are durable before the member's log is retired. */
	return pending_fence(&pending, FENCE_RECOVERY_REPLAYED) && done;
}

bool catch_up_kept_writes(const struct group *group, struct member *member,
			  const struct acked_write acked_writes[LOG_CELLS])
{
	char block[BLOCK_BYTES];

	for (const struct acked_write *acked_write = acked_writes;
	     acked_write < acked_writes + LOG_CELLS; acked_write++)
		if (acked_write->len &&
		    (!member_load(member, group->data_offset + acked_write->offset, block,
				  acked_write->len) ||
		     group->key.kernel->hash(block, acked_write->len, 0) != acked_write->hash))
			return false;
	return true;
}
