/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Multiplication in GF(256) by GFNI. GFNI's own multiply is fixed to another polynomial, but a
 * product with a constant is linear, so one affine transform by an 8x8 bit matrix gives it modulo
 * 0x11d. Needs `vec`, and vec_affine() and vec_splat_word().
 */
#ifndef CPU_GF_AFFINE_H
#define CPU_GF_AFFINE_H

#include "cpu/gf.h"

/* Byte 7 - i has bit i. The instruction takes a matrix's rows in that order. */
#define IDENTITY_MATRIX UINT64_C(0x0102040810204080)

typedef vec multiplier;

/* The products of the eight single bits are the matrix's transpose, which the transform flips. */
INLINE multiplier multiplier_for(uint8_t coefficient)
{
	uint64_t products = word_multiply(IDENTITY_MATRIX, coefficient);

	return vec_affine(vec_splat_word((long long)IDENTITY_MATRIX),
			  vec_splat_word((long long)products), 0);
}

INLINE vec vec_multiply(vec value, multiplier by)
{
	return vec_affine(value, by, 0);
}

#endif
