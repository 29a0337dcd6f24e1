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
#include "group/log.h"
#include "group/parity_step.h"
#include "group/strip.h"

/* The most pages that the kernel is given at once. */
#define SPREAD_PAGES 64

/* The largest strip is that of two data members and two parities. */
_Static_assert(2 * MAX_PAGE_BYTES + MAX_PAGE_BYTES <= STEP_SCRATCH_BYTES &&
		       MAX_PAGE_BYTES / 2 <= MAX_PAYLOAD_BYTES,
	       "a strip and its page fit the scratch, and a fragment fits a cell");

/* How far into its row a step starts. */
static uint64_t step_from(const struct step *step)
{
	return piece_from(step->piece) + step->source;
}

/*
 * The new bytes of the page that starts `from` bytes into the row. If they are not together in the
 * caller's buffer, they are put together at `*image`, which is moved past them.
 */
static inline const char *new_page(const struct step *step, uint64_t from, char **image)
{
	const struct piece *piece = step->piece;
	size_t page_bytes = piece->group->strips.page_bytes;
	uint64_t start = step_from(step);
	size_t before = start - min64(start, from);
	size_t len = min64(page_bytes, start + step->len - from) - before;
	size_t source = step->source + from + before - start;
	const char *page = *image;

	if (likely(len == page_bytes)) {
		page = piece_bytes(piece, source, len, *image);
	} else {
		if (before)
			strip_load(&step->row, piece->row, from, before, *image);
		piece_copy(piece, source, len, *image + before);
		if (before + len < page_bytes)
			strip_load(&step->row, piece->row, from + before + len,
				   page_bytes - before - len, *image + before + len);
	}
	if (unlikely(page == *image))
		*image += page_bytes;
	return page;
}

/* Sets up the kernel's call for `count` pages from `from` bytes into the row, but for `media`. */
static inline struct spread spread_of(const struct step *step, uint64_t from, size_t count,
				      const char *pages[SPREAD_PAGES])
{
	const struct group *group = step->row.group;
	char *image = step->partial[1];

	for (size_t i = 0; i < count; i++)
		pages[i] = new_page(step, from + (i << group->strips.page_shift), &image);
	return (struct spread){ .pages = pages,
				.page_count = count,
				.page_bytes = group->strips.page_bytes,
				.fragment_bytes = group->strips.fragment_bytes,
				.data_members = group->data_members,
				.parities = group->parities,
				.flush = step->row.set->flush,
				.copy = step->partial[0],
				.secret = group->hash_secret };
}

/* The address of `offset` on the holder of each index. */
static inline void find_media(const struct step *step, uint64_t offset, char *media[MAX_SLOTS])
{
	for (unsigned index = 0; index < step->row.group->width; index++) {
		const struct member *member = chunk_holder(&step->row, index);

		media[index] = likely(member) ? member->base + offset : NULL;
	}
}

/* The row later gets its bytes from the kernel's copy, so it agrees with the log. */
static inline void log_redo(struct round *round, struct step *step)
{
	struct group *group = step->piece->group;
	unsigned cell = cell_of(step->piece->row);
	uint64_t payload = cell_offset(group, cell) + RECORD_HEADER_BYTES;
	struct record record = redo_record(step);
	const char *pages[SPREAD_PAGES];
	char *media[MAX_SLOTS];
	uint64_t hashes[MAX_SLOTS];
	struct spread spread = spread_of(
		step, round_down(step_from(step), group->strips.page_bytes), step->pages, pages);
	unsigned index;

	find_media(step, payload, media);
	spread.media = media;
	group->key.kernel->spread_hash(&spread, group->key.seed, hashes);
	for_each_bit (index, step->live) {
		struct member *member = chunk_holder(&step->row, index);
		_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

		pending_add(&round->pending, member, payload, record.len);
		record_encode_hashed(&group->key, header, &record, hashes[index]);
		log_header(group, member, cell, header, &round->pending);
		step->logged |= bit(index);
	}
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
	static char *const nowhere[MAX_SLOTS];
	struct step page = *step;
	uint64_t unused[MAX_SLOTS];

	spread->media = nowhere;
	step->row.group->key.kernel->spread_hash(spread, step->row.group->key.seed, unused);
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

/* How many pages a step may have. A redo step is bounded by its scratch and by its records. */
static size_t most_pages(const struct step *step)
{
	const struct group *group = step->row.group;
	const struct strips *strips = &group->strips;
	size_t room =
		step->row.set->sync ? STEP_SCRATCH_BYTES - 2 * strips->page_bytes : REDO_BYTES;
	size_t each = strips->fragment_bytes * group->width +
		      (step->piece->extents ? strips->page_bytes : 0);

	if (!step->redo)
		return divide(MAX_RECORD_RANGE_BYTES, strips->by_fragment);
	return max64(min64(room / each, SPREAD_PAGES), 1);
}

/* Return: the scratch that the step needs. It has the first `*first` bytes of that as partial[0].
 */
static inline size_t plan_strips(struct step *step, struct strip_cut cut, size_t *first)
{
	const struct group *group = step->row.group;
	const struct strips *strips = &group->strips;
	uint64_t from = step_from(step);
	size_t kept, images;

	step->redo = cut.method == STRIP_REDO;
	step->pages = likely(cut.pages == 1) ? 1 : min64(cut.pages, most_pages(step));
	step->len = min64(cut.len,
			  (step->pages << strips->page_shift) - (from & (strips->page_bytes - 1)));
	step->first = 0;
	step->count = group->data_members;
	step->span = (struct span){ strip_offset(group, step->piece->row, from),
				    step->pages * strips->fragment_bytes };
	/* A fresh step uses its scratch for a page at a time, and mostly not at all. */
	kept = step->redo ? step->pages : 1;
	images = step->piece->extents				 ? kept
		 : (from | step->len) & (strips->page_bytes - 1) ? min64(kept, 2)
								 : 0;
	*first = kept * strips->fragment_bytes * group->width;
	return *first + (images << strips->page_shift);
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
				round->fresh);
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
	struct step steps[ROUND_PIECES];
	bool joining = false;

	round->state = steps;
	for_each_piece (piece, round) {
		struct step *step = step_of(round, piece);

		step_attach(step, piece);
		step->source = step->len = 0;
		step->carried = false;
		joining |= piece->set->joining != 0;
	}
	next_steps(round);
	return steps_write(round, joining, write_guarded, next_steps);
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
