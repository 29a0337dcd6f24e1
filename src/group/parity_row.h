/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The chunks of one parity row, by index: the data from 0, then P, then Q. Parity rotates, so an
 * index is on another position in each row.
 */
#ifndef GROUP_PARITY_ROW_H
#define GROUP_PARITY_ROW_H

#include "group/group.h"

struct row {
	const struct group *group;
	const struct member_set *set;
	unsigned first; /* the position of index 0 */
};

static inline struct row row_at(const struct group *group, const struct member_set *set,
				uint64_t row)
{
	return (struct row){ group, set, first_data_position(group, row) };
}

static inline unsigned position_of(const struct row *row, unsigned index)
{
	return wrap(row->group, row->first + index);
}

static inline unsigned index_of(const struct row *row, unsigned position)
{
	return wrap(row->group, position + row->group->width - row->first);
}

/* Turns a mask of indexes into one of positions. */
static inline uint64_t positions_of(const struct row *row, uint64_t indexes)
{
	unsigned width = row->group->width;

	if (!row->first)
		return indexes;
	return (indexes << row->first | indexes >> (width - row->first)) & low_bits(width);
}

static inline uint64_t indexes_of(const struct row *row, uint64_t positions)
{
	unsigned width = row->group->width;

	if (!row->first)
		return positions;
	return (positions >> row->first | positions << (width - row->first)) & low_bits(width);
}

/* NULL if the member is missing. */
static inline struct member *chunk_holder(const struct row *row, unsigned index)
{
	return row->set->holder[position_of(row, index)];
}

/* The address of a member offset in a chunk. Members of a parity group are always mapped. */
static inline char *chunk_at(const struct row *row, unsigned index, uint64_t offset)
{
	return data_at(row->group, chunk_holder(row, index), offset);
}

#endif
