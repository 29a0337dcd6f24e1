/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that write whole strips, with checksums or without. strip_write.c explains them. */
#ifndef GROUP_STRIP_STEP_H
#define GROUP_STRIP_STEP_H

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
static inline uint64_t step_from(const struct step *step)
{
	return piece_from(step->piece) + step->source;
}

/*
 * The new bytes of the page that starts `from` bytes into the row. If they are not together in the
 * caller's buffer, they are put together at `*image`, which is moved past them.
 * Return: NULL if the rest of the page was needed, and has failed its checksum.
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
		if (before && !strip_load(&step->row, piece->row, from, before, *image))
			return NULL;
		piece_copy(piece, source, len, *image + before);
		if (before + len < page_bytes &&
		    !strip_load(&step->row, piece->row, from + before + len,
				page_bytes - before - len, *image + before + len))
			return NULL;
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

/* spread_of() for all of a step's pages. */
static inline struct spread spread_of_step(const struct step *step, const char *pages[SPREAD_PAGES])
{
	return spread_of(step, round_down(step_from(step), step->row.group->strips.page_bytes),
			 step->pages, pages);
}

/*
 * Logs a redo step, and gives the hash of each member's bytes. The row later gets those from the
 * kernel's copy, so it agrees with the log.
 */
static inline void log_spread(struct round *round, struct step *step, struct spread *spread,
			      uint64_t hashes[])
{
	struct group *group = step->piece->group;
	unsigned cell = cell_of(step->piece->row);
	uint64_t payload = cell_offset(group, cell) + RECORD_HEADER_BYTES;
	struct record record = redo_record(step);
	char *media[MAX_SLOTS];
	unsigned index;

	find_media(step, payload, media);
	spread->media = media;
	group->key.kernel->spread_hash(spread, group->key.seed, hashes);
	spread->media = NULL;
	for_each_bit (index, step->live) {
		struct member *member = chunk_holder(&step->row, index);
		_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

		pending_add(&round->pending, member, payload, record.len);
		record_encode_hashed(&group->key, header, &record, hashes[index]);
		log_header(group, member, cell, header, &round->pending);
		step->logged |= bit(index);
	}
}

/* Leaves each member's bytes in the kernel's copy, and stores none. */
static inline void spread_to_scratch(const struct group *group, struct spread *spread,
				     uint64_t hashes[])
{
	static char *const nowhere[MAX_SLOTS];

	spread->media = nowhere;
	group->key.kernel->spread_hash(spread, group->key.seed, hashes);
}

/* How many pages a step may have. A redo step is bounded by its scratch and by its records. */
static inline size_t most_pages(const struct step *step)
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

#endif
