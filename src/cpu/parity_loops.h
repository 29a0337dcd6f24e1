/* SPDX-License-Identifier: BSD-3-Clause */
/* The loops that compute parity in DRAM. Part of loops.h. */
#ifndef CPU_PARITY_LOOPS_H
#define CPU_PARITY_LOOPS_H

#include "cpu/access.h"
#include "cpu/gf.h"

/* Stores `in` + `terms` at offset `at` of the fold. */
INLINE void fold_vecs(struct fold fold, size_t at, const vec *terms, size_t vecs)
{
	if (fold.in) {
		for_each_vec (i, vecs)
			vec_store(fold.out + at + i * VEC_BYTES,
				  terms[i] ^ vec_load(fold.in + at + i * VEC_BYTES));
	} else {
		for_each_vec (i, vecs)
			vec_store(fold.out + at + i * VEC_BYTES, terms[i]);
	}
}

INLINE void fold_products(struct fold fold, size_t at, const vec *values, size_t vecs,
			  multiplier by)
{
	for_each_vec (i, vecs) {
		vec product = vec_multiply(values[i], by);

		fold_vecs(fold, at + i * VEC_BYTES, &product, 1);
	}
}

/* Folds [at, end) of `src` without vectors. */
INLINE void fold_scalars(struct fold fold, const char *src, uint8_t coefficient, size_t at,
			 size_t end)
{
	for (; end - at >= WORD_BYTES; at += WORD_BYTES) {
		uint64_t product = word_multiply(word_load(src + at), coefficient);

		word_store(fold.out + at, fold.in ? product ^ word_load(fold.in + at) : product);
	}
	for (; at < end; at++) {
		uint64_t product = word_multiply(byte_load(src + at), coefficient);

		byte_store(fold.out + at,
			   (uint8_t)(fold.in ? product ^ byte_load(fold.in + at) : product));
	}
}

/* `base` may be NULL, for zeros. */
static RACY void multiply_add(char *dst, const char *base, const char *src, uint8_t coefficient,
			      size_t len)
{
	struct fold fold = { .in = base, .out = dst };
	size_t at = lead_bytes(src, WORD_BYTES, len);

	fold_scalars(fold, src, coefficient, 0, at);
	if (coefficient == 1) {
		for (; len - at >= VEC_BYTES; at += VEC_BYTES) {
			vec value = vec_load(src + at);

			fold_vecs(fold, at, &value, 1);
		}
	} else if (len - at >= VEC_BYTES) {
		multiplier by = multiplier_for(coefficient);

		for (; len - at >= VEC_BYTES; at += VEC_BYTES) {
			vec value = vec_load(src + at);

			fold_products(fold, at, &value, 1, by);
		}
	}
	fold_scalars(fold, src, coefficient, at, len);
}

INLINE void xor_vecs(char *dst, const char *const src[], unsigned count, size_t at, size_t vecs)
{
	const char *from = src[0] + at;
	vec sum[XPLINE_VECS];

	for_each_vec (i, vecs)
		sum[i] = vec_load(from + i * VEC_BYTES);
	for (unsigned source = 1; source < count; source++) {
		from = src[source] + at;
		for_each_vec (i, vecs)
			sum[i] ^= vec_load(from + i * VEC_BYTES);
	}
	for_each_vec (i, vecs)
		vec_store(dst + at + i * VEC_BYTES, sum[i]);
}

INLINE void xor_scalars(char *dst, const char *const src[], unsigned count, size_t at, size_t end)
{
	for (; end - at >= WORD_BYTES; at += WORD_BYTES) {
		uint64_t sum = 0;

		for (unsigned source = 0; source < count; source++)
			sum ^= word_load(src[source] + at);
		word_store(dst + at, sum);
	}
	for (; at < end; at++) {
		uint8_t sum = 0;

		for (unsigned source = 0; source < count; source++)
			sum ^= byte_load(src[source] + at);
		byte_store(dst + at, sum);
	}
}

static RACY void xor_all(char *dst, const char *const src[], unsigned count, size_t len)
{
	size_t at = lead_bytes(src[0], WORD_BYTES, len);

	xor_scalars(dst, src, count, 0, at);
	for (; len - at >= XPLINE_BYTES; at += XPLINE_BYTES)
		xor_vecs(dst, src, count, at, XPLINE_VECS);
	for (; len - at >= VEC_BYTES; at += VEC_BYTES)
		xor_vecs(dst, src, count, at, 1);
	xor_scalars(dst, src, count, at, len);
}

#endif
