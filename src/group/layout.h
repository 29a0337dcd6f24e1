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

static inline bool has_strips(const struct group *group)
{
	return group->strips.page_bytes;
}

static inline bool has_sums(const struct group *group)
{
	return group->sums.offset;
}

/* Whether a write needs the thread's scratch. */
static inline bool uses_scratch(const struct group *group)
{
	return group->parities || has_sums(group);
}

/* The row that holds a group offset. */
static inline uint64_t row_of(const struct group *group, uint64_t offset)
{
	const struct strips *strips = &group->strips;

	if (has_strips(group))
		return divide_large(offset >> strips->page_shift, strips->by_per_row,
				    strips->per_row);
	return divide(offset >> group->row_shift, group->by_data_members);
}

/* The member offset of the strip that has the byte `from` bytes into a row. */
static inline uint64_t strip_offset(const struct group *group, uint64_t row, uint64_t from)
{
	return row_offset(group, row) +
	       (from >> group->strips.page_shift) * group->strips.fragment_bytes;
}

/* The data chunk that has a byte of a page. */
static inline unsigned fragment_of(const struct strips *strips, uint64_t in_page)
{
	return (unsigned)divide(in_page, strips->by_fragment);
}

/* A run of a page's bytes in one data chunk. */
struct fragment {
	unsigned index;
	struct span span;
};

/* The rest of the fragment that has the byte `from` bytes into a row, without its padding. */
static inline struct fragment fragment_at(const struct group *group, uint64_t row, uint64_t from)
{
	const struct strips *strips = &group->strips;
	uint64_t in_page = from & (strips->page_bytes - 1);
	unsigned index = fragment_of(strips, in_page);
	uint64_t column = in_page - index * strips->fragment_bytes;

	return (struct fragment){ index,
				  { strip_offset(group, row, from) + column,
				    min64(strips->fragment_bytes - column,
					  strips->page_bytes - in_page) } };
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

/* group_spot() for a plain group or a mirror. */
static inline struct spot copy_spot(const struct group *group, const struct member_set *set,
				    unsigned node, uint64_t offset)
{
	const struct primary *primary = next_primary(set, offset);

	if (unlikely(primary) && primary->start <= offset)
		return (struct spot){ primary->position, { offset, primary->end - offset } };
	return (struct spot){ set->nearest[node],
			      { offset, (primary ? primary->start : group->data_bytes) - offset } };
}

/* Where a thread on `node` reads a group offset from, and how far that run goes. */
static inline struct spot group_spot(const struct group *group, const struct member_set *set,
				     unsigned node, uint64_t offset)
{
	uint64_t chunk = bit(group->row_shift);
	uint64_t column = offset & (chunk - 1);
	uint64_t row;
	unsigned index;

	if (!group->parities)
		return copy_spot(group, set, node, offset);
	row = row_of(group, offset);
	if (has_strips(group)) {
		struct fragment fragment = fragment_at(group, row, offset - row * group->row_bytes);

		return (struct spot){ wrap(group, first_data_position(group, row) + fragment.index),
				      fragment.span };
	}
	index = (unsigned)((offset >> group->row_shift) - row * group->data_members);
	return (struct spot){ wrap(group, first_data_position(group, row) + index),
			      { row_offset(group, row) + column, chunk - column } };
}

/* Which chunk of its row a position has at a member offset: data from 0, then P, then Q. */
static inline unsigned index_at(const struct group *group, unsigned position, uint64_t offset)
{
	if (!group->parities)
		return 0;
	return wrap(group, position + group->width -
				   first_data_position(group, offset >> group->row_shift));
}

/*
 * The reverse of group_spot(): the first of the group's bytes that a position has in `*span`, which
 * lies in one row, and is moved past them. Return: false if the rest is parity or padding.
 */
bool group_next_range(const struct group *group, unsigned position, struct span *span,
		      struct range *found);

#endif
