/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/parity_step.h"

/* What a step keeps in the scratch, if it is to stay in the CPU's nearest cache. */
#define CACHED_BYTES (32 * KIB)

/*
 * A piece that shares its round takes at most twice its length, in whole lines: for P and Q; or a
 * window of each for the partial parity and the new one, if it is two chunks long; or for a redo.
 */
_Static_assert(2 * (ROUND_BYTES + (size_t)ROUND_PIECES * LINE_BYTES) <= STEP_SCRATCH_BYTES &&
		       2 * MAX_PAYLOAD_BYTES <= STEP_SCRATCH_BYTES,
	       "a round's records fit the scratch");

static uint64_t widest_window(const struct step *step, bool whole_row)
{
	const struct group *group = step->row.group;
	/* Where a fence is an msync, fewer and longer steps are worth more than the cache is. */
	bool sync = step->row.set->sync;
	uint64_t width = MAX_PAYLOAD_BYTES;

	if (!whole_row)
		return sync ? width : CACHED_BYTES >> group->parities;
	/* A fresh row needs scratch for only a tile; a redo step, for every member's bytes. */
	while (step->redo && width * group->width > (sync ? STEP_SCRATCH_BYTES : REDO_BYTES))
		width /= 2;
	return width;
}

static char *take(char **scratch, size_t bytes)
{
	*scratch += bytes;
	return *scratch - bytes;
}

static void take_buffers(struct step *step, bool whole_row, char **scratch)
{
	const struct group *group = step->row.group;
	uint64_t width = step->window.len;
	size_t partial_bytes = whole_row ? 0 : round_up(min64(step->piece->len, width), LINE_BYTES);

	step->column_mask = (step->carries ? width : BLOCK_BYTES) - 1;
	for (unsigned parity = 0; parity < 2; parity++) {
		bool used = parity < group->parities;

		step->partial[parity] = take(scratch, used ? partial_bytes : 0);
		step->new_parity[parity] =
			used && step->carries ? take(scratch, width) : scratch_tile(parity);
	}
	if (step->redo)
		step->partial[0] = take(scratch, width * group->width);
}

/* Makes a step of chunk `first`'s part of the window. Return: false if it has none. */
static inline bool step_here(struct step *step)
{
	uint64_t window_end = step->window.offset + step->window.len;
	uint64_t start = max64(step->window.offset, step->first == step->head ? step->start : 0);
	uint64_t end = min64(window_end, step->first == step->tail ? step->end : window_end);

	step->count = 1;
	if (start >= end)
		return false;
	if (step->joint && end - start == step->window.len)
		step->count = step->tail - step->first + (step->end >= window_end);
	step->span =
		(struct span){ row_offset(step->row.group, step->piece->row) + start, end - start };
	step->source = row_offset(step->row.group, step->first - step->head) + start - step->start;
	step->stored = 0;
	step->logged = 0;
	return true;
}

/* Return: false if the piece has no more columns. */
static bool next_window(struct step *step)
{
	struct span *window = &step->window;

	window->offset += window->len;
	if (step->head == step->tail)
		return window->offset < step->end;
	/* A piece in two chunks may leave columns in the middle that neither has. */
	if (step->tail == step->head + 1 && window->offset >= step->end)
		window->offset = max64(window->offset, round_down(step->start, window->len));
	return window->offset < bit(step->row.group->row_shift);
}

/* No step ends inside a word, unless the piece does. */
bool step_next(struct step *step)
{
	struct span last = step->span; /* whose new parity is in the scratch, if steps carry it */

	do {
		step->first += step->count;
		if (step->first <= step->tail)
			continue;
		step->first = step->head;
		if (!next_window(step)) {
			step->count = 0;
			return false;
		}
	} while (!step_here(step));
	step->carried = step->carries && last.offset <= step->span.offset &&
			step->span.offset + step->span.len <= last.offset + last.len;
	return true;
}

void step_first(struct step *step, const struct round *round, const struct piece *piece,
		char **scratch)
{
	const struct group *group = piece->group;
	uint64_t chunk = bit(group->row_shift);
	uint64_t from = piece_from(piece);
	uint64_t to = from + piece->len - 1;
	bool whole_row = piece->len == group->row_bytes;
	bool alone = round->end - round->pieces == 1;

	step_attach(step, piece);
	step->redo = whole_row && round->kind != WRITE_FRESH;
	step->joint = whole_row || round->kind == WRITE_FRESH;
	step->carries =
		piece->len > (alone ? chunk : 2 * chunk - 1) && !whole_row && !piece->set->sync;
	step->head = (unsigned)(from >> group->row_shift);
	step->tail = (unsigned)(to >> group->row_shift);
	step->start = from & (chunk - 1);
	step->end = (to & (chunk - 1)) + 1;

	/* Windows are aligned, unless the piece is in one chunk and one window can hold it all. */
	step->window = (struct span){ 0, min64(chunk, widest_window(step, whole_row)) };
	if (step->head == step->tail)
		step->window.offset = piece->len <= step->window.len
					      ? step->start
					      : round_down(step->start, step->window.len);
	take_buffers(step, whole_row, scratch);
	step->first = step->head;
	step->carried = false;
	step->span = (struct span){ 0, 0 };
	if (unlikely(!step_here(step)))
		(void)step_next(step);
}
