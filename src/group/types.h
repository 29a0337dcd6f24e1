/* SPDX-License-Identifier: BSD-3-Clause */
/* struct group, and the ranges that its calls take. group.h defines the words. */
#ifndef GROUP_TYPES_H
#define GROUP_TYPES_H

#include "base/lock.h"
#include "format/record.h"
#include "member/media.h"

struct group_ops;
struct member_set;
struct stand_in;

/* A range of member offsets. */
struct span {
	uint64_t offset, len;
};

static inline uint64_t span_end(struct span span)
{
	return span.offset + span.len;
}

/* Locks the rows that hash to it, and owns the log cell of the same number on every member. */
struct row_lock {
	_Alignas(LINE_BYTES) struct lock lock;
	/* On `intent_set`, unless that is NULL, the cell holds a write-intent for `intent_row`. */
	const struct member_set *intent_set;
	uint64_t intent_row;
	uint64_t redo_number;	    /* of the cell's last redo record */
	uint64_t intent_blocks;	    /* with checksums, a mask of the blocks that the intent names */
	struct stand_in *stand_ins; /* a list of those for its rows, which io/ keeps in step */
};

/* Owns the lane of the same number in the atomic log. */
struct lane_lock {
	_Alignas(LINE_BYTES) struct lock lock;
	bool waiting; /* the lane's batch is half written, and waits for space */
};

/* The shape of page strips, which strip.h explains. All zeros in a group that has none. */
struct strips {
	uint64_t page_bytes, fragment_bytes;
	unsigned page_shift;
	unsigned per_row;
	struct divisor by_per_row, by_fragment;
};

/* The shape of the checksum table, which sector.h explains. All zeros in a group that has none. */
struct sums {
	uint64_t offset; /* from the start of a member */
	unsigned group_number;
	unsigned per_fragment, per_chunk; /* entries, with page strips */
};

struct group {
	const struct group_ops *ops;
	_Atomic(struct member_set *) set; /* read it with group_members() */
	struct fault_seq fault_seq;	  /* changes with `set`, and with each fault on a member */
	const struct record_key key;

	/* The geometry. What is not const changes in group_reshape(), and only there. */
	const enum layout layout;
	unsigned first_slot;	     /* the volume's slot for position 0 */
	unsigned width;		     /* how many positions there are */
	unsigned tolerance;	     /* how many members may be lost */
	const unsigned parities;     /* 1 for P, 2 for P and Q, or 0 */
	const unsigned data_members; /* how many members it takes to hold the data */
	const unsigned row_shift;    /* log2 of a row's bytes on one member */
	struct divisor by_width;
	const struct divisor by_data_members;
	const uint64_t row_bytes; /* of data */
	const struct strips strips;
	struct sums sums;
	const uint64_t data_offset; /* on each member */
	uint64_t data_bytes;
	uint64_t member_bytes;	     /* the least that a member can have */
	const uint64_t poison_bytes; /* its unit of repair: a page of memory, if a row holds one */
	const uint64_t log_offset, lanes_offset, dirty_offset; /* from the start of a member */
	unsigned dirty_shift;		     /* log2 of the bytes in a region of the dirty map */
	char hash_secret[HASH_SECRET_BYTES]; /* of `key.seed` */

	/* How many blocks are being repaired. Such a block may read as rubbish without a fault. */
	atomic_uint blocks_in_repair;
	atomic_bool *dirty; /* for each region, whether it is durably marked in the dirty map */

	struct row_lock locks[LOG_CELLS];
	struct lane_lock lanes[LANES];

	/* A mask of the cells that may hold the record of a repair that was cut short. */
	_Atomic uint64_t unfinished_cells;
	/* What is needed to finish each of those repairs. An entry needs its cell's lock. */
	struct unfinished {
		uint64_t offset; /* the member offset of the block */
		uint64_t wrong;	 /* the positions whose bytes are not to be believed */
	} unfinished[LOG_CELLS];
};

#endif
