/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write path of parity with checksums, in md's layout and with page strips: its `log` and
 * `store` for round.h.
 *
 * A step is whole sectors. Its log phase puts an image of their new bytes in the scratch, for each
 * chunk that changes, and the store phase takes both the bytes and the sums from those images. The
 * records are those of parity_write.c and strip_write.c. There are two kinds of step:
 *
 *   stripe   All chunks of some columns: whole pages, or part of a whole row. It is redone, or
 *            fresh.
 *   chunk    One data chunk and the parity, by read-modify-write. The record has the partial parity
 *            of the whole sectors, but only the columns that change are stored.
 *
 * Old bytes that go into an image are verified. If they fail, the step is left out and the round
 * counts as faulted, so that the sector is healed first.
 */
#include "group/parity.h"
#include "group/parity_math.h"
#include "group/sector_store.h"
#include "group/strip_step.h"

/* The most of each chunk that a chunk step has. Where a fence is an msync, it has twice that. */
#define CHUNK_STEP_BYTES (16 * KIB)

static bool is_stripe(const struct step *step)
{
	return step->count > 1;
}

/* The image of a chunk. A chunk step has only that of its data, and then those of the parity. */
static char *image_of(const struct step *step, unsigned index)
{
	unsigned data_members = step->row.group->data_members;
	unsigned rank = is_stripe(step)	       ? index
			: index < data_members ? 0
					       : 1 + index - data_members;

	return step->images + rank * step->span.len;
}

/* A mask of the indexes that the step stores to. */
static uint64_t stored_indexes(const struct step *step)
{
	uint64_t parity = ~low_bits(step->row.group->data_members);

	return is_stripe(step) ? step->live : step->live & (bit(step->first) | parity);
}

static bool load_old(const struct step *step, unsigned index)
{
	const struct row *row = &step->row;

	return verify_fetch(row->group, row->set, row->set->live, position_of(row, index),
			    step->span, image_of(step, index));
}

/* Adds the data's image to those of the parity, which takes it out again if it was in them. */
static void fold_data(const struct step *step)
{
	const struct kernel *kernel = step->row.group->key.kernel;
	const char *terms[] = { step->partial[0], step->images };

	if (step->parities & 1)
		kernel->xor_all(step->partial[0], terms, COUNT_OF(terms), step->span.len);
	if (step->parities & 2)
		kernel->multiply_add(step->partial[1], step->partial[1], step->images,
				     powers_of_two[step->first], step->span.len);
}

/* The log functions return false, with nothing logged, if old bytes have failed their checksum. */
static bool log_chunk(struct round *round, struct step *step)
{
	unsigned parity;

	if (!load_old(step, step->first))
		return false;
	for_each_bit (parity, step->parities)
		if (!load_old(step, step->row.group->data_members + parity))
			return false;
	fold_data(step);
	parity_log_computed(round, step);
	piece_copy(step->piece, step->source, step->len,
		   step->images + (step->changed.offset - step->span.offset));
	fold_data(step);
	return true;
}

static inline bool log_strips(struct round *round, struct step *step)
{
	const char *pages[SPREAD_PAGES];
	struct spread spread = spread_of_step(step, pages);

	if (unlikely(!pages[0] || !pages[step->pages - 1]))
		return false;
	if (step->redo)
		log_spread(round, step, &spread, step->hashes);
	else
		spread_to_scratch(step->row.group, &spread, step->hashes);
	/* The kernel hashes all of a member's bytes together. */
	if (step->pages > 1 || step->span.len > BLOCK_BYTES)
		step->hashes = NULL;
	return true;
}

static inline bool log_stripe(struct round *round, struct step *step)
{
	if (!step->pages)
		redo_log(round, step);
	else if (unlikely(!log_strips(round, step)))
		return false;
	if (!step->redo)
		parity_log_step(round, step);
	return true;
}

static inline enum fence_site log_step(struct round *round, struct piece *piece)
{
	const struct group *group = piece->group;
	struct step *step = step_of(round, piece);
	uint64_t first, last;

	if (unlikely(!step->count))
		return NO_FENCE;
	if (unlikely(is_stripe(step) ? !log_stripe(round, step) : !log_chunk(round, step))) {
		step->count = 0;
		round->faulted = true;
		return NO_FENCE;
	}
	/* A step's sums lie in one page of the table, or in two. */
	first = sector_at(group, step->span.offset).number;
	last = step->hashes ? first : sector_at(group, span_end(step->span) - 1).number;
	sums_reserve(group, piece->set, first);
	if (unlikely((first ^ last) * SUM_BYTES >= BLOCK_BYTES))
		sums_reserve(group, piece->set, last);
	return FENCE_CHECKED_RECORD;
}

static inline void store_sums(struct round *round, const struct step *step, unsigned index,
			      struct sector first)
{
	const struct group *group = step->row.group;
	struct member *member = chunk_holder(&step->row, index);
	const char *image = image_of(step, index);
	uint64_t count = 0;

	if (step->hashes) {
		sum_store(group, member, first.number + count++,
			  sum_of(group, index, first, step->hashes[index]));
	} else {
		for_each_sector (sector, group, step->span) {
			uint64_t hash = sector_hash(
				group, NULL, image + (sector.span.offset - step->span.offset),
				sector.span.len);

			sum_store(group, member, first.number + count++,
				  sum_of(group, index, sector, hash));
		}
	}
	sums_flush(group, member, first.number, count, &round->pending);
}

/* After a fault the whole step is stored again. */
static inline void store_step(struct round *round, struct piece *piece)
{
	const struct group *group = piece->group;
	const struct step *step = step_of(round, piece);
	struct sector first;
	unsigned index;

	if (unlikely(!step->count))
		return;
	first = sector_at(group, step->span.offset);
	for_each_bit (index, stored_indexes(step)) {
		struct member *member = chunk_holder(&step->row, index);
		const char *src =
			image_of(step, index) + (step->changed.offset - step->span.offset);

		if (unlikely(round->faulted)) {
			span_put_usable(group, member, step->changed, src, &round->pending);
			sums_put_or_kill(group, member, step->span, image_of(step, index),
					 &round->pending);
		} else {
			store_sums(round, step, index, first);
			span_store_mapped(group, member, step->changed, src, &round->pending);
		}
	}
}

static void write_guarded(void *round)
{
	log_and_store(round, (struct protocol){ log_step, NULL, store_step, FENCE_CHECKED_STEP });
}

/* The plans return the scratch that the step needs, which starts at `step->images`. */
static size_t plan_chunk(struct step *step, unsigned index, struct span span)
{
	const struct group *group = step->row.group;
	uint64_t most = CHUNK_STEP_BYTES << step->row.set->sync;

	span.len = min64(span.len, sector_at(group, span.offset).span.offset + most - span.offset);
	step->redo = false;
	step->pages = 0;
	step->first = index;
	step->count = 1;
	step->len = span.len;
	step->changed = span;
	step->span = sectors_around(group, span);
	step->partial[0] = step->images + step->span.len;
	step->partial[1] = step->partial[0] + step->span.len;
	step->hashes = NULL;
	return (1 + group->parities) * step->span.len;
}

/* A whole row goes in windows of columns, each of them whole sectors. */
static size_t plan_row(struct step *step, bool fresh)
{
	const struct group *group = step->row.group;
	uint64_t room = step->row.set->sync ? STEP_SCRATCH_BYTES : REDO_BYTES;
	uint64_t window = min64(bit(group->row_shift), MAX_PAYLOAD_BYTES);

	while (window > BLOCK_BYTES && window * group->width > room)
		window /= 2;
	step->redo = !fresh;
	step->pages = step->first = 0;
	step->count = group->data_members;
	step->len = window * group->data_members;
	step->source = divide(step->done, group->by_data_members);
	step->span = (struct span){ row_offset(group, step->piece->row) + step->source, window };
	step->changed = step->span;
	step->partial[0] = step->images;
	step->hashes = NULL;
	return window * group->width;
}

static size_t plan_md(struct step *step, bool fresh)
{
	const struct piece *piece = step->piece;
	const struct group *group = piece->group;
	uint64_t from = step_from(step);

	if (piece->len == group->row_bytes && group->width * BLOCK_BYTES <= STEP_SCRATCH_BYTES)
		return plan_row(step, fresh);
	return plan_chunk(
		step, (unsigned)(from >> group->row_shift),
		(struct span){
			row_offset(group, piece->row) + (from & low_bits(group->row_shift)),
			clip_to_unit(from, piece->len - step->done, bit(group->row_shift)) });
}

static inline size_t plan_pages(struct step *step, bool fresh)
{
	const struct piece *piece = step->piece;
	const struct group *group = piece->group;
	struct strip_cut cut = strip_cut(group, step_from(step), piece->len - step->done, fresh);
	bool redo = cut.method == STRIP_REDO;
	size_t first, needed;

	if (unlikely(cut.method == STRIP_FRAGMENT)) {
		struct fragment fragment = fragment_at(group, piece->row, step_from(step));

		return plan_chunk(step, fragment.index,
				  (struct span){ fragment.span.offset, cut.len });
	}
	/* A fresh step needs its images too, and so the scratch of a redo step. */
	cut.method = STRIP_REDO;
	needed = plan_strips(step, cut, &first);
	step->redo = redo;
	step->changed = step->span;
	step->partial[0] = step->images;
	step->partial[1] = step->images + first;
	step->hashes = (uint64_t *)(step->images + needed);
	return needed + round_up(group->width * sizeof(*step->hashes), LINE_BYTES);
}

/* No step here uses the scratch's tiles, so they make room for the hashes of the largest. */
_Static_assert(STEP_SCRATCH_BYTES + MAX_SLOTS * sizeof(uint64_t) <= SCRATCH_BYTES,
	       "any one step fits the scratch");

/*
 * Plans each piece's next step. One for which the scratch has no room waits for the next pass.
 * Return: false if every piece is finished.
 */
static inline bool next_steps(struct round *round)
{
	size_t used = 0;

	for_each_piece (piece, round) {
		struct step *step = step_of(round, piece);
		size_t needed;

		step->source = step->done += step->len;
		step->len = step->count = 0;
		if (step->done == piece->len)
			continue;
		step->images = thread_heap.scratch + used;
		step->logged = 0;
		needed = has_strips(piece->group) ? plan_pages(step, round->kind == WRITE_FRESH)
						  : plan_md(step, round->kind == WRITE_FRESH);
		if (unlikely(used + needed > SCRATCH_BYTES))
			step->len = step->count = 0;
		else
			used += needed;
	}
	return used;
}

bool checked_parity_write(struct round *round)
{
	return steps_plan_and_write(round, write_guarded, next_steps);
}

void checked_parity_prefetch(const struct piece *pieces, const struct piece *end)
{
	struct burst burst;

	burst.count = 0;
	for (const struct piece *piece = pieces; piece < end; piece++) {
		const struct group *group = piece->group;
		uint64_t sum = sum_offset(group, sector_at(group, piece_span(piece).offset).number);

		for (unsigned i = 0; i < piece->set->count; i++)
			burst_add(&burst, piece->set->all[i]->base + sum);
	}
	burst_fire(&burst);
	if (has_strips(pieces->group))
		strip_prefetch(pieces, end);
	else
		parity_prefetch(pieces, end);
}
