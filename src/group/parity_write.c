/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A parity write is a run of steps. Each logs the parity of the bystanders, fences, streams the
 * data and the parity, and fences. A step writes one member, or with `fresh` several. A whole row
 * has no bystanders: unless it is fresh, its steps log the new bytes of every member instead.
 */
#include <stdlib.h>

#include "group/log.h"
#include "group/parity.h"
#include "group/span.h"

/* Holds the bystanders' parity and the new parity, for P and for Q; so it bounds a step. */
#define SCRATCH_BYTES (32 * KIB)

struct step {
	struct row row;
	const struct piece *piece;
	uint64_t live;	   /* indexes */
	unsigned parities; /* mask of those that are live: 1 for P, 2 for Q */
	size_t room;	   /* of each buffer */
	char *base[2];	   /* the bystanders' parity, from the start of the span */
	char *carry[2];	   /* the new parity, by column modulo `room` */

	unsigned first, count; /* the data chunks written */
	struct span span;
	bool carried; /* `carry` holds the row's parity for the span, from the step before */
	uint64_t *redo_number; /* if the new bytes are logged; else NULL */
	bool logged;
	bool careful; /* leave out the members that are bad in a tile */
	size_t done;
	struct pending pending;
};

static uint64_t written(const struct step *step)
{
	return low_bits(step->count) << step->first;
}

static bool has_bystanders(const struct step *step)
{
	return step->count < step->row.group->data_members;
}

static char *carry_at(const struct step *step, unsigned parity, uint64_t offset)
{
	return step->carry[parity] + (offset & (step->room - 1));
}

/* The old parity less the old data, which reads fewer members than the bystanders are. */
static void subtract_old_data(const struct step *step, unsigned parity)
{
	const struct row *row = &step->row;
	const struct kernel *kernel = row->group->key.kernel;
	uint64_t offset = step->span.offset;
	const char *terms[MAX_SLOTS];

	terms[0] = step->carried ? carry_at(step, parity, offset)
				 : chunk_at(row, row->group->data_members + parity, offset);
	for (unsigned i = 0; i < step->count; i++)
		terms[i + 1] = chunk_at(row, step->first + i, offset);
	if (!parity)
		kernel->xor_all(step->base[0], terms, step->count + 1, step->span.len);
	for (unsigned i = 0; parity && i < step->count; i++)
		kernel->multiply_add(step->base[1], i ? step->base[1] : terms[0], terms[i + 1],
				     powers_of_two[step->first + i], step->span.len);
	tripwire_check(chunk_holder(row, row->group->data_members + parity));
	for (unsigned i = 0; i < step->count; i++)
		tripwire_check(chunk_holder(row, step->first + i));
}

static void find_base(const struct step *step, unsigned parity)
{
	unsigned data_members = step->row.group->data_members;
	uint64_t bystanders = low_bits(data_members) & ~written(step);
	uint8_t wanted[MAX_SLOTS];

	if (likely(!(written(step) & ~step->live) &&
		   (2 * step->count < data_members || step->carried || bystanders & ~step->live))) {
		subtract_old_data(step, parity);
		return;
	}
	for (unsigned i = 0; i < data_members; i++)
		wanted[i] = bystanders & bit(i) ? coefficient(parity, i) : 0;
	/* A member set that is not blocked has enough members. */
	parity_combine(&step->row, wanted, step->live, step->span, step->base[parity]);
	check_tripwires(step->row.set, positions_of(&step->row, step->live));
}

static void log_payload(struct step *step, unsigned parity)
{
	const struct group *group = step->row.group;
	size_t len = step->span.len;

	find_base(step, parity);
	if (len % LINE_BYTES)
		memset(step->base[parity] + len, 0, LINE_BYTES - len % LINE_BYTES);
	log_stream(group, chunk_holder(&step->row, group->data_members + parity),
		   cell_of(step->piece->row), RECORD_HEADER_BYTES, step->base[parity],
		   round_up(len, LINE_BYTES), &step->pending);
}

static bool log_step(struct step *step)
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

	/* If the parity members are lost, this is how recovery finds what to make durable. */
	record_encode(&group->key, header, &record, NULL);
	for_each_bit (index, written(step) & step->live)
		log_header(group, chunk_holder(row, index), cell, header, &step->pending);

	record.kind = RECORD_PARITY;
	record.mask = positions_of(row, written(step));
	record.payload_bytes = has_bystanders(step) ? record.len : 0;
	for_each_bit (parity, step->parities) {
		/* The payload goes first, so that it is hashed while it drains. */
		if (record.payload_bytes)
			log_payload(step, parity & 1);
		record_encode(&group->key, header, &record, step->base[parity & 1]);
		log_header(group, chunk_holder(row, group->data_members + parity), cell, header,
			   &step->pending);
	}
	/* The record is durable before data and parity can disagree. */
	return pending_fence(&step->pending, FENCE_PARITY_RECORD);
}

/* The member to store a tile of a chunk on, or NULL. */
static struct member *target(const struct step *step, unsigned index, struct span tile)
{
	struct member *member = chunk_holder(&step->row, index);

	if (unlikely(step->careful) && member && !is_usable(step->row.group, member, tile))
		return NULL;
	return member;
}

static const char *source(const struct step *step, unsigned index, uint64_t offset)
{
	const struct group *group = step->row.group;
	const struct piece *piece = step->piece;
	uint64_t chunk = piece->row * group->data_members + index;
	uint64_t column = offset - row_offset(group, piece->row);

	return piece->src ? piece->src + ((chunk << group->row_shift) + column - piece->offset)
			  : zeros;
}

static void log_chunk(struct step *step, unsigned index, const struct record *record,
		      const char *bytes)
{
	const struct group *group = step->row.group;
	struct member *member = chunk_holder(&step->row, index);
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	if (!member)
		return;
	log_stream(group, member, cell_of(step->piece->row), RECORD_HEADER_BYTES, bytes,
		   record->len, &step->pending);
	record_encode(&group->key, header, record, bytes);
	log_header(group, member, cell_of(step->piece->row), header, &step->pending);
}

/* The scratch then holds the whole step, so that the log and the row get the same bytes. */
static char *new_bytes(const struct step *step, unsigned index)
{
	return step->base[0] + index * step->span.len;
}

/* It reads nothing from the members, and stores less than a step for each of them would. */
static bool log_new_bytes(struct step *step)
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
		log_chunk(step, index, &record, data[index]);
	}
	group->key.kernel->xor_all(new_bytes(step, data_members), data, data_members, span.len);
	log_chunk(step, data_members, &record, new_bytes(step, data_members));
	if (step->parities & 2) {
		char *q = new_bytes(step, data_members + 1);

		for (unsigned index = 1; index < data_members; index++)
			group->key.kernel->multiply_add(q, index > 1 ? q : new_bytes(step, 0),
							new_bytes(step, index),
							powers_of_two[index], span.len);
		log_chunk(step, data_members + 1, &record, q);
	}
	/* Every member has its record before any of them changes. */
	return pending_fence(&step->pending, FENCE_PARITY_REDO);
}

static void store_new_bytes(struct step *step, struct span tile)
{
	unsigned index;

	for_each_bit (index, step->live) {
		struct member *member = target(step, index, tile);

		if (member)
			span_store(step->row.group, member, tile,
				   new_bytes(step, index) + step->done, &step->pending);
	}
}

static void store_tile(struct step *step, struct span tile)
{
	const struct group *group = step->row.group;
	struct fold folds[2];
	unsigned parity;

	for (parity = 0; parity < 2; parity++) {
		bool based = has_bystanders(step) && step->parities & bit(parity);

		folds[parity] = (struct fold){ based ? step->base[parity] + step->done : NULL,
					       carry_at(step, parity, tile.offset) };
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
			span_store(group, member, tile, folds[parity & 1].out, &step->pending);
	}
}

/* Carries on from the tile that a fault cut short: `base` is unchanged, so that is safe. */
static void log_and_store(void *arg)
{
	struct step *step = arg;

	if (!step->logged)
		step->logged = step->redo_number ? log_new_bytes(step) : log_step(step);
	while (step->logged && step->done < step->span.len) {
		struct span tile = { step->span.offset + step->done, 0 };

		tile.len = clip_to_unit(tile.offset, step->span.len - step->done, BLOCK_BYTES);
		if (step->redo_number)
			store_new_bytes(step, tile);
		else
			store_tile(step, tile);
		step->done += tile.len;
	}
}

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

static bool run_step(struct step *step)
{
	const struct member_set *set = step->row.set;
	bool whole;

	step->logged = false;
	step->careful = false;
	step->done = 0;
	while (unlikely(!media_run(set->all, set->count, log_and_store, step)) && step->logged)
		step->careful = true;
	if (unlikely(!step->logged))
		return false;
	/* Data and parity are durable before the call returns, and before the cell is reused. */
	whole = pending_fence(&step->pending, FENCE_PARITY_DATA);
	if (unlikely(set->joining))
		whole &= update_joiners(step);
	return whole && !step->careful;
}

/* Where a piece begins and ends in its row: data indexes, and columns in those chunks. */
struct bounds {
	unsigned first, last;
	uint64_t start, end;
};

/* Writes one range of columns. No step ends inside a word, unless the piece does. */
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
	/* A fresh row has no bystanders, and needs no more scratch than a tile. */
	while (step->redo_number && width * group->width > step->room << group->parities)
		width /= 2;
	return width;
}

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
		if (bounds.last == bounds.first + 1 && at >= bounds.end)
			at = max64(at, first_window);
		if (!write_window(step, &bounds, (struct span){ at, width }))
			return false;
	}
	return true;
}

bool parity_write(struct group *group, const struct member_set *set, const struct piece *piece)
{
	_Alignas(LINE_BYTES) char on_stack[SCRATCH_BYTES];
	char *scratch = on_stack;
	char *wide = NULL;
	struct step step;
	bool whole;

	step.room = SCRATCH_BYTES >> group->parities;
	/* Where a fence is an msync, fewer and longer steps are worth an allocation. */
	if (unlikely(set->sync) && piece->len > step.room) {
		wide = aligned_alloc(LINE_BYTES, 4 * MAX_PAYLOAD_BYTES);
		if (wide) {
			scratch = wide;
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
	step.base[0] = scratch;
	step.carry[0] = scratch + step.room;
	step.base[1] = group->parities == 2 ? scratch + 2 * step.room : step.base[0];
	step.carry[1] = step.base[1] + step.room;
	pending_init(&step.pending);

	whole = write_windows(&step);
	if (wide)
		free(wide);
	return whole;
}
