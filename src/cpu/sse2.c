/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel for SSE2, which is the baseline of x86-64. */
#include "cpu/gf.h"
#include "cpu/target.h"

#ifdef __x86_64__

#include <emmintrin.h>

typedef __m128i vec;
typedef uint8_t multiplier;

#define VEC_STREAMS true
#define XXH_VECTOR XXH_SSE2
#define multiplier_for(coefficient) (coefficient)

INLINE void vec_stream(char *media, vec value)
{
	_mm_stream_si128((vec *)media, value);
}

INLINE vec vec_twice(vec value)
{
	vec overflows = _mm_cmplt_epi8(value, _mm_setzero_si128());

	return _mm_add_epi8(value, value) ^ (overflows & _mm_set1_epi8(GF_REDUCTION));
}

DEFINE_SHIFT_MULTIPLY(vec_multiply, vec, vec_twice)

#include "cpu/loops.h"

static bool supported(void)
{
	__builtin_cpu_init();
	return __builtin_cpu_supports("sse2");
}

const struct kernel kernel_sse2 = KERNEL_TABLE("sse2", supported);

#endif
