/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovery of one group after a crash: every record in its write log is replayed. */
#include "group/dirty.h"
#include "group/log.h"
#include "group/refill.h"
#include "group/replay.h"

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
	return a->kind == b->kind && a->offset == b->offset && a->len == b->len &&
	       (a->kind != RECORD_INTENT || a->mask == b->mask);
}

/*
 * A redo record that is passed over now must never be replayed. It could otherwise come to count
 * when the member that lacks it is lost, or when another write tears and so completes it. Only the
 * record's checksum is zeroed, as one word cannot tear.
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

/*
 * A joiner's log is not replayed, but will be once it holds its slot. If a crash retired a repair's
 * record on the holders only, the joiner's would then make a later recovery distrust a good block.
 */
static void retire_repairs_on_joiners(struct recovery *recovery)
{
	uint64_t offset = cell_offset(recovery->group, recovery->cell);
	unsigned position;

	for_each_bit (position, recovery->set->joining) {
		struct member *joiner = recovery->set->joiner[position];
		char header[RECORD_HEADER_BYTES];
		struct record record;

		if (member_load(joiner, offset, header, sizeof(header)) &&
		    record_decode(header, &record) && record.kind == RECORD_REPAIR)
			member_store(joiner, offset, NULL, sizeof(uint64_t), &recovery->pending);
	}
}

static void recover_cell(struct recovery *recovery)
{
	struct group *group = recovery->group;
	const struct member_set *set = recovery->set;
	struct record records[MAX_SLOTS];
	unsigned count = 0;
	uint64_t unreadable_before = recovery->unreadable;
	uint64_t standing = 0; /* the positions with a whole record that is not a redo */
	uint64_t moot = 0;     /* those with the record of a repair whose members are all away */
	unsigned position;

	recovery->redone = false;
	recovery->unreadable = 0;
	for_each_bit (position, set->live) {
		struct record *record = &records[count];

		if (!replay_read(recovery, position, record, recovery->payload[0]))
			continue;
		standing |= record->kind == RECORD_REDO ? 0 : bit(position);
		if (record->kind == RECORD_REPAIR && !(record->mask & set->live) && !set->joining)
			moot |= bit(position);
		/* A mirror's copies mostly hold the same record, and one replay serves them all. */
		if (!group->parities && count && same_range(record, record - 1))
			continue;
		count++;
		if (record->kind == RECORD_REPAIR)
			resume_repair(recovery, record);
		else if (group->ops->replay)
			group->ops->replay(recovery, position, record);
	}
	/* If a log was unreadable, the next pass goes without that member and may yet redo. */
	if (group->parities && !recovery->redone && !recovery->unreadable)
		retire_passed_over(recovery, set->live & ~standing);
	recovery->unreadable |= unreadable_before;
	/* Members that are away or still joining may have missed these writes, or part of them. */
	for (unsigned i = 0; i < count; i++) {
		struct span span = { records[i].offset, records[i].len };

		if (set->tracking)
			dirty_mark(group, set, span);
		span_refill_joiners(group, set, set->joining, span, false, &recovery->pending);
	}
	/*
	 * A moot repair is not made again, which is what would retire its record. The dirty map now
	 * has its block, and the record would make a later recovery distrust the rebuilt member
	 * there.
	 */
	retire_passed_over(recovery, moot);
	retire_repairs_on_joiners(recovery);
	recovery->records += count;
}

/*
 * A mirror's file may last have been written as a remote member, whose log does not say where its
 * server left bytes in the page cache. So the whole file is synced, which costs only as much as
 * there are dirty pages.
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
	/* The rows are durable and agree before they are read or their cells are reused. */
	pending_fence(&recovery->pending, FENCE_RECOVERY_REPLAYED);
}
