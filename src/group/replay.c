/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading a log record back, and going through its range a block at a time. */
#include "group/replay.h"

#include "group/sector.h"

static bool is_whole_sectors(const struct group *group, const struct record *record)
{
	return record->len &&
	       sectors_around(group, (struct span){ record->offset, record->len }).len ==
		       record->len;
}

static bool mask_fits(const struct group *group, const struct record *record)
{
	if (record->kind == RECORD_REDO)
		return group->parities;
	/* These are replayed as intents, whose mask is of the blocks that they leave out. */
	if (record->kind != RECORD_REPAIR && has_sums(group) && !group->parities)
		return record->len <= bit(group->row_shift);
	return !(record->mask & ~low_bits(group->width));
}

static bool fits_group(const struct group *group, const struct record *record)
{
	if (!fits(record->offset, record->len, group->data_bytes) || !mask_fits(group, record))
		return false;
	if (has_sums(group) && record->kind != RECORD_REPAIR && !is_whole_sectors(group, record))
		return false;
	return !group->parities ||
	       record->len == clip_to_unit(record->offset, record->len, bit(group->row_shift));
}

bool replay_read(struct recovery *recovery, unsigned position, struct record *record, char *payload)
{
	const struct group *group = recovery->group;
	struct member *member = recovery->set->holder[position];
	uint64_t offset = cell_offset(group, recovery->cell);
	char header[RECORD_HEADER_BYTES];

	/* A record that a killed process had retired must not come back at a power cut. */
	if (member_load(member, offset, header, sizeof(header)) &&
	    member_flush(member, offset, sizeof(header), &recovery->pending)) {
		if (!record_decode(header, record) || !fits_group(group, record))
			return false;
		if (member_load(member, offset + sizeof(header), payload, record->payload_bytes))
			return record_is_whole(&group->key, header, record, payload);
	}
	recovery->unreadable |= bit(position);
	return false;
}

void replay_blocks(struct recovery *recovery, const struct record *record, void (*replay)(void *))
{
	const struct member_set *set = recovery->set;
	struct replaying replaying = { .recovery = recovery, .record = record };
	uint64_t end = record->offset + record->len;

	for (uint64_t at = record->offset; at < end;) {
		replaying.span = (struct span){ at, clip_to_unit(at, end - at, BLOCK_BYTES) };
		replaying.usable = span_usable(recovery->group, set, replaying.span);
		if (media_run(set->all, set->count, replay, &replaying))
			at += replaying.span.len;
	}
}
