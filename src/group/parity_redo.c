/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Redo steps, which write a whole parity row: each member logs its own new bytes, in place of a
 * partial parity. That reads nothing from the members, and stores less than a step for each chunk
 * would.
 */
#include "group/log.h"
#include "group/parity_math.h"
#include "group/parity_step.h"

/*
 * The new bytes of every chunk are kept in the scratch, so that the log and the row get the same
 * bytes even if the caller's buffer changes.
 */
static char *new_bytes(const struct step *step, unsigned index)
{
	return step->partial[0] + index * step->span.len;
}

static void log_chunk(struct round *round, struct step *step, unsigned index,
		      const struct record *record)
{
	const struct group *group = step->row.group;
	struct member *member = chunk_holder(&step->row, index);
	unsigned cell = cell_of(step->piece->row);
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	if (!member || !step->redo)
		return;
	log_stream(group, member, cell, RECORD_HEADER_BYTES, new_bytes(step, index), record->len,
		   &round->pending);
	record_encode(&group->key, header, record, new_bytes(step, index));
	log_header(group, member, cell, header, &round->pending);
	step->logged |= bit(index);
}

void redo_log(struct round *round, struct step *step)
{
	const struct group *group = step->row.group;
	unsigned data_members = group->data_members;
	struct span span = step->span;
	struct record record = redo_record(step);
	const char *data[MAX_SLOTS];

	for (unsigned index = 0; index < data_members; index++) {
		data[index] = new_bytes(step, index);
		piece_copy(step->piece, step_source(step, index, span.offset), span.len,
			   new_bytes(step, index));
		log_chunk(round, step, index, &record);
	}
	group->key.kernel->xor_all(new_bytes(step, data_members), data, data_members, span.len);
	log_chunk(round, step, data_members, &record);
	if (step->parities & 2) {
		char *q = new_bytes(step, data_members + 1);

		for (unsigned index = 1; index < data_members; index++)
			group->key.kernel->multiply_add(q, index > 1 ? q : new_bytes(step, 0),
							new_bytes(step, index),
							powers_of_two[index], span.len);
		log_chunk(round, step, data_members + 1, &record);
	}
}

void redo_store_tile(struct round *round, const struct step *step, struct span tile)
{
	unsigned index;

	for_each_bit (index, step->live) {
		struct member *member = step_target(round, step, index, tile);

		if (member)
			span_store_mapped(step->row.group, member, tile,
					  new_bytes(step, index) + step->stored, &round->pending);
	}
}

/*
 * A partial parity is true of a row that has not changed, but a redo record is not: a later crash
 * would replay it over bytes that have since been read as old. Only each record's checksum is
 * zeroed, as one word cannot tear. A member that cannot take that store is failed.
 */
void redo_withdraw(struct round *round)
{
	const struct step *step = round->state;
	uint64_t any = 0;
	unsigned index;

	for_each_piece (piece, round) {
		uint64_t logged = step->count ? step->logged : 0;

		for_each_bit (index, logged)
			(void)member_store(chunk_holder(&step->row, index),
					   cell_offset(piece->group, cell_of(piece->row)), NULL,
					   sizeof(uint64_t), &round->pending);
		any |= logged;
		step++;
	}
	/* The records are gone before the write can return an error, and the row be read. */
	if (any)
		pending_fence(&round->pending, FENCE_PARITY_WITHDRAW);
}
