/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Replaying the records of parity_write.c after a crash.
 *
 * A parity record's payload is the partial parity, which is that of the bystanders. Adding the
 * written chunks, however the crash tore them, gives a parity that keeps the bystanders as they
 * were. Redo records hold each member's new bytes, which are stored again.
 */
#include "group/checked_replay.h"
#include "group/parity.h"
#include "group/parity_math.h"
#include "group/sector_store.h"

static struct row row_of_record(const struct recovery *recovery, const struct record *record)
{
	return row_at(recovery->group, recovery->set, record->offset >> recovery->group->row_shift);
}

/* A mask: 1 for P, 2 for Q. */
static uint64_t live_parities(const struct row *row)
{
	return indexes_of(row, row->set->live) >> row->group->data_members;
}

static void add_payload(struct sum *sum, uint8_t factor, const struct replaying *replaying,
			const struct row *row, unsigned parity)
{
	/* payload[0] is that of the first live parity, and payload[1] that of the second. */
	const char *payload =
		replaying->recovery->payload[parity != lowest_bit(live_parities(row))];

	if (replaying->record->payload_bytes)
		sum_add(sum, factor,
			payload + (replaying->span.offset - replaying->record->offset));
}

/*
 * Stores a parity anew, from its payload and the written chunks. `known` is a mask of those that
 * can be read. `unknown` is 0 or the bit of one that cannot, which is taken to be what P implies.
 */
static void recompute(const struct replaying *replaying, const struct row *row, unsigned parity,
		      uint64_t known, uint64_t unknown)
{
	unsigned data_members = row->group->data_members;
	uint8_t through_p = unknown ? coefficient(parity, lowest_bit(unknown)) : 0;
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	struct sum sum = { .count = 0 };
	unsigned index;

	add_payload(&sum, 1, replaying, row, parity);
	if (unknown) {
		add_payload(&sum, through_p, replaying, row, 0);
		sum_add(&sum, through_p, chunk_at(row, data_members, replaying->span.offset));
	}
	for_each_bit (index, known)
		sum_add(&sum, coefficient(parity, index) ^ through_p,
			chunk_at(row, index, replaying->span.offset));
	sum_evaluate(row->group->key.kernel, &sum, replaying->span.len, block);
	replay_store(replaying, position_of(row, data_members + parity), block);
}

static void replay_block(void *arg)
{
	const struct replaying *replaying = arg;
	struct row row = row_of_record(replaying->recovery, replaying->record);
	unsigned data_members = row.group->data_members;
	uint64_t written = indexes_of(&row, replaying->record->mask);
	uint64_t usable = indexes_of(&row, replaying->usable);
	uint64_t unknown = written & ~usable;
	unsigned to_keep = count_bits(unknown);
	unsigned index;

	for_each_bit (index, written & usable)
		replay_keep(replaying, position_of(&row, index));
	/* For each written chunk that is gone, one parity is kept, and defines that chunk. */
	for_each_bit (index, usable & ~low_bits(data_members)) {
		if (to_keep) {
			to_keep--;
			replay_keep(replaying, position_of(&row, index));
		} else {
			recompute(replaying, &row, index - data_members, written & usable, unknown);
		}
	}
}

static bool same_step(const struct record *a, const struct record *b)
{
	return a->kind == b->kind && a->offset == b->offset && a->len == b->len &&
	       a->mask == b->mask && a->payload_bytes == b->payload_bytes;
}

/*
 * No data changes until every live parity has the record, and no cell is reused until the step is
 * durable. So the row is consistent unless they all hold the record. That is looked at once, when
 * `position` is the first live parity.
 */
static bool step_may_be_torn(struct recovery *recovery, unsigned position,
			     const struct record *record)
{
	struct row row = row_of_record(recovery, record);
	unsigned data_members = row.group->data_members;
	uint64_t parities = live_parities(&row);
	uint64_t written = indexes_of(&row, record->mask);
	struct record second;

	if (!parities || index_of(&row, position) != data_members + lowest_bit(parities))
		return false;
	if (!written || written >> data_members ||
	    !record->payload_bytes != (written == low_bits(data_members)))
		return false;
	if (count_bits(parities) == 1)
		return true;
	return replay_read(recovery, position_of(&row, data_members + 1), &second,
			   recovery->payload[1]) &&
	       same_step(&second, record);
}

static void redo_block(void *arg)
{
	const struct replaying *replaying = arg;
	const struct recovery *recovery = replaying->recovery;

	if (replaying->usable & bit(recovery->position))
		replay_store(replaying, recovery->position,
			     recovery->payload[1] +
				     (replaying->span.offset - replaying->record->offset));
}

/*
 * Replays a redo record if every live member holds the same one. Otherwise the row is consistent:
 * either the step had not begun to store, or a later write has reused the cell. No loss can hide a
 * later write, as it logs on more members than can be lost.
 */
static void redo(struct recovery *recovery, const struct record *record)
{
	const struct member_set *set = recovery->set;
	uint64_t payload = cell_offset(recovery->group, recovery->cell) + RECORD_HEADER_BYTES;
	struct record theirs;
	unsigned position;

	for_each_bit (position, set->live) {
		if (!replay_read(recovery, position, &theirs, recovery->payload[1]) ||
		    !same_step(&theirs, record))
			return;
		member_flush(set->holder[position], payload, record->len, &recovery->pending);
	}
	recovery->redone = true;
	/* A killed process's records are durable before the row relies on them. */
	if (!pending_fence(&recovery->pending, FENCE_RECOVERY_REDO))
		return; /* a member died, so there will be another pass */
	for_each_bit (position, set->live) {
		recovery->position = position;
		if (!replay_read(recovery, position, &theirs, recovery->payload[1]))
			continue;
		replay_blocks(recovery, record, redo_block);
		if (has_sums(recovery->group))
			sums_put_or_kill(recovery->group, set->holder[position],
					 (struct span){ record->offset, record->len },
					 recovery->payload[1], &recovery->pending);
	}
}

static void keep_written(struct recovery *recovery, unsigned position, const struct record *record)
{
	struct row row = row_of_record(recovery, record);

	if (has_sums(recovery->group) && !live_parities(&row))
		checked_replay_alone(recovery, position, record);
	else
		member_flush(recovery->set->holder[position],
			     recovery->group->data_offset + record->offset, record->len,
			     &recovery->pending);
}

void parity_replay(struct recovery *recovery, unsigned position, const struct record *record)
{
	if (record->kind == RECORD_INTENT) {
		keep_written(recovery, position, record);
	} else if (record->kind == RECORD_REDO && position == lowest_bit(recovery->set->live)) {
		redo(recovery, record);
	} else if (record->kind == RECORD_PARITY && step_may_be_torn(recovery, position, record)) {
		if (has_sums(recovery->group))
			checked_replay_step(recovery, record);
		else
			replay_blocks(recovery, record, replay_block);
	}
}
