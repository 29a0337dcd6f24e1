/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a group's bytes lie on its members: the arithmetic of rows, chunks and rotating parity. */
#ifndef GROUP_LAYOUT_H
#define GROUP_LAYOUT_H

#include "group/member_set.h"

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

/* The row that holds a group offset. */
static inline uint64_t row_of(const struct group *group, uint64_t offset)
{
	return divide(offset >> group->row_shift, group->by_data_members);
}

/* Where a log cell lies, from the start of a member. */
static inline uint64_t cell_offset(const struct group *group, unsigned cell)
{
	return group->log_offset + cell * CELL_BYTES;
}

/* The address of a member offset on a mapped member. */
static inline char *data_at(const struct group *group, const struct member *member, uint64_t offset)
{
	return member->base + group->data_offset + offset;
}

/* `position` modulo the width, for a position below twice the width. */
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

/* A run of the group's bytes that lie together on one member. */
struct spot {
	unsigned position;
	struct span span;
};

/* Where a thread on `node` reads a group offset from, and how far that run goes. */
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

#endif
