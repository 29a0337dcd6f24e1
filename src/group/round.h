/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The protocol of every write. A round is some pieces whose rows are locked together, so that they
 * can share their fences:
 *
 *   1. log     for each piece, what recovery would need if the piece were cut short
 *   2. fence
 *   3. store   each piece on its members
 *   4. fence
 *
 * Each kind of group supplies `log` and `store` for one piece, and neither of those fences. A plain
 * group has nothing to log, and so has only the last fence.
 */
#ifndef GROUP_ROUND_H
#define GROUP_ROUND_H

#include "group/group.h"

/*
 * The most that a round of several pieces holds. The limits bound a parity round's scratch, and how
 * long another thread may have to wait for a row.
 */
#define ROUND_PIECES 32
#define ROUND_BYTES (64 * KIB)

/* Where a fence is a round trip or an msync, a round without parity has only this limit. */
#define SLOW_ROUND_PIECES ATOMIC_MAX_EXTENTS

enum write_kind {
	WRITE_USUAL,
	WRITE_FRESH, /* PMRAID_WRITE_FRESH: a crash may leave any bytes in the pieces */
	/* The rest are for a mirror where a map record stands, which serves in place of the log. */
	WRITE_COPY,    /* the pieces' bytes, and the primary's in the rest of their cache lines */
	WRITE_PERSIST, /* the primary's bytes in the pieces' cache lines */
	WRITE_RESYNC   /* the same, but only the blocks that differ are stored */
};

static inline bool is_for_a_map(enum write_kind kind)
{
	return kind >= WRITE_COPY;
}

/*
 * The pieces' groups are of one kind. A log cell holds one record, so pieces that have a lock in
 * common must be in one row of a mirror; they are stored in their order.
 */
struct round {
	/* Set by the caller of a group's `write`. */
	struct piece *pieces, *end;
	enum write_kind kind;

	/* How far the round has got, so that it can go on after a fault. */
	bool logged;  /* the records are durable, so rows may have begun to change */
	bool faulted; /* so leave out the members that are bad in a block */
	bool durable; /* no member died in the last fence */
	struct piece *storing;
	const struct member_set *guarded;

	void *state; /* the group's own */
	struct pending pending;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a declarator */
#define for_each_piece(it, round) for (struct piece *it = (round)->pieces; it < (round)->end; it++)

#define NO_FENCE FENCE_SITE_COUNT

/* The parts of the protocol that differ between groups. All three run under a guard. */
struct protocol {
	/* May be NULL. Return: the name of the fence that the record needs, or NO_FENCE. */
	enum fence_site (*log)(struct round *round, struct piece *piece);
	/* May be NULL. Follows the records' fence. Return: false to give the round up. */
	bool (*confirm)(struct round *round);
	/* After a fault it is called again for the same piece. */
	void (*store)(struct round *round, struct piece *piece);
	enum fence_site data_fence;
};

/* One guard serves the whole round, and is moved on to the members of each piece in turn. */
static inline void round_guard(struct round *round, const struct piece *piece)
{
	if (likely(piece->set == round->guarded))
		return;
	round->guarded = piece->set;
	guard_move(piece->set->all, piece->set->count);
}

/* The protocol itself, for round_run(). It is inlined, so that its parts become direct calls. */
static inline __attribute__((always_inline)) void log_and_store(struct round *round,
								struct protocol protocol)
{
	if (protocol.log && likely(!round->logged)) {
		enum fence_site site = NO_FENCE;

		for_each_piece (piece, round) {
			enum fence_site needed;

			round_guard(round, piece);
			needed = protocol.log(round, piece);
			site = needed < site ? needed : site;
		}
		/* Every piece's record is durable before the members of any row can disagree. */
		if (site != NO_FENCE && unlikely(!pending_fence(&round->pending, site) ||
						 (protocol.confirm && !protocol.confirm(round))))
			return;
		round->logged = true;
	}
	for (; round->storing < round->end; round->storing++) {
		round_guard(round, round->storing);
		protocol.store(round, round->storing);
	}
	/* The rows are durable before the call returns, and before their cells are reused. */
	round->durable = pending_fence(&round->pending, protocol.data_fence);
}

/* Gives a round to its groups. Return: false after a fault, which is noted. */
static inline bool round_write(struct round *round)
{
	const struct group_ops *ops = round->pieces->group->ops;

	return (is_for_a_map(round->kind) ? ops->write_mapped : ops->write)(round);
}

static inline void round_begin(struct round *round)
{
	round->logged = round->faulted = round->durable = false;
	round->storing = round->pieces;
	round->guarded = round->pieces->set;
	pending_init(&round->pending);
}

/*
 * Runs `work`, which is a group's log_and_store(), under a guard. A fault before the records are
 * durable gives the round up, with every row untouched. After that the round must be finished on
 * each member that can take it: the members of a row may already disagree, and a parity step that
 * started afresh would compute its record from such a row. Return: false after any fault.
 */
static inline bool round_run(struct round *round, void (*work)(void *round))
{
	round_begin(round);
	while (unlikely(!media_run(round->guarded->all, round->guarded->count, work, round)) &&
	       round->logged)
		round->faulted = true;
	return round->durable && !round->faulted;
}

#endif
