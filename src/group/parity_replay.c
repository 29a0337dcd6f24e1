/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovery of a parity row. Parity plus payload is the parity of the written members alone. */
#include "group/log.h"
#include "group/parity.h"

static struct row row_of_record(const struct recovery *recovery, const struct record *record)
{
	return row_at(recovery->group, recovery->set, record->offset >> recovery->group->row_shift);
}

static uint64_t live_parities(const struct row *row)
{
	return indexes_of(row, row->set->live) >> row->group->data_members;
}

static void add_payload(struct sum *sum, uint8_t factor, const struct replaying *replaying,
			const struct row *row, unsigned parity)
{
	/* The first live parity's payload was read first. */
	const char *payload =
		replaying->recovery->payload[parity != lowest_bit(live_parities(row))];

	if (replaying->record->payload_bytes)
		sum_add(sum, factor,
			payload + (replaying->span.offset - replaying->record->offset));
}

/* `unknown` is a written chunk that is gone, as a mask; it is taken to be what P makes it. */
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
	unsigned to_spend = count_bits(unknown);
	unsigned index;

	for_each_bit (index, written & usable)
		replay_keep(replaying, position_of(&row, index));
	/* Each written chunk that is gone takes one parity, as it is, to stand for it. */
	for_each_bit (index, usable & ~low_bits(data_members)) {
		if (to_spend) {
			to_spend--;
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
 * durable. So if they do not all hold it, the row is whole.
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
	return log_read(recovery, position_of(&row, data_members + 1), &second,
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
 * If any live member lacks the record, the row is whole: either the step had not begun, or a later
 * write has reused that cell. Such a write logs on more members than can be lost.
 */
static void redo(struct recovery *recovery, const struct record *record)
{
	const struct member_set *set = recovery->set;
	uint64_t payload = cell_offset(recovery->group, recovery->cell) + RECORD_HEADER_BYTES;
	struct record theirs;
	unsigned position;

	for_each_bit (position, set->live) {
		if (!log_read(recovery, position, &theirs, recovery->payload[1]) ||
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
		if (log_read(recovery, position, &theirs, recovery->payload[1]))
			log_replay_blocks(recovery, record, redo_block);
	}
}

void parity_replay(struct recovery *recovery, unsigned position, const struct record *record)
{
	if (record->kind == RECORD_INTENT)
		member_flush(recovery->set->holder[position],
			     recovery->group->data_offset + record->offset, record->len,
			     &recovery->pending);
	else if (record->kind == RECORD_REDO && position == lowest_bit(recovery->set->live))
		redo(recovery, record);
	else if (record->kind == RECORD_PARITY && step_may_be_torn(recovery, position, record))
		log_replay_blocks(recovery, record, replay_block);
}
