/* SPDX-License-Identifier: BSD-3-Clause */
/* Levels 4, 5 and 6: the tables of operations, and those that reconstruct and check a row. */
#include "group/parity.h"

#include "group/parity_math.h"
#include "group/span.h"
#include "group/strip.h"

/* Computes chunk `index` from the `usable` chunks. Data that is not `counted` is taken as zeros. */
static bool make_chunk(const struct row *row, unsigned index, uint64_t counted, uint64_t usable,
		       struct span span, char *out)
{
	unsigned data_members = row->group->data_members;
	uint8_t wanted[MAX_SLOTS] = { 0 };
	unsigned i;

	for_each_bit (i, counted & low_bits(data_members))
		wanted[i] =
			index < data_members ? i == index : coefficient(index - data_members, i);
	return parity_combine(row, wanted, usable, span, out);
}

static bool parity_compute(const struct group *group, const struct member_set *set, uint64_t usable,
			   unsigned position, struct span span, char *out)
{
	struct row row = row_at(group, set, span.offset >> group->row_shift);

	if (!make_chunk(&row, index_of(&row, position), UINT64_MAX, indexes_of(&row, usable), span,
			out))
		return false;
	check_tripwires(set, usable);
	return true;
}

static void parity_zero_fill(const struct group *group, const struct member_set *set,
			     uint64_t usable, unsigned position, struct span span, char *out)
{
	struct row row = row_at(group, set, span.offset >> group->row_shift);
	uint64_t known = indexes_of(&row, usable);

	make_chunk(&row, index_of(&row, position), known, known, span, out);
	check_tripwires(set, usable);
}

/*
 * Believes the first usable chunks, as many as it takes to hold the data, and computes the other
 * usable chunks from those. Return: the indexes whose bytes differ from what was computed.
 */
static uint64_t disagreeing(const struct row *row, uint64_t usable, struct span span)
{
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	uint64_t extra = usable;
	uint64_t differing = 0;
	unsigned index;

	for (unsigned i = 0; i < row->group->data_members; i++)
		extra &= extra - 1;
	for_each_bit (index, extra) {
		make_chunk(row, index, UINT64_MAX, usable & ~extra, span, block);
		if (memcmp(block, chunk_at(row, index, span.offset), span.len) != 0)
			differing |= bit(index);
	}
	return differing;
}

static uint64_t parity_find_mismatch(const struct group *group, const struct member_set *set,
				     uint64_t usable, struct span span, bool *proved)
{
	struct row row = row_at(group, set, span.offset >> group->row_shift);
	uint64_t indexes = indexes_of(&row, usable);
	uint64_t differing = disagreeing(&row, indexes, span);
	unsigned index;

	*proved = false;
	/* With two chunks to spare, a chunk is proved wrong if all the others agree without it. */
	for_each_bit (index,
		      differing && count_bits(indexes) > group->data_members + 1 ? indexes : 0) {
		*proved = !disagreeing(&row, indexes & ~bit(index), span);
		if (*proved)
			return bit(position_of(&row, index));
	}
	return positions_of(&row, differing);
}

const struct group_ops parity_ops = {
	.prefetch = parity_prefetch,
	.write = parity_write,
	.compute = parity_compute,
	.zero_fill = parity_zero_fill,
	.find_mismatch = parity_find_mismatch,
	.replay = parity_replay,
};

const struct group_ops strip_ops = {
	.prefetch = strip_prefetch,
	.write = strip_write,
	.compute = parity_compute,
	.zero_fill = parity_zero_fill,
	.find_mismatch = parity_find_mismatch,
	.replay = parity_replay,
};

const struct group_ops checked_parity_ops = {
	.prefetch = checked_parity_prefetch,
	.write = checked_parity_write,
	.compute = parity_compute,
	.zero_fill = parity_zero_fill,
	.find_mismatch = parity_find_mismatch,
	.replay = parity_replay,
};
