/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write path of page strips: their `log` and `store` for round.h. A piece is written from its
 * start, in steps of three kinds, all with the records of md's layout:
 *
 *   redo       Whole strips. Each member logs its new fragments, so nothing is read. Recovery
 *              replays all of a step or none, which makes each page atomic. Where a piece has only
 *              part of a page, the rest is read first.
 *   fresh      Whole strips that need not be atomic. The records have no payload, but every member
 *              gets one, or the loss of P could let an older redo be replayed over the pages.
 *   fragment   A small part of a page, on one member, with the partial parity of parity_write.c.
 */
#include "group/strip_step.h"

static inline void log_redo(struct round *round, struct step *step)
{
	const char *pages[SPREAD_PAGES];
	uint64_t hashes[MAX_SLOTS];
	struct spread spread = spread_of_step(step, pages);

	log_spread(round, step, &spread, hashes);
}

static inline enum fence_site log_step(struct round *round, struct piece *piece)
{
	struct step *step = step_of(round, piece);

	if (unlikely(!step->count))
		return NO_FENCE;
	if (step->redo) {
		log_redo(round, step);
		return FENCE_STRIP_REDO;
	}
	parity_log_step(round, step);
	if (step->pages)
		return FENCE_STRIP_FRESH;
	return FENCE_PARITY_RECORD;
}

/*
 * After a fault each page goes through the scratch, so that a member can be left out of only the
 * blocks where it is bad.
 */
static __attribute__((noinline)) void store_fresh_page(struct round *round, const struct step *step,
						       struct spread *spread)
{
	struct step page = *step;
	uint64_t unused[MAX_SLOTS];

	spread_to_scratch(step->row.group, spread, unused);
	page.span = (struct span){ step->span.offset + step->stored, spread->fragment_bytes };
	page.redo = true;
	page.stored = 0;
	parity_store_step(round, &page);
}

/* After a fault, starts the interrupted pages again, on every member. */
static inline void store_fresh(struct round *round, struct step *step)
{
	const struct group *group = step->row.group;
	size_t most = unlikely(round->faulted || step->piece->extents) ? 1 : SPREAD_PAGES;

	while (step->stored < step->span.len) {
		size_t done = divide(step->stored, group->strips.by_fragment);
		uint64_t offset = group->data_offset + step->span.offset + step->stored;
		const char *pages[SPREAD_PAGES];
		char *media[MAX_SLOTS];
		struct spread spread =
			spread_of(step, step_from(step) + (done << group->strips.page_shift),
				  min64(most, step->pages - done), pages);
		size_t len = spread.page_count * spread.fragment_bytes;
		unsigned index;

		if (unlikely(round->faulted)) {
			store_fresh_page(round, step, &spread);
		} else {
			find_media(step, offset, media);
			spread.media = media;
			group->key.kernel->spread(&spread);
			for_each_bit (index, step->live)
				pending_add(&round->pending, chunk_holder(&step->row, index),
					    offset, len);
		}
		step->stored += len;
	}
}

static inline void store_step(struct round *round, struct piece *piece)
{
	struct step *step = step_of(round, piece);

	if (unlikely(!step->count))
		return;
	if (step->pages && !step->redo)
		store_fresh(round, step);
	else
		parity_store_step(round, step);
}

static void write_guarded(void *round)
{
	log_and_store(round, (struct protocol){ log_step, NULL, store_step, FENCE_STRIP_DATA });
}

/* As plan_strips(). */
static size_t plan_fragment(struct step *step, struct strip_cut cut, size_t *first)
{
	const struct group *group = step->row.group;
	struct fragment fragment = fragment_at(group, step->piece->row, step_from(step));

	step->redo = false;
	step->pages = 0;
	step->len = cut.len;
	step->first = fragment.index;
	step->count = 1;
	step->span = (struct span){ fragment.span.offset, cut.len };
	step->new_parity[0] = scratch_tile(0);
	step->new_parity[1] = scratch_tile(1);
	step->column_mask = BLOCK_BYTES - 1;
	*first = round_up(cut.len, LINE_BYTES);
	return *first * group->parities;
}

/*
 * Plans each piece's next step. One for which the scratch has no room waits for the next pass.
 * Return: false if every piece is finished.
 */
static inline bool next_steps(struct round *round)
{
	size_t used = 0;

	for_each_piece (piece, round) {
		struct step *step = step_of(round, piece);
		struct strip_cut cut;
		size_t first, needed;

		step->source += step->len;
		step->len = step->count = 0;
		if (step->source == piece->len)
			continue;
		cut = strip_cut(piece->group, step_from(step), piece->len - step->source,
				round->kind == WRITE_FRESH);
		needed = likely(cut.method != STRIP_FRAGMENT) ? plan_strips(step, cut, &first)
							      : plan_fragment(step, cut, &first);
		if (unlikely(used + needed > STEP_SCRATCH_BYTES)) {
			step->len = step->count = 0;
			continue;
		}
		step->partial[0] = scratch_tile(SCRATCH_TILES) + used;
		step->partial[1] = step->partial[0] + first;
		step->stored = step->logged = 0;
		used += needed;
	}
	return used;
}

bool strip_write(struct round *round)
{
	return steps_plan_and_write(round, write_guarded, next_steps);
}

/* Whole pages read nothing, so they are prefetched only for their page walks. */
void strip_prefetch(const struct piece *pieces, const struct piece *end)
{
	struct burst burst;

	burst.count = 0;
	for (const struct piece *piece = pieces; piece < end; piece++) {
		const struct group *group = piece->group;
		struct row row = row_at(group, piece->set, piece->row);
		uint64_t from = piece_from(piece);
		struct fragment fragment;
		unsigned index;

		if (likely(piece->len >= group->strips.page_bytes)) {
			uint64_t offset = strip_offset(group, piece->row, from);

			for (unsigned i = 0; i < piece->set->count; i++)
				burst_add(&burst,
					  same_page(data_at(group, piece->set->all[i], offset)));
			continue;
		}
		fragment = fragment_at(group, piece->row, from);
		for_each_bit (index, indexes_of(&row, piece->set->live) &
					     (bit(fragment.index) | ~low_bits(group->data_members)))
			prefetch_start(chunk_at(&row, index, fragment.span.offset),
				       min64(piece->len, BATCH_PREFETCH_BYTES));
	}
	burst_fire(&burst);
}
