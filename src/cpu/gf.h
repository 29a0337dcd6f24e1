/* SPDX-License-Identifier: BSD-3-Clause */
/* Multiplication in GF(256) modulo 0x11d by shifts and XOR, for code with no byte shuffle. */
#ifndef CPU_GF_H
#define CPU_GF_H

#include "cpu/target.h"

/* The modulus without its top bit. */
#define GF_REDUCTION 0x1d

/* Defines a product of each byte and `coefficient`, given `twice`, which doubles each byte. */
#define DEFINE_SHIFT_MULTIPLY(name, type, twice)                                                   \
	INLINE type name(type value, uint8_t coefficient)                                          \
	{                                                                                          \
		type product = { 0 };                                                              \
                                                                                                   \
		for (unsigned bits = coefficient; bits; bits >>= 1) {                              \
			if (bits & 1)                                                              \
				product ^= value;                                                  \
			value = twice(value);                                                      \
		}                                                                                  \
		return product;                                                                    \
	}

INLINE uint64_t word_twice(uint64_t value)
{
	uint64_t top_bits = value & UINT64_C(0x8080808080808080);

	return ((value ^ top_bits) << 1) ^ ((top_bits >> 7) * GF_REDUCTION);
}

DEFINE_SHIFT_MULTIPLY(word_multiply, uint64_t, word_twice)

#endif
