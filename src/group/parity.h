/* SPDX-License-Identifier: BSD-3-Clause */
/* The algebra of one parity row: P is the sum of the data, and Q that of 2^i times data i. */
#ifndef GROUP_PARITY_H
#define GROUP_PARITY_H

#include "group/group.h"

/* A row's chunks by index: the data from 0, then P, then Q. */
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

static inline struct member *chunk_holder(const struct row *row, unsigned index)
{
	return row->set->holder[position_of(row, index)];
}

static inline char *chunk_at(const struct row *row, unsigned index, uint64_t offset)
{
	return data_at(row->group, chunk_holder(row, index), offset);
}

extern const uint8_t powers_of_two[MAX_SLOTS];

/* What data chunk `index` is multiplied by in parity 0 (P) or 1 (Q). */
static inline uint8_t coefficient(unsigned parity, unsigned index)
{
	return parity ? powers_of_two[index] : 1;
}

/* A sum of multiples of buffers. */
struct sum {
	unsigned count;
	uint8_t coefficients[MAX_SLOTS + 1];
	const char *terms[MAX_SLOTS + 1];
};

static inline void sum_add(struct sum *sum, uint8_t factor, const char *term)
{
	sum->coefficients[sum->count] = factor;
	sum->terms[sum->count] = term;
	sum->count += factor != 0;
}

void sum_evaluate(const struct kernel *kernel, const struct sum *sum, size_t len, char *out);

/*
 * The sum of `wanted[i]` times data chunk i, reading only the `usable` indexes. Unguarded, and the
 * caller checks their tripwires. Return: false if they are too few.
 */
bool parity_combine(const struct row *row, const uint8_t wanted[], uint64_t usable,
		    struct span span, char *out);

bool parity_write(struct group *group, const struct member_set *set, const struct piece *piece);
void parity_replay(struct recovery *recovery, unsigned position, const struct record *record);

#endif
