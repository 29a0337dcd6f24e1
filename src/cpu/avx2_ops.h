/* SPDX-License-Identifier: BSD-3-Clause */
/* The AVX2 instructions that loops.h and its parts are built from. */
#ifndef CPU_AVX2_OPS_H
#define CPU_AVX2_OPS_H

typedef __m256i vec;

#define VEC_STREAMS true
#define vec_broadcast _mm256_broadcastsi128_si256
#define vec_shuffle _mm256_shuffle_epi8
#define vec_splat _mm256_set1_epi8
#define vec_shift_right _mm256_srli_epi16
#define vec_splat_word _mm256_set1_epi64x
#define vec_add _mm256_add_epi64
#define vec_multiply_halves _mm256_mul_epu32 /* the low 32 bits of each word */
#define vec_words_right _mm256_srli_epi64
#define vec_words_left _mm256_slli_epi64
#define vec_affine _mm256_gf2p8affine_epi64_epi8 /* needs GFNI */

INLINE void vec_stream(char *media, vec value)
{
	_mm256_stream_si256((vec *)media, value);
}

#endif
