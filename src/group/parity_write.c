/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write path of RAID 4, 5 and 6: their `log` and `store` for round.h. Start at parity_write(),
 * at the end of the file.
 *
 * The problem is the write hole. Data and parity are on different members, so a crash can leave one
 * new and the other old. If a member is then lost, that parity rebuilds it as rubbish, even though
 * nobody was writing to it. The data chunks that a write leaves alone are its "bystanders".
 *
 * The cure is a partial parity log, like md's PPL. Take a write to D1 in this row:
 *
 *       D0      D1      D2       P
 *    [      ][ new  ][      ][ new  ]        partial parity = D0 + D2, where + is XOR
 *
 *   1. log     the partial parity, which is that of the bystanders alone, on P's member
 *   2. fence
 *   3. store   the new D1, and the new P = partial parity + new D1
 *   4. fence
 *
 * Wherever a crash cuts the stores short, parity_replay.c can set P = partial parity + whatever D1
 * then holds, and the row is consistent again even if D0 or D2 has been lost. Level 6 does the same
 * for Q. The partial parity comes from read_modify_write() or from reconstruct_write().
 *
 * One such record and its stores are a "step". parity_step.h cuts a longer piece into several.
 */
#include "group/log.h"
#include "group/parity.h"
#include "group/parity_math.h"
#include "group/parity_step.h"
#include "group/refill.h"

/* A mask of the indexes of the data chunks that the step writes. */
static uint64_t written(const struct step *step)
{
	return low_bits(step->count) << step->first;
}

static bool has_bystanders(const struct step *step)
{
	return step->count < step->row.group->data_members;
}

static char *new_parity_at(const struct step *step, unsigned parity, uint64_t offset)
{
	return step->new_parity[parity] + (offset & step->column_mask);
}

/* Where a step reads the old parity from: the scratch, if the step before has left it there. */
static const char *old_parity(const struct step *step, unsigned parity)
{
	return step->carried ? new_parity_at(step, parity, step->span.offset)
			     : chunk_at(&step->row, step->row.group->data_members + parity,
					step->span.offset);
}

/* Read-modify-write: the partial parity is the old parity less the old data. */
static void read_modify_write(const struct step *step, unsigned parity)
{
	const struct row *row = &step->row;
	const struct kernel *kernel = row->group->key.kernel;
	const char *terms[MAX_SLOTS];

	terms[0] = old_parity(step, parity);
	for (unsigned i = 0; i < step->count; i++)
		terms[i + 1] = chunk_at(row, step->first + i, step->span.offset);
	if (!parity)
		kernel->xor_all(step->partial[0], terms, step->count + 1, step->span.len);
	for (unsigned i = 0; parity && i < step->count; i++)
		kernel->multiply_add(step->partial[1], i ? step->partial[1] : terms[0],
				     terms[i + 1], powers_of_two[step->first + i], step->span.len);
	tripwire_check(chunk_holder(row, row->group->data_members + parity));
	for (unsigned i = 0; i < step->count; i++)
		tripwire_check(chunk_holder(row, step->first + i));
}

/*
 * read_modify_write() for the usual step, which is whole lines of one chunk. It logs each line as
 * it goes, and meanwhile fetches what is read next: Q after P, and then the next step's chunks.
 */
static inline void read_modify_log(struct round *round, const struct step *step, unsigned parity)
{
	const struct group *group = step->row.group;
	struct member *member = chunk_holder(&step->row, group->data_members + parity);
	uint64_t payload = cell_offset(group, cell_of(step->piece->row)) + RECORD_HEADER_BYTES;
	const struct step *next = step->piece + 1 < round->end ? step + 1 : step;
	struct addends addends = { old_parity(step, parity),
				   chunk_at(&step->row, step->first, step->span.offset),
				   parity ? powers_of_two[step->first] : 1,
				   { NULL, NULL } };

	addends.ahead[0] = addends.ahead[1] = addends.src;
	if (step->parities >> parity > 1) {
		addends.ahead[0] = old_parity(step, 1);
	} else if (next != step && next->count && next->live & bit(next->first) &&
		   next->parities & 1) {
		addends.ahead[0] = chunk_at(&next->row, next->first, next->span.offset);
		addends.ahead[1] = old_parity(next, 0);
	}
	group->key.kernel->stream_sum(member->base + payload, step->partial[parity], &addends,
				      step->span.len, member->flush);
	pending_add(&round->pending, member, payload, step->span.len);
	tripwire_check(member);
	tripwire_check(chunk_holder(&step->row, step->first));
}

/* Reconstruct-write: the partial parity is summed from the bystanders themselves. */
static void reconstruct_write(const struct step *step, unsigned parity, uint64_t bystanders)
{
	uint8_t wanted[MAX_SLOTS];

	for (unsigned i = 0, data_members = step->row.group->data_members; i < data_members; i++)
		wanted[i] = bystanders & bit(i) ? coefficient(parity, i) : 0;
	/* The sum can be found: a member set that is not blocked has enough members. */
	parity_combine(&step->row, wanted, step->live, step->span, step->partial[parity]);
	check_tripwires(step->row.set, positions_of(&step->row, step->live));
}

/*
 * Read-modify-write needs the old data of every written chunk. Given that, it is chosen where it
 * reads no more chunks, where the old parity is already in DRAM, or where a bystander is missing.
 */
static bool prefers_old_parity(const struct step *step, uint64_t bystanders)
{
	return !(written(step) & ~step->live) && (2 * step->count < step->row.group->data_members ||
						  step->carried || bystanders & ~step->live);
}

/* Stores the payload of a parity record, padded to whole lines. */
static inline void log_partial_parity(struct round *round, const struct step *step, unsigned parity)
{
	const struct group *group = step->row.group;
	uint64_t bystanders = low_bits(group->data_members) & ~written(step);
	size_t len = step->span.len;

	if (unlikely(!prefers_old_parity(step, bystanders))) {
		reconstruct_write(step, parity, bystanders);
	} else if (likely(step->count == 1 && !(len % LINE_BYTES))) {
		read_modify_log(round, step, parity);
		return;
	} else {
		read_modify_write(step, parity);
	}
	if (len % LINE_BYTES)
		memset(step->partial[parity] + len, 0, LINE_BYTES - len % LINE_BYTES);
	log_stream(group, chunk_holder(&step->row, group->data_members + parity),
		   cell_of(step->piece->row), RECORD_HEADER_BYTES, step->partial[parity],
		   round_up(len, LINE_BYTES), &round->pending);
}

/* Logs a write-intent on each written member, and the partial parity on P and on Q. */
static inline __attribute__((always_inline)) void
log_records(struct round *round, const struct step *step, bool computed)
{
	const struct row *row = &step->row;
	const struct group *group = row->group;
	unsigned cell = cell_of(step->piece->row);
	struct record record = { .kind = RECORD_INTENT,
				 .offset = step->span.offset,
				 .len = step->span.len };
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];
	unsigned parity;
	unsigned index;

	/* If the parity members are lost, the intent tells recovery what to make durable. */
	record_encode(&group->key, header, &record, NULL);
	for_each_bit (index, written(step) & step->live)
		log_header(group, chunk_holder(row, index), cell, header, &round->pending);

	record.kind = RECORD_PARITY;
	record.mask = positions_of(row, written(step));
	record.payload_bytes = has_bystanders(step) ? record.len : 0;
	for_each_bit (parity, step->parities) {
		/* The payload goes first, so that it is hashed while it drains. */
		if (record.payload_bytes && computed)
			log_stream(group, chunk_holder(row, group->data_members + parity), cell,
				   RECORD_HEADER_BYTES, step->partial[parity & 1], record.len,
				   &round->pending);
		else if (record.payload_bytes)
			log_partial_parity(round, step, parity & 1);
		record_encode(&group->key, header, &record, step->partial[parity & 1]);
		log_header(group, chunk_holder(row, group->data_members + parity), cell, header,
			   &round->pending);
	}
}

void parity_log_step(struct round *round, const struct step *step)
{
	log_records(round, step, false);
}

void parity_log_computed(struct round *round, const struct step *step)
{
	log_records(round, step, true);
}

static inline enum fence_site log_step(struct round *round, struct piece *piece)
{
	struct step *step = step_of(round, piece);

	if (unlikely(!step->count))
		return NO_FENCE;
	if (unlikely(step->redo)) {
		redo_log(round, step);
		return FENCE_PARITY_REDO;
	}
	parity_log_step(round, step);
	return FENCE_PARITY_RECORD;
}

/*
 * Stores the data, adding it to the partial parity in the same pass, and then the new parity.
 * Interleaving the two members' stores is no faster.
 */
static void store_tile(struct round *round, const struct step *step, struct span tile)
{
	const struct group *group = step->row.group;
	struct fold folds[2];
	unsigned parity;

	for (parity = 0; parity < 2; parity++) {
		bool has_partial = has_bystanders(step) && step->parities & bit(parity);

		folds[parity] =
			(struct fold){ has_partial ? step->partial[parity] + step->stored : NULL,
				       new_parity_at(step, parity, tile.offset) };
	}
	for (unsigned index = step->first; index < step->first + step->count; index++) {
		struct member *member = step_target(round, step, index, tile);
		const char *src = piece_bytes(step->piece, step_source(step, index, tile.offset),
					      tile.len, scratch_tile(GATHER_TILE));

		group->key.kernel->store_fold(member ? data_at(group, member, tile.offset) : NULL,
					      src, tile.len, member && member->flush, &folds[0],
					      step->parities & 2 ? &folds[1] : NULL,
					      powers_of_two[index]);
		if (member)
			pending_add(&round->pending, member, group->data_offset + tile.offset,
				    tile.len);
		folds[0].in = folds[0].out;
		folds[1].in = folds[1].out;
	}
	for_each_bit (parity, step->parities) {
		struct member *member =
			step_target(round, step, group->data_members + parity, tile);

		if (member)
			span_store_mapped(group, member, tile, folds[parity & 1].out,
					  &round->pending);
	}
}

/* After a fault, starts the interrupted tile again. That is safe because `partial` is unchanged. */
void parity_store_step(struct round *round, struct step *step)
{
	while (step->stored < step->span.len) {
		struct span tile = { step->span.offset + step->stored, 0 };

		tile.len = clip_to_unit(tile.offset, step->span.len - step->stored, BLOCK_BYTES);
		if (unlikely(step->redo))
			redo_store_tile(round, step, tile);
		else
			store_tile(round, step, tile);
		step->stored += tile.len;
	}
}

static inline void store_step(struct round *round, struct piece *piece)
{
	parity_store_step(round, step_of(round, piece));
}

static void write_guarded(void *round)
{
	log_and_store(round, (struct protocol){ log_step, NULL, store_step, FENCE_PARITY_DATA });
}

bool parity_update_joiners(struct round *round)
{
	bool whole = true;

	for_each_piece (piece, round) {
		const struct step *step = step_of(round, piece);
		const struct group *group = piece->group;
		uint64_t changed = written(step) | low_bits(group->parities) << group->data_members;

		if (step->count && piece->set->joining)
			whole &= span_refill_joiners(group, piece->set,
						     positions_of(&step->row, changed), step->span,
						     false, &round->pending);
	}
	/* A joiner has the step before the record that would make recovery refill it is reused. */
	return pending_fence(&round->pending, FENCE_JOINER_DATA) && whole;
}

/* parity_prefetch() in the fewest instructions, which io/round.h explains. */
static inline void prefetch_healthy_piece(const struct piece *piece)
{
	const struct group *group = piece->group;
	struct row row = row_at(group, piece->set, piece->row);
	uint64_t from = piece_from(piece);
	uint64_t offset = row_offset(group, piece->row) + (from & low_bits(group->row_shift));
	const char *data = chunk_at(&row, (unsigned)(from >> group->row_shift), offset);
	const char *p = chunk_at(&row, group->data_members, offset);
	const char *last = chunk_at(&row, group->width - 1, offset);

	prefetch_line(data);
	prefetch_line(p);
	if (last != p)
		prefetch_line(last);
	prefetch_start(data, piece->len);
	prefetch_start(p, piece->len);
	if (last != p)
		prefetch_start(last, piece->len);
}

/*
 * Starts fetching the old data and the old parity: the first line of each, which walks the page
 * tables, and then a few more. A whole row reads neither.
 */
void parity_prefetch(const struct piece *pieces, const struct piece *end)
{
	struct burst burst;

	if (likely(end == pieces + 1 && pieces->set->live == low_bits(pieces->group->width) &&
		   pieces->len != pieces->group->row_bytes)) {
		prefetch_healthy_piece(pieces);
		return;
	}
	burst.count = 0;
	for (const struct piece *piece = pieces; piece < end; piece++) {
		const struct group *group = piece->group;
		struct row row = row_at(group, piece->set, piece->row);
		uint64_t from = piece_from(piece);
		uint64_t offset =
			row_offset(group, piece->row) + (from & low_bits(group->row_shift));
		unsigned head = (unsigned)(from >> group->row_shift);

		if (piece->len == group->row_bytes)
			continue;
		if (chunk_holder(&row, head))
			burst_add(&burst, chunk_at(&row, head, offset));
		for (unsigned index = group->data_members; index < group->width; index++)
			if (chunk_holder(&row, index))
				burst_add(&burst, chunk_at(&row, index, offset));
	}
	burst_fire(&burst);
	for (unsigned i = 0; i < burst.count; i++)
		prefetch_start(burst.lines[i],
			       end == pieces + 1 ? pieces->len : BATCH_PREFETCH_BYTES);
}

/* Return: false if every piece is finished. */
static bool next_steps(struct round *round)
{
	bool more = false;

	for_each_piece (piece, round)
		more |= step_of(round, piece)->count && step_next(step_of(round, piece));
	return more;
}

/* Each round takes one step of every piece that has any left. */
bool parity_write(struct round *round)
{
	struct step steps[ROUND_PIECES];
	char *scratch = scratch_tile(SCRATCH_TILES);
	bool joining = false;

	round->state = steps;
	for_each_piece (piece, round) {
		step_first(step_of(round, piece), round, piece, &scratch);
		joining |= piece->set->joining != 0;
	}
	return steps_write(round, joining, write_guarded, next_steps);
}
