/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/parity.h"

#include <isa-l/erasure_code.h>

#include "group/span.h"

/* In GF(256) modulo 0x11d. */
const uint8_t powers_of_two[MAX_SLOTS] = {
	0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1d, 0x3a, 0x74, 0xe8, 0xcd,
	0x87, 0x13, 0x26, 0x4c, 0x98, 0x2d, 0x5a, 0xb4, 0x75, 0xea, 0xc9, 0x8f, 0x03,
	0x06, 0x0c, 0x18, 0x30, 0x60, 0xc0, 0x9d, 0x27, 0x4e, 0x9c, 0x25, 0x4a, 0x94,
	0x35, 0x6a, 0xd4, 0xb5, 0x77, 0xee, 0xc1, 0x9f, 0x23, 0x46, 0x8c, 0x05, 0x0a,
	0x14, 0x28, 0x50, 0xa0, 0x5d, 0xba, 0x69, 0xd2, 0xb9, 0x6f, 0xde, 0xa1
};

void sum_evaluate(const struct kernel *kernel, const struct sum *sum, size_t len, char *out)
{
	unsigned char tables[32 * COUNT_OF(sum->terms)];
	bool all_ones = true;

	for (unsigned i = 0; i < sum->count; i++)
		all_ones &= sum->coefficients[i] == 1;
	if (!sum->count) {
		memset(out, 0, len);
	} else if (all_ones) {
		kernel->xor_all(out, sum->terms, sum->count, len);
	} else {
		ec_init_tables((int)sum->count, 1, (unsigned char *)sum->coefficients, tables);
		ec_encode_data((int)len, (int)sum->count, 1, tables, (unsigned char **)sum->terms,
			       (unsigned char **)&out);
	}
}

/*
 * Finds the multiples of P and Q whose sum holds the wanted multiple of each missing data chunk.
 * What else that sum holds is cancelled with the data that is there.
 */
static bool solve(const struct row *row, const uint8_t wanted[], uint64_t usable,
		  uint8_t factors[2])
{
	unsigned data_members = row->group->data_members;
	uint64_t missing = low_bits(data_members) & ~usable;
	uint64_t parities = usable >> data_members;
	bool needed = false;
	unsigned x;

	factors[0] = factors[1] = 0;
	for_each_bit (x, missing)
		needed |= wanted[x] != 0;
	if (!needed)
		return true;
	if (count_bits(missing) > count_bits(parities))
		return false;
	x = lowest_bit(missing);
	if (missing != bit(x)) {
		unsigned y = lowest_bit(missing & ~bit(x));

		factors[1] =
			gf_mul(wanted[x] ^ wanted[y], gf_inv(powers_of_two[x] ^ powers_of_two[y]));
		factors[0] = wanted[x] ^ gf_mul(factors[1], powers_of_two[x]);
	} else if (parities & 1) {
		factors[0] = wanted[x];
	} else {
		factors[1] = gf_mul(wanted[x], gf_inv(powers_of_two[x]));
	}
	return true;
}

bool parity_combine(const struct row *row, const uint8_t wanted[], uint64_t usable,
		    struct span span, char *out)
{
	unsigned data_members = row->group->data_members;
	uint8_t factors[2];
	struct sum sum;
	unsigned index;

	if (!solve(row, wanted, usable, factors))
		return false;
	sum.count = 0;
	for_each_bit (index, usable) {
		uint8_t factor;

		if (index >= data_members)
			factor = factors[index > data_members];
		else
			factor = wanted[index] ^ factors[0] ^
				 (factors[1] ? gf_mul(factors[1], powers_of_two[index]) : 0);
		sum_add(&sum, factor, chunk_at(row, index, span.offset));
	}
	sum_evaluate(row->group->key.kernel, &sum, span.len, out);
	return true;
}

/* Chunk `index` from the `usable` ones, leaving out the data chunks that are not `counted`. */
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

/* The chunks that differ from what the first ones, as many as the data, make them. */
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
	/* With two parities to spare, the others agree without the one that is wrong. */
	for_each_bit (index,
		      differing && count_bits(indexes) > group->data_members + 1 ? indexes : 0) {
		*proved = !disagreeing(&row, indexes & ~bit(index), span);
		if (*proved)
			return bit(position_of(&row, index));
	}
	return positions_of(&row, differing);
}

static void parity_prefetch(const struct group *group, const struct member_set *set,
			    const struct piece *piece)
{
	struct row row = row_at(group, set, piece->row);
	struct spot spot = group_spot(group, set, 0, piece->offset);

	if (piece->len == row_bytes(group))
		return;
	if (set->holder[spot.position])
		prefetch_start(data_at(group, set->holder[spot.position], spot.span.offset),
			       piece->len);
	for (unsigned index = group->data_members; index < group->width; index++)
		if (chunk_holder(&row, index))
			prefetch_start(chunk_at(&row, index, spot.span.offset), piece->len);
}

const struct group_ops parity_ops = {
	.prefetch = parity_prefetch,
	.write = parity_write,
	.compute = parity_compute,
	.zero_fill = parity_zero_fill,
	.find_mismatch = parity_find_mismatch,
	.replay = parity_replay,
};
