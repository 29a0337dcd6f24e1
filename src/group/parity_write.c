/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write path of RAID 4, 5 and 6. Start at parity_write(), at the end of the file, which writes
 * one piece of one row under that row's lock. log_and_store() is the protocol.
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
 * Those four make one "step". A step writes one data chunk, so that a chunk which is lost in the
 * crash comes back with each word old or new. A longer piece is cut up, from the top down:
 *
 *   window   a range of columns that the scratch buffers can hold       write_windows()
 *   step     one data chunk's part of a window: one record, two fences  write_window()
 *   tile     up to 4 KiB of a step, stored while it is in the cache     store_step()
 *
 * There are two special cases. A `fresh` piece need not be old or new after a crash, so one step
 * writes all of its chunks. A whole row that is not fresh is also written all chunks at once, but
 * each member logs its own new bytes, as a redo record, in place of a partial parity.
 */
#include <stdlib.h>

#include "group/log.h"
#include "group/parity.h"
#include "group/parity_math.h"
#include "group/span.h"

/* Holds the partial parity and the new parity, for P and for Q, and so bounds a window. */
#define SCRATCH_BYTES (32 * KIB)

/* In the arrays of two, [0] is for P and [1] for Q. */
struct step {
	/* The same for every step of a piece. */
	struct row row;
	const struct piece *piece;
	uint64_t live;	       /* a mask of the indexes that have a holder */
	unsigned parities;     /* a mask of the live parities: 1 for P, 2 for Q */
	size_t room;	       /* the size of each of the buffers below */
	char *partial[2];      /* the partial parity, from the start of `span` */
	char *new_parity[2];   /* indexed by column modulo `room` */
	uint64_t *redo_number; /* the cell's counter, if the piece logs redo records; else NULL */

	/* What this step writes. */
	unsigned first, count; /* the indexes of the data chunks */
	struct span span;
	bool carried; /* the step before left the span's parity in `new_parity` */

	/* How far the step has got, so that it can go on after a fault. */
	bool logged;   /* the records are durable */
	bool faulted;  /* so leave out the members that are bad in a tile */
	bool durable;  /* no member died in the last fence */
	size_t stored; /* bytes of `span` */
	struct pending pending;
};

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
	return step->new_parity[parity] + (offset & (step->room - 1));
}

/* Read-modify-write: the partial parity is the old parity less the old data. */
static void read_modify_write(const struct step *step, unsigned parity)
{
	const struct row *row = &step->row;
	const struct kernel *kernel = row->group->key.kernel;
	uint64_t offset = step->span.offset;
	const char *terms[MAX_SLOTS];

	terms[0] = step->carried ? new_parity_at(step, parity, offset)
				 : chunk_at(row, row->group->data_members + parity, offset);
	for (unsigned i = 0; i < step->count; i++)
		terms[i + 1] = chunk_at(row, step->first + i, offset);
	if (!parity)
		kernel->xor_all(step->partial[0], terms, step->count + 1, step->span.len);
	for (unsigned i = 0; parity && i < step->count; i++)
		kernel->multiply_add(step->partial[1], i ? step->partial[1] : terms[0],
				     terms[i + 1], powers_of_two[step->first + i], step->span.len);
	tripwire_check(chunk_holder(row, row->group->data_members + parity));
	for (unsigned i = 0; i < step->count; i++)
		tripwire_check(chunk_holder(row, step->first + i));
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
static void compute_partial_parity(const struct step *step, unsigned parity)
{
	unsigned data_members = step->row.group->data_members;
	uint64_t bystanders = low_bits(data_members) & ~written(step);

	if (likely(!(written(step) & ~step->live) &&
		   (2 * step->count < data_members || step->carried || bystanders & ~step->live)))
		read_modify_write(step, parity);
	else
		reconstruct_write(step, parity, bystanders);
}

/* Stores the payload of a parity record, padded to whole lines. */
static void log_partial_parity(struct step *step, unsigned parity)
{
	const struct group *group = step->row.group;
	size_t len = step->span.len;

	compute_partial_parity(step, parity);
	if (len % LINE_BYTES)
		memset(step->partial[parity] + len, 0, LINE_BYTES - len % LINE_BYTES);
	log_stream(group, chunk_holder(&step->row, group->data_members + parity),
		   cell_of(step->piece->row), RECORD_HEADER_BYTES, step->partial[parity],
		   round_up(len, LINE_BYTES), &step->pending);
}

/* Logs a write-intent on each written member, and the partial parity on P and on Q. */
static void log_parity_records(struct step *step)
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
		log_header(group, chunk_holder(row, index), cell, header, &step->pending);

	record.kind = RECORD_PARITY;
	record.mask = positions_of(row, written(step));
	record.payload_bytes = has_bystanders(step) ? record.len : 0;
	for_each_bit (parity, step->parities) {
		/* The payload goes first, so that it is hashed while it drains. */
		if (record.payload_bytes)
			log_partial_parity(step, parity & 1);
		record_encode(&group->key, header, &record, step->partial[parity & 1]);
		log_header(group, chunk_holder(row, group->data_members + parity), cell, header,
			   &step->pending);
	}
}

/* The caller's bytes for a member offset in a data chunk. */
static const char *source(const struct step *step, unsigned index, uint64_t offset)
{
	const struct group *group = step->row.group;
	const struct piece *piece = step->piece;
	uint64_t chunk = piece->row * group->data_members + index;
	uint64_t column = offset - row_offset(group, piece->row);

	return piece->src ? piece->src + ((chunk << group->row_shift) + column - piece->offset)
			  : zeros;
}

static void log_redo_record(struct step *step, unsigned index, const struct record *record,
			    const char *bytes)
{
	const struct group *group = step->row.group;
	struct member *member = chunk_holder(&step->row, index);
	unsigned cell = cell_of(step->piece->row);
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	if (!member)
		return;
	log_stream(group, member, cell, RECORD_HEADER_BYTES, bytes, record->len, &step->pending);
	record_encode(&group->key, header, record, bytes);
	log_header(group, member, cell, header, &step->pending);
}

/*
 * A redo step keeps the new bytes of every chunk in the scratch, so that the log and the row get
 * the same bytes even if the caller's buffer changes.
 */
static char *new_bytes(const struct step *step, unsigned index)
{
	return step->partial[0] + index * step->span.len;
}

/*
 * Logs each member's new bytes on that member. For a whole row, that reads nothing from the members
 * and stores less than a step for each chunk would.
 */
static void log_redo_records(struct step *step)
{
	const struct group *group = step->row.group;
	unsigned data_members = group->data_members;
	struct span span = step->span;
	struct record record = { RECORD_REDO, span.len, span.offset, span.len,
				 ++*step->redo_number };
	const char *data[MAX_SLOTS];

	for (unsigned index = 0; index < data_members; index++) {
		data[index] = new_bytes(step, index);
		group->key.kernel->load(new_bytes(step, index), source(step, index, span.offset),
					span.len);
		log_redo_record(step, index, &record, data[index]);
	}
	group->key.kernel->xor_all(new_bytes(step, data_members), data, data_members, span.len);
	log_redo_record(step, data_members, &record, new_bytes(step, data_members));
	if (step->parities & 2) {
		char *q = new_bytes(step, data_members + 1);

		for (unsigned index = 1; index < data_members; index++)
			group->key.kernel->multiply_add(q, index > 1 ? q : new_bytes(step, 0),
							new_bytes(step, index),
							powers_of_two[index], span.len);
		log_redo_record(step, data_members + 1, &record, q);
	}
}

/* The member to store a tile of a chunk on, or NULL if it is missing or bad there. */
static inline struct member *target(const struct step *step, unsigned index, struct span tile)
{
	struct member *member = chunk_holder(&step->row, index);

	if (unlikely(step->faulted) && member && !is_usable(step->row.group, member, tile))
		return NULL;
	return member;
}

static void store_redo_tile(struct step *step, struct span tile)
{
	unsigned index;

	for_each_bit (index, step->live) {
		struct member *member = target(step, index, tile);

		if (member)
			span_store_mapped(step->row.group, member, tile,
					  new_bytes(step, index) + step->stored, &step->pending);
	}
}

/* Stores the data, adding it to the partial parity in the same pass, and then the new parity. */
static void store_tile(struct step *step, struct span tile)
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
		struct member *member = target(step, index, tile);

		group->key.kernel->store_fold(
			member ? data_at(group, member, tile.offset) : NULL,
			source(step, index, tile.offset), tile.len, member && member->flush,
			&folds[0], step->parities & 2 ? &folds[1] : NULL, powers_of_two[index]);
		if (member)
			pending_add(&step->pending, member, group->data_offset + tile.offset,
				    tile.len);
		folds[0].in = folds[0].out;
		folds[1].in = folds[1].out;
	}
	for_each_bit (parity, step->parities) {
		struct member *member = target(step, group->data_members + parity, tile);

		if (member)
			span_store_mapped(group, member, tile, folds[parity & 1].out,
					  &step->pending);
	}
}

/* After a fault, starts the interrupted tile again. That is safe because `partial` is unchanged. */
static void store_step(struct step *step)
{
	while (step->stored < step->span.len) {
		struct span tile = { step->span.offset + step->stored, 0 };

		tile.len = clip_to_unit(tile.offset, step->span.len - step->stored, BLOCK_BYTES);
		if (step->redo_number)
			store_redo_tile(step, tile);
		else
			store_tile(step, tile);
		step->stored += tile.len;
	}
}

/* The protocol: log, fence, store, fence. Needs a guard, and goes on where a fault stopped it. */
static void log_and_store(void *arg)
{
	struct step *step = arg;

	if (likely(!step->logged)) {
		if (step->redo_number) {
			log_redo_records(step);
			/* Every member has its record before any of them changes. */
			step->logged = pending_fence(&step->pending, FENCE_PARITY_REDO);
		} else {
			log_parity_records(step);
			/* The record is durable before data and parity can disagree. */
			step->logged = pending_fence(&step->pending, FENCE_PARITY_RECORD);
		}
		if (unlikely(!step->logged))
			return;
	}
	store_step(step);
	/* Data and parity are durable before the call returns, and before the cell is reused. */
	step->durable = pending_fence(&step->pending, FENCE_PARITY_DATA);
}

/* Gives the members that are being rebuilt the chunks that the step has changed. */
static bool update_joiners(struct step *step)
{
	const struct row *row = &step->row;
	uint64_t changed = written(step) | low_bits(row->group->parities)
						   << row->group->data_members;
	bool whole = span_refill_joiners(row->group, row->set, positions_of(row, changed),
					 step->span, &step->pending);

	/* A joiner has the step before the record that would make recovery refill it is reused. */
	return pending_fence(&step->pending, FENCE_JOINER_DATA) && whole;
}

/*
 * A fault before the records are durable gives the step up, with the row untouched. After that the
 * step must be finished on every member that can take it, as starting it afresh would compute the
 * partial parity from a torn row. Return: false after any fault.
 */
static bool run_step(struct step *step)
{
	const struct member_set *set = step->row.set;
	bool whole;

	step->logged = false;
	step->faulted = false;
	step->stored = 0;
	while (unlikely(!media_run(set->all, set->count, log_and_store, step)) && step->logged)
		step->faulted = true;
	if (unlikely(!step->logged))
		return false;
	whole = step->durable;
	if (unlikely(set->joining))
		whole &= update_joiners(step);
	return whole && !step->faulted;
}

/* A piece runs from column `start` of data chunk `first` up to column `end` of chunk `last`. */
struct bounds {
	unsigned first, last;
	uint64_t start, end;
};

/*
 * Runs the steps for one range of columns, each of which hands its new parity to the next. No step
 * ends inside a word, unless the piece does.
 */
static bool write_window(struct step *step, const struct bounds *bounds, struct span window)
{
	uint64_t row_start = row_offset(step->row.group, step->piece->row);
	uint64_t window_end = window.offset + window.len;
	struct range carried = { 0, 0 };

	for (step->first = bounds->first; step->first <= bounds->last; step->first += step->count) {
		uint64_t start =
			max64(window.offset, step->first == bounds->first ? bounds->start : 0);
		uint64_t end =
			min64(window_end, step->first == bounds->last ? bounds->end : window_end);

		step->count = 1;
		if (start >= end)
			continue;
		/* A fresh or redo step takes every chunk in which the piece fills the window. */
		if ((step->piece->fresh || step->redo_number) && end - start == window.len)
			step->count = bounds->last - step->first + (bounds->end >= window_end);
		step->span = (struct span){ row_start + start, end - start };
		step->carried = carried.start <= start && end <= carried.end;
		if (!run_step(step))
			return false;
		carried = (struct range){ start, end };
	}
	return true;
}

static uint64_t widest_window(const struct step *step)
{
	const struct group *group = step->row.group;
	uint64_t width = MAX_PAYLOAD_BYTES;

	if (step->piece->len != row_bytes(group))
		return step->room;
	/* A fresh row needs scratch for only a tile; a redo step, for every member's bytes. */
	while (step->redo_number && width * group->width > step->room << group->parities)
		width /= 2;
	return width;
}

/* Goes through the columns that the piece touches, a window at a time. */
static bool write_windows(struct step *step)
{
	const struct group *group = step->row.group;
	const struct piece *piece = step->piece;
	uint64_t chunk = bit(group->row_shift);
	uint64_t from = piece->offset - piece->row * row_bytes(group);
	uint64_t to = from + piece->len - 1;
	struct bounds bounds = { (unsigned)(from >> group->row_shift),
				 (unsigned)(to >> group->row_shift), from & (chunk - 1),
				 (to & (chunk - 1)) + 1 };
	uint64_t width = min64(chunk, widest_window(step));
	uint64_t first_window = round_down(bounds.start, width);
	bool one_chunk = bounds.first == bounds.last;

	for (uint64_t at = one_chunk ? first_window : 0; at < (one_chunk ? bounds.end : chunk);
	     at += width) {
		/* A piece in two chunks may leave columns in the middle that neither has. */
		if (bounds.last == bounds.first + 1 && at >= bounds.end)
			at = max64(at, first_window);
		if (!write_window(step, &bounds, (struct span){ at, width }))
			return false;
	}
	return true;
}

/* Starts fetching the old data and the old parity. A whole row reads neither. */
void parity_prefetch(const struct group *group, const struct member_set *set,
		     const struct piece *piece)
{
	struct row row = row_at(group, set, piece->row);
	struct spot spot = group_spot(group, set, 0, piece->offset);

	if (piece->len == row_bytes(group))
		return;
	if (set->holder[spot.position])
		prefetch_start(data_at(group, set->holder[spot.position], spot.span.offset),
			       piece->len);
	for (unsigned index = group->data_members; index < group->width; index++)
		if (chunk_holder(&row, index))
			prefetch_start(chunk_at(&row, index, spot.span.offset), piece->len);
}

bool parity_write(struct group *group, const struct member_set *set, const struct piece *piece)
{
	_Alignas(LINE_BYTES) char on_stack[SCRATCH_BYTES];
	char *scratch = on_stack;
	char *on_heap = NULL;
	struct step step;
	bool whole;

	step.room = SCRATCH_BYTES >> group->parities;
	/* Where a fence is an msync, fewer and longer steps are worth an allocation. */
	if (unlikely(set->sync) && piece->len > step.room) {
		on_heap = aligned_alloc(LINE_BYTES, 4 * MAX_PAYLOAD_BYTES);
		if (on_heap) {
			scratch = on_heap;
			step.room = MAX_PAYLOAD_BYTES;
		}
	}
	step.row = row_at(group, set, piece->row);
	step.piece = piece;
	step.redo_number = !piece->fresh && piece->len == row_bytes(group)
				   ? &group->locks[cell_of(piece->row)].redo_number
				   : NULL;
	step.live = indexes_of(&step.row, set->live);
	step.parities = (unsigned)(step.live >> group->data_members);
	step.partial[0] = scratch;
	step.new_parity[0] = scratch + step.room;
	step.partial[1] = group->parities == 2 ? scratch + 2 * step.room : step.partial[0];
	step.new_parity[1] = step.partial[1] + step.room;
	pending_init(&step.pending);

	whole = write_windows(&step);
	if (on_heap)
		free(on_heap);
	return whole;
}
