/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A group protects its bytes over its members: plain, mirror or parity.
 *
 * A "position" is a member's place in the group. Group offsets count the bytes that the group
 * holds; member offsets count from the data offset, and name the same row on every member.
 * Nothing here sets a message or changes the membership: a fault is noted on its member, the call
 * leaves the other members consistent and returns false, and the volume takes it from there.
 */
#ifndef GROUP_GROUP_H
#define GROUP_GROUP_H

#include "base/lock.h"
#include "format/record.h"
#include "member/media.h"
#include "platform/topology.h"

/* A group's membership. It never changes once published, but for `older`. */
struct member_set {
	uint64_t live; /* positions whose holder is in sync */
	uint64_t
		joining; /* positions with a member being filled, which is written but never read */
	bool tracking;	 /* a member is away, so writes go in the dirty map */
	bool blocked;	 /* a loss could not be recorded, so nothing may be written */
	bool flush, sync; /* as for some member */
	bool remote;	  /* some member is not MEMBER_MAPPED */
	bool slow;	  /* some member is MEMBER_SLOW, so make fewer, longer requests */
	uint64_t local;	  /* the live positions whose holder is MEMBER_MAPPED */
	unsigned count;
	struct member *all[2 * MAX_SLOTS]; /* the holders, then the joiners */
	struct member *holder[MAX_SLOTS];
	struct member *joiner[MAX_SLOTS];
	uint8_t nearest[MAX_NODES]; /* the live position that a thread on each node reads a mirror
				       from */
	struct member_set *older;
};

/* Each lock owns the log cell of the same number on every member. */
struct row_lock {
	_Alignas(LINE_BYTES) struct lock lock;
	/* The row that the cell holds an intent for, on all members of this member set; or NULL. */
	const struct member_set *named_on;
	uint64_t named_row;
	uint64_t redo_number; /* of the cell's last redo record */
};

struct lane_lock {
	_Alignas(LINE_BYTES) struct lock lock;
	bool waiting; /* its batch is half written, and waits for space */
};

struct group {
	const struct group_ops *ops;
	_Atomic(struct member_set *) set;
	struct fault_seq fault_seq;
	struct record_key key;

	enum layout layout;
	unsigned first_slot, width;
	unsigned tolerance, parities, data_members;
	unsigned row_shift; /* of a row's bytes on one member */
	struct divisor by_width, by_data_members;
	uint64_t data_offset, data_bytes;
	uint64_t page_bytes; /* the unit in which poison is repaired: a page, if a row holds one */
	uint64_t log_offset, lanes_offset, dirty_offset;

	atomic_uint blocks_in_repair; /* which may read as rubbish without a fault */
	unsigned dirty_shift;
	atomic_bool *dirty; /* the regions that are durably marked */

	struct row_lock locks[LOG_CELLS];
	struct lane_lock lanes[LANES];

	/* A mask of the cells that may hold the record of a repair that was cut short. */
	_Atomic uint64_t unfinished_cells;
	struct unfinished {
		uint64_t offset, wrong; /* as for heal_block(); under the cell's lock */
	} unfinished[LOG_CELLS];
};

/* A write within one row, or of any length on a plain group. */
struct piece {
	uint64_t row;
	uint64_t offset; /* in the group */
	size_t len;
	const char *src; /* NULL for zeros */
	bool fresh;
};

/* A range of member offsets. */
struct span {
	uint64_t offset, len;
};

struct recovery;

/* All need the row's lock, but for `prefetch` and a plain group's write. */
struct group_ops {
	/* Starts fetching what a write will need, while the thread's last write is still draining.
	 */
	void (*prefetch)(const struct group *group, const struct member_set *set,
			 const struct piece *piece);
	bool (*write)(struct group *group, const struct member_set *set, const struct piece *piece);
	/* Makes a position's bytes from the `usable` others, unguarded. False if they are too few.
	 */
	bool (*compute)(const struct group *group, const struct member_set *set, uint64_t usable,
			unsigned position, struct span span, char *out);
	/* The same when they are too few: as if the data that is gone were zeros. NULL for all
	 * zeros. */
	void (*zero_fill)(const struct group *group, const struct member_set *set, uint64_t usable,
			  unsigned position, struct span span, char *out);
	/*
	 * Compares up to a block of more members than it takes to hold the data, unguarded.
	 * Return: the positions that are wrong, or else that are best taken to be.
	 */
	uint64_t (*find_mismatch)(const struct group *group, const struct member_set *set,
				  uint64_t usable, struct span span, bool *proved);
	/* Makes the members agree where a record says a write was in flight. Safe to repeat. */
	void (*replay)(struct recovery *recovery, unsigned position, const struct record *record);
};

extern const struct group_ops plain_ops, mirror_ops, parity_ops;

int group_init(struct group *group, const struct state *state, const struct zone_shape *zone,
	       unsigned first_slot, const struct kernel *kernel);
void group_destroy(struct group *group);

/*
 * Makes `draft` the membership, if it differs; only its holders, joiners, `tracking`, `blocked` and
 * `nearest` need be set. Uses up `*reserve`, an allocation made beforehand so that this cannot
 * fail.
 */
void group_publish(struct group *group, const struct member_set *draft,
		   struct member_set **reserve);

/* Frees the member sets from before `kept`, which no thread may still be using. Takes the rows'
 * locks.
 */
void group_free_older(struct group *group, struct member_set *kept);

static inline const struct member_set *group_members(const struct group *group)
{
	return atomic_load_explicit(&group->set, memory_order_acquire);
}

static inline bool member_set_has_dead(const struct member_set *set)
{
	for (unsigned i = 0; i < set->count; i++)
		if (damage_is_fatal(&set->all[i]->damage))
			return true;
	return false;
}

/* The member offset of a row. */
static inline uint64_t row_offset(const struct group *group, uint64_t row)
{
	return row << group->row_shift;
}

/* The bytes of data in a row. */
static inline uint64_t row_bytes(const struct group *group)
{
	return (uint64_t)group->data_members << group->row_shift;
}

static inline uint64_t row_of(const struct group *group, uint64_t offset)
{
	return divide(offset >> group->row_shift, group->by_data_members);
}

/* Multiplying by the golden ratio spreads rows that lie a fixed stride apart. */
static inline unsigned cell_of(uint64_t row)
{
	return (unsigned)(row * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

static inline uint64_t cell_offset(const struct group *group, unsigned cell)
{
	return group->log_offset + cell * CELL_BYTES;
}

static inline struct lock *row_lock(struct group *group, uint64_t row)
{
	return &group->locks[cell_of(row)].lock;
}

static inline char *data_at(const struct group *group, const struct member *member, uint64_t offset)
{
	return member->base + group->data_offset + offset;
}

static inline unsigned wrap(const struct group *group, unsigned position)
{
	return position >= group->width ? position - group->width : position;
}

/* The position of a parity row's first data chunk. The other data follow, then P, then Q. */
static inline unsigned first_data_position(const struct group *group, uint64_t row)
{
	unsigned turn;

	if (group->layout == LAYOUT_PARITY_LAST)
		return 0;
	turn = (unsigned)(row - divide(row, group->by_width) * group->width);
	return wrap(group, group->width - 1 - turn + group->parities);
}

/* Where a thread on `node` reads a byte of the group from, and how far that run goes. */
struct spot {
	unsigned position;
	struct span span;
};

static inline struct spot group_spot(const struct group *group, const struct member_set *set,
				     unsigned node, uint64_t offset)
{
	uint64_t chunk = bit(group->row_shift);
	uint64_t column = offset & (chunk - 1);
	uint64_t row;
	unsigned index;

	if (!group->parities)
		return (struct spot){ set->nearest[node], { offset, group->data_bytes - offset } };
	row = row_of(group, offset);
	index = (unsigned)((offset >> group->row_shift) - row * group->data_members);
	return (struct spot){ wrap(group, first_data_position(group, row) + index),
			      { row_offset(group, row) + column, chunk - column } };
}

/* The group offset of a position's bytes at a member offset. False if they are parity. */
static inline bool group_offset_of(const struct group *group, unsigned position, uint64_t offset,
				   uint64_t *found)
{
	uint64_t row = offset >> group->row_shift;
	unsigned index =
		group->parities
			? wrap(group, position + group->width - first_data_position(group, row))
			: 0;

	*found = row * row_bytes(group) + row_offset(group, index) +
		 (offset - row_offset(group, row));
	return index < group->data_members;
}

/* Sets a piece's row, and ends the piece there at the latest. */
static inline void piece_clip_to_row(const struct group *group, struct piece *piece)
{
	piece->row = row_of(group, piece->offset);
	piece->len = min64(piece->len, (piece->row + 1) * row_bytes(group) - piece->offset);
}

/* The member offsets that a piece may change. */
static inline struct span piece_span(const struct group *group, const struct piece *piece)
{
	uint64_t chunk = bit(group->row_shift);
	uint64_t column = piece->offset & (chunk - 1);

	if (column + piece->len > chunk)
		return (struct span){ row_offset(group, piece->row), chunk };
	return (struct span){ row_offset(group, piece->row) + column, piece->len };
}

/* Enough lines to fill the CPU's queue of misses; its own prefetcher takes over from there. */
#define PREFETCH_BYTES 512
static inline void prefetch_start(const char *from, size_t len)
{
	for (size_t at = 0; at < min64(len, PREFETCH_BYTES); at += LINE_BYTES)
		__builtin_prefetch(from + at);
}

/* Whether the members in these positions have all the data between them. */
static inline bool is_enough(const struct group *group, uint64_t positions)
{
	return count_bits(positions) >= group->data_members;
}

/* Whether the other holders have all the data: enough of them are alive and have no bad blocks. */
bool group_can_spare(const struct group *group, const struct member *member);

/* Waits until nobody holds a lock that they took before this call. */
void group_drain(struct group *group);

/* Takes, or drops, every lane and row. */
void group_lock_all(struct group *group);
void group_unlock_all(struct group *group);

#endif
