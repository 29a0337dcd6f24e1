/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Multiplication in GF(256) by table: a byte shuffle looks up the product of each nibble.
 * Needs `vec`, and vec_broadcast(), vec_shuffle(), vec_splat() and vec_shift_right().
 */
#ifndef CPU_GF_SHUFFLE_H
#define CPU_GF_SHUFFLE_H

#include <isa-l/gf_vect_mul.h>

typedef struct {
	vec low, high;
} multiplier;

INLINE multiplier multiplier_for(uint8_t coefficient)
{
	__m128i tables[2];

	gf_vect_mul_init(coefficient, (unsigned char *)tables);
	return (multiplier){ .low = vec_broadcast(tables[0]), .high = vec_broadcast(tables[1]) };
}

INLINE vec vec_multiply(vec value, multiplier by)
{
	vec nibble = vec_splat(0x0f);

	return vec_shuffle(by.low, value & nibble) ^
	       vec_shuffle(by.high, vec_shift_right(value, 4) & nibble);
}

#endif
