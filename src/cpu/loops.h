/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The template of a kernel. Each instruction set's file includes it once, after defining:
 *
 *   vec                          a register of 8 to 64 bytes, on which ^ works
 *   vec_stream(media, vec)       the aligned store for whole lines
 *   VEC_STREAMS                  whether that store bypasses the cache
 *   multiplier                   a coefficient, made ready by multiplier_for(uint8_t)
 *   vec_multiply(vec, multiplier)   each byte's product in GF(256)
 *   XXH_VECTOR                   xxHash's name for the instruction set, unless the default will do
 *
 * One that also has the operations that hash_lines.h names hashes bytes as it moves them.
 *
 * A SIGBUS handler may jump out of any loop, so none holds anything that must be released.
 */
#ifndef CPU_LOOPS_H
#define CPU_LOOPS_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cpu/access.h"
#include "cpu/parity_loops.h"
#include "cpu/store_loops.h"

#if defined(__SANITIZE_THREAD__)
#define UNDER_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_TSAN
#endif
#endif

static uint64_t hash(const void *buf, size_t len, uint64_t seed)
{
#ifdef UNDER_TSAN
	/* xxHash's own loads cannot be marked RACY, so it reads copies. */
	XXH3_state_t state;
	char part[4096];

	XXH3_INITSTATE(&state);
	XXH3_64bits_reset_withSeed(&state, seed);
	for (size_t at = 0; at < len; at += sizeof(part)) {
		size_t bytes = len - at < sizeof(part) ? len - at : sizeof(part);

		load(part, (const char *)buf + at, bytes);
		XXH3_64bits_update(&state, part, bytes);
	}
	return XXH3_64bits_digest(&state);
#else
	return XXH3_64bits_withSeed(buf, len, seed);
#endif
}

static void hash_secret(char secret[HASH_SECRET_BYTES], uint64_t seed)
{
	_Static_assert(HASH_SECRET_BYTES == XXH3_SECRET_DEFAULT_SIZE, "XXH3's format is fixed");
	XXH3_generateSecret_fromSeed(secret, seed);
}

#include "cpu/strip_loops.h"
#include "cpu/sum_loops.h"

/* `is_supported` must be compiled for the baseline, outside TARGET_BEGIN and TARGET_END. */
#define KERNEL_TABLE(kernel_name, is_supported)                                                    \
	{                                                                                          \
		.name = (kernel_name),                                                             \
		.supported = (is_supported),                                                       \
		.load = load,                                                                      \
		.load_ahead = load_ahead,                                                          \
		.load_hash = load_hash,                                                            \
		.store = store,                                                                    \
		.stream = stream,                                                                  \
		.mirror = mirror,                                                                  \
		.store_fold = store_fold,                                                          \
		.stream_sum = stream_sum,                                                          \
		.spread = spread,                                                                  \
		.spread_hash = spread_hash,                                                        \
		.xor_all = xor_all,                                                                \
		.multiply_add = multiply_add,                                                      \
		.hash_secret = hash_secret,                                                        \
		.hash = hash,                                                                      \
	}

#endif
