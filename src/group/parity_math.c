/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums of a row's chunks in GF(256), with parity solved for the data that is missing. */
#include "group/parity_math.h"

#include <isa-l/erasure_code.h>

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
 * That sum also holds multiples of the data that is present, which the caller cancels.
 */
static bool solve(const struct row *row, const uint8_t wanted[], uint64_t usable,
		  uint8_t factors[2])
{
	unsigned data_members = row->group->data_members;
	uint64_t missing = low_bits(data_members) & ~usable;
	/* NOLINTNEXTLINE(*.BitwiseShift): a group with parity has at most 63 data members */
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
