/* SPDX-License-Identifier: BSD-3-Clause */
/* The algebra of a row, in GF(256): P is the sum of the data, and Q that of 2^i times data i. */
#ifndef GROUP_PARITY_MATH_H
#define GROUP_PARITY_MATH_H

#include "group/parity_row.h"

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

/* Needs a guard if a term is on a member. */
void sum_evaluate(const struct kernel *kernel, const struct sum *sum, size_t len, char *out);

/*
 * Computes the sum of `wanted[i]` times data chunk i, reading only the `usable` indexes: parity
 * makes up for data that is missing. Needs a guard, and then check_tripwires().
 * Return: false if the usable chunks are too few.
 */
bool parity_combine(const struct row *row, const uint8_t wanted[], uint64_t usable,
		    struct span span, char *out);

#endif
