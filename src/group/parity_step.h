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
 *
 * Page strips have the same steps, but strip_write.c cuts them. With checksums, parity_checked.c
 * does.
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

/* The rest is for the round's steps. */
#define STEP_SCRATCH_BYTES (SCRATCH_BYTES - SCRATCH_TILES * BLOCK_BYTES)
/* What a redo step takes of that. It reads nothing, so fences weigh more than the cache does. */
#define REDO_BYTES (64 * KIB)

static inline char *scratch_tile(unsigned index)
{
	return thread_heap.scratch + index * BLOCK_BYTES;
}

/* In the arrays of two, [0] is for P and [1] for Q. */
struct step {
	/* What this step writes. `count` is 0 once the piece is finished. */
	unsigned first, count; /* the indexes of the data chunks */
	struct span span;
	size_t source;	 /* how far into the piece the first chunk's bytes for `span` start */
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

	union {
		/* The piece runs from column `start` of data chunk `head` to `end` of `tail`. */
		struct {
			unsigned head, tail;
			uint64_t start, end;
			struct span window;
		};
		/* With page strips or checksums, the step has `len` bytes of the piece. */
		struct {
			size_t len;
			size_t pages; /* how many strips it stores whole; 0 for part of one */
			/* The rest is only for checksums, where `span` is whole sectors. */
			size_t done;	     /* the piece's bytes in the steps before */
			struct span changed; /* the part of `span` that is stored */
			char *images;	     /* the new bytes of `span`, chunk after chunk */
			uint64_t *hashes;    /* of those, by index, if they are known; else NULL */
		};
	};
};

static inline struct step *step_of(const struct round *round, const struct piece *piece)
{
	return (struct step *)round->state + (piece - round->pieces);
}

static inline void step_attach(struct step *step, const struct piece *piece)
{
	step->row = row_at(piece->group, piece->set, piece->row);
	step->piece = piece;
	step->live = indexes_of(&step->row, piece->set->live);
	step->parities = (unsigned)(step->live >> piece->group->data_members);
}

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
	return step->source + row_offset(step->row.group, index - step->first) +
	       (offset - step->span.offset);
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

/* parity_write.c: the log phase of a step that is not a redo, and the store phase of any. */
void parity_log_step(struct round *round, const struct step *step);
/* parity_log_step() for a step whose `partial` has been computed already. */
void parity_log_computed(struct round *round, const struct step *step);
void parity_store_step(struct round *round, struct step *step);

/* Gives the members that are being rebuilt the chunks that the round's steps have changed. */
bool parity_update_joiners(struct round *round);

/* The record for each member of a redo step, with a new number. */
static inline struct record redo_record(const struct step *step)
{
	struct row_lock *lock = &step->piece->group->locks[cell_of(step->piece->row)];

	return (struct record){ RECORD_REDO, step->span.len, step->span.offset, step->span.len,
				++lock->redo_number };
}

/*
 * parity_redo.c: the log phase of a redo step, and a tile of its store phase. For a step that is
 * not a `redo`, redo_log() only leaves each chunk's new bytes in the scratch.
 */
void redo_log(struct round *round, struct step *step);
void redo_store_tile(struct round *round, const struct step *step, struct span tile);

/* Takes back the redo records of a round that was given up while it logged. */
void redo_withdraw(struct round *round);

/*
 * Runs the round once for its pieces' first steps, and again for as long as `next_steps` finds
 * more. `work` is as for round_run(). Return: false after a fault.
 */
static inline __attribute__((always_inline)) bool
steps_write(struct round *round, bool joining, void (*work)(void *round),
	    bool (*next_steps)(struct round *round))
{
	bool whole;

	do {
		whole = round_run(round, work);
		if (unlikely(joining) && round->logged)
			whole &= parity_update_joiners(round);
	} while (likely(whole) && next_steps(round));
	if (unlikely(!round->logged))
		redo_withdraw(round);
	round->state = NULL;
	return whole;
}

/* steps_write() where `next_steps` plans the first steps too, from how much of a piece is done. */
static inline __attribute__((always_inline)) bool
steps_plan_and_write(struct round *round, void (*work)(void *round),
		     bool (*next_steps)(struct round *round))
{
	struct step steps[ROUND_PIECES];
	bool joining = false;

	round->state = steps;
	for_each_piece (piece, round) {
		struct step *step = step_of(round, piece);

		step_attach(step, piece);
		step->source = step->done = step->len = 0;
		step->carried = false;
		joining |= piece->set->joining != 0;
	}
	next_steps(round);
	return steps_write(round, joining, work, next_steps);
}

#endif
