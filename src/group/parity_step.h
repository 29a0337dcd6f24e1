/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Cutting a piece of a parity row into steps. A step is what one record in the row's cell protects,
 * so a piece has one step in each round. From the top down:
 *
 *   window   a range of columns whose records fit in the scratch
 *   step     one data chunk's part of a window
 *   tile     up to 4 KiB of a step, stored while it is in the cache
 *
 * A step writes one data chunk, so that a chunk which is lost in a crash comes back with each word
 * old or new. There are two special cases. A `fresh` piece need not be old or new, so one step
 * writes all of its chunks. A whole row that is not fresh is also written all chunks at once, with
 * the redo records of parity_redo.c.
 */
#ifndef GROUP_PARITY_STEP_H
#define GROUP_PARITY_STEP_H

#include "group/parity_row.h"
#include "group/round.h"
#include "group/scratch.h"
#include "group/span.h"

/* The scratch starts with a tile each for the new P, the new Q, and gathered bytes. */
#define GATHER_TILE 2
#define SCRATCH_TILES 3

static inline char *scratch_tile(unsigned index)
{
	return thread_scratch + index * BLOCK_BYTES;
}

/* In the arrays of two, [0] is for P and [1] for Q. */
struct step {
	/* What this step writes. `count` is 0 once the piece is finished. */
	unsigned first, count; /* the indexes of the data chunks */
	struct span span;
	bool carried;	 /* the step before left the span's parity in `new_parity` */
	size_t stored;	 /* how many bytes of `span` are done, for going on after a fault */
	uint64_t logged; /* a mask of the indexes that have been given its redo record */

	/* The same for every step of a piece. */
	struct row row;
	const struct piece *piece;
	uint64_t live;	      /* a mask of the indexes that have a holder */
	unsigned parities;    /* a mask of the live parities: 1 for P, 2 for Q */
	bool redo;	      /* the steps log redo records */
	bool joint;	      /* a step takes every chunk in which the piece fills the window */
	char *partial[2];     /* the partial parity, from the start of `span` */
	char *new_parity[2];  /* indexed by column, masked with `column_mask` */
	uint64_t column_mask; /* a tile's; or a window's, if steps hand their new parity on */
	bool carries;

	/* The piece runs from column `start` of data chunk `head` to column `end` of `tail`. */
	unsigned head, tail;
	uint64_t start, end;
	struct span window;
};

/*
 * Sets up the first step of one of a round's pieces. Its buffers are taken from `*scratch`, which
 * is moved past them.
 */
void step_first(struct step *step, const struct round *round, const struct piece *piece,
		char **scratch);

/* Moves on to the piece's next step. Return: false if there is none. */
bool step_next(struct step *step);

/* How far into the piece the bytes for a member offset of a data chunk are. */
static inline size_t step_source(const struct step *step, unsigned index, uint64_t offset)
{
	const struct group *group = step->row.group;
	uint64_t column = offset - row_offset(group, step->piece->row);

	return ((uint64_t)(index - step->head) << group->row_shift) + column - step->start;
}

/* The member to store a tile of a chunk on, or NULL if it is missing or bad there. */
static inline struct member *step_target(const struct round *round, const struct step *step,
					 unsigned index, struct span tile)
{
	struct member *member = chunk_holder(&step->row, index);

	if (unlikely(round->faulted) && member && !is_usable(step->row.group, member, tile))
		return NULL;
	return member;
}

/* parity_redo.c: the log phase of a redo step, and a tile of its store phase. */
void redo_log(struct round *round, struct step *step);
void redo_store_tile(struct round *round, const struct step *step, struct span tile);

/* Takes back the redo records of a round that was given up while it logged. */
void redo_withdraw(struct round *round);

#endif
