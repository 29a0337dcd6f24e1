/* SPDX-License-Identifier: BSD-3-Clause */
/* The loop that hashes a sector while it copies it. Part of loops.h. */
#ifndef CPU_SUM_LOOPS_H
#define CPU_SUM_LOOPS_H

#include "cpu/access.h"

static RACY uint64_t load_then_hash(char *dst, const char *media, size_t len, uint64_t seed)
{
	if (dst)
		load(dst, media, len);
	return hash(dst ? dst : media, len, seed);
}

#ifdef vec_multiply_halves
#include "cpu/hash_lines.h"

INLINE void load_hash_vecs(struct line_hash *state, char *dst, const char *media, size_t at,
			   size_t vecs, struct line_keys keys)
{
	vec values[XPLINE_VECS];

	for_each_vec (i, vecs)
		values[i] = vec_load(media + at + i * VEC_BYTES);
	if (dst)
		for_each_vec (i, vecs)
			vec_store(dst + at + i * VEC_BYTES, values[i]);
	line_hash_add(state, values, vecs / LINE_VECS, keys);
}

INLINE uint64_t load_hash_lines(char *dst, const char *media, size_t len, const char *secret)
{
	struct line_hash state = line_hash_start();
	size_t at = 0;

	for (; len - at >= XPLINE_BYTES; at += XPLINE_BYTES)
		load_hash_vecs(&state, dst, media, at, XPLINE_VECS,
			       line_keys_at(secret, at, XPLINE_BYTES, len));
	for (; at < len; at += LINE_BYTES)
		load_hash_vecs(&state, dst, media, at, LINE_VECS,
			       line_keys_at(secret, at, LINE_BYTES, len));
	return line_hash_end(&state, secret, len);
}

static RACY uint64_t load_hash(char *dst, const char *media, size_t len, const char *secret,
			       uint64_t seed)
{
	if (len < LEAST_HASHED_BYTES)
		return load_then_hash(dst, media, len, seed);
	/* Two calls, so that neither loop has to test `dst`. */
	return dst ? load_hash_lines(dst, media, len, secret)
		   : load_hash_lines(NULL, media, len, secret);
}

#else

static uint64_t load_hash(char *dst, const char *media, size_t len, const char *secret,
			  uint64_t seed)
{
	(void)secret;
	return load_then_hash(dst, media, len, seed);
}

#endif
#endif
