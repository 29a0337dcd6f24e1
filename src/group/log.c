/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/log.h"

#include "group/dirty.h"
#include "group/span.h"

void log_retire_lanes(const struct group *group, struct member *member, struct pending *pending)
{
	for (unsigned lane = 0; lane < LANES; lane++)
		member_store(member, group->lanes_offset + lane * LANE_BYTES, NULL, LINE_BYTES,
			     pending);
}

void log_retire_all(const struct group *group, struct member *member, struct pending *pending)
{
	for (unsigned cell = 0; cell < LOG_CELLS; cell++)
		member_store(member, cell_offset(group, cell), NULL, RECORD_HEADER_BYTES, pending);
	log_retire_lanes(group, member, pending);
}

static bool fits_group(const struct group *group, const struct record *record)
{
	if (!fits(record->offset, record->len, group->data_bytes) ||
	    (record->kind == RECORD_REDO ? !group->parities
					 : record->mask & ~low_bits(group->width)))
		return false;
	return !group->parities ||
	       record->len == clip_to_unit(record->offset, record->len, bit(group->row_shift));
}

bool log_read(struct recovery *recovery, unsigned position, struct record *record, char *payload)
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

void log_replay_blocks(struct recovery *recovery, const struct record *record,
		       void (*replay)(void *))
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

void replay_keep(const struct replaying *replaying, unsigned position)
{
	struct recovery *recovery = replaying->recovery;
	struct member *member = recovery->set->holder[position];
	uint64_t offset = recovery->group->data_offset + replaying->span.offset;

	if (!member->base) {
		member_flush(member, offset, replaying->span.len, &recovery->pending);
		return;
	}
	if (member->flush)
		persist_flush(member->base + offset, replaying->span.len);
	pending_include(&recovery->pending, member, offset, replaying->span.len);
}

void replay_store(const struct replaying *replaying, unsigned position, const char *src)
{
	struct recovery *recovery = replaying->recovery;
	struct member *member = recovery->set->holder[position];

	if (!member->base)
		span_put(recovery->group, member, replaying->span, src, &recovery->pending);
	else
		span_store(recovery->group, member, replaying->span, src, &recovery->pending);
}

/* A repair had cleared these blocks, or was about to, so they must not be believed. */
static void resume_repair(struct recovery *recovery, const struct record *record)
{
	const struct member_set *set = recovery->set;
	uint64_t offset = recovery->group->data_offset + record->offset;
	unsigned position;

	recovery->repairs[recovery->cell] = (struct span){ record->offset, 1 };
	for_each_bit (position, record->mask & set->live)
		damage_add(&set->holder[position]->damage, offset, record->len);
	for_each_bit (position, set->joining)
		damage_add(&set->joiner[position]->damage, offset, record->len);
}

static bool same_range(const struct record *a, const struct record *b)
{
	return a->kind == b->kind && a->offset == b->offset && a->len == b->len;
}

/*
 * A redo record that is passed over now must not be replayed later, when the member that lacks it
 * is lost or the tearing of another write completes it. Only the check is zeroed, as that cannot
 * tear.
 */
static void retire_passed_over(struct recovery *recovery, uint64_t positions)
{
	uint64_t offset = cell_offset(recovery->group, recovery->cell);
	unsigned position;

	for_each_bit (position, positions) {
		struct member *member = recovery->set->holder[position];
		uint64_t check;

		if (member_load(member, offset, &check, sizeof(check)) && check)
			member_store(member, offset, NULL, sizeof(check), &recovery->pending);
	}
}

static void recover_cell(struct recovery *recovery)
{
	struct group *group = recovery->group;
	const struct member_set *set = recovery->set;
	struct record records[MAX_SLOTS];
	unsigned count = 0;
	uint64_t unreadable_before = recovery->unreadable;
	uint64_t standing = 0;
	unsigned position;

	recovery->redone = false;
	recovery->unreadable = 0;
	for_each_bit (position, set->live) {
		struct record *record = &records[count];

		if (!log_read(recovery, position, record, recovery->payload[0]))
			continue;
		standing |= record->kind == RECORD_REDO ? 0 : bit(position);
		if (!group->parities && count && same_range(record, record - 1))
			continue;
		count++;
		if (record->kind == RECORD_REPAIR)
			resume_repair(recovery, record);
		else if (group->ops->replay)
			group->ops->replay(recovery, position, record);
	}
	/* Without an unreadable member, the next pass may find that the others all agree. */
	if (group->parities && !recovery->redone && !recovery->unreadable)
		retire_passed_over(recovery, set->live & ~standing);
	recovery->unreadable |= unreadable_before;
	/* Members that are away or still joining may have missed these writes, or part of them. */
	for (unsigned i = 0; i < count; i++) {
		struct span span = { records[i].offset, records[i].len };

		if (set->tracking)
			dirty_mark(group, set, span);
		span_refill_joiners(group, set, set->joining, span, &recovery->pending);
	}
	recovery->records += count;
}

/*
 * A file may have been a remote member, whose log does not say where its server left bytes in the
 * page cache. Syncing it all costs only as much as there are of those.
 */
static void keep_page_caches(struct recovery *recovery)
{
	const struct group *group = recovery->group;
	unsigned position;

	for_each_bit (position, group->layout == LAYOUT_MIRROR ? recovery->set->live : 0)
		pending_include(&recovery->pending, recovery->set->holder[position],
				group->data_offset, group->data_bytes);
}

void log_recover(struct recovery *recovery)
{
	recovery->set = group_members(recovery->group);
	recovery->unreadable = 0;
	recovery->records = 0;
	memset(recovery->repairs, 0, sizeof(recovery->repairs));
	pending_init(&recovery->pending);
	for (recovery->cell = 0; recovery->cell < LOG_CELLS; recovery->cell++)
		recover_cell(recovery);
	keep_page_caches(recovery);
	/* The rows are durable and agree before they are read, and before their cells are reused.
	 */
	pending_fence(&recovery->pending, FENCE_RECOVERY_REPLAYED);
}
