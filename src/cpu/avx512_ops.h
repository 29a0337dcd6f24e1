/* SPDX-License-Identifier: BSD-3-Clause */
/* The AVX-512 instructions that loops.h and its parts are built from. */
#ifndef CPU_AVX512_OPS_H
#define CPU_AVX512_OPS_H

typedef __m512i vec;

#define VEC_STREAMS true
#define vec_broadcast _mm512_broadcast_i32x4
#define vec_shuffle _mm512_shuffle_epi8
#define vec_splat _mm512_set1_epi8
#define vec_shift_right _mm512_srli_epi16
#define vec_splat_word _mm512_set1_epi64
#define vec_add _mm512_add_epi64
#define vec_multiply_halves _mm512_mul_epu32 /* the low 32 bits of each word */
#define vec_words_right _mm512_srli_epi64
#define vec_words_left _mm512_slli_epi64
#define vec_affine _mm512_gf2p8affine_epi64_epi8 /* needs GFNI */

INLINE void vec_stream(char *media, vec value)
{
	_mm512_stream_si512((vec *)media, value);
}

#endif
