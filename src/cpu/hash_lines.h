/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * XXH3 of whole cache lines that are already in registers, so that a loop can hash what it stores.
 * The result is that of kernel.hash(), by the formulas of xxHash's specification for long inputs.
 * Part of loops.h, for an instruction set that has vec_add(), vec_multiply_halves(),
 * vec_words_right(), vec_words_left(), vec_shuffle() and vec_broadcast().
 *
 * The state is a line of eight words. Each line of input is mixed into it with a key, which is a
 * window on the secret that slides by a word. After 16 lines the state is scrambled, and the window
 * starts again. The last line of all has a key of its own.
 */
#ifndef CPU_HASH_LINES_H
#define CPU_HASH_LINES_H

#include "cpu/access.h"

/* XXH3 treats anything shorter in another way. */
#define LEAST_HASHED_BYTES XPLINE_BYTES
#define SCRAMBLE_BYTES ((size_t)16 * LINE_BYTES)

/* Offsets in the secret. */
#define SCRAMBLE_KEY (HASH_SECRET_BYTES - LINE_BYTES)
#define LAST_LINE_KEY (SCRAMBLE_KEY - 7)
#define MERGE_KEY 11

struct line_hash {
	vec state[LINE_VECS];
};

/* The keys of a run of lines that does not pass a multiple of SCRAMBLE_BYTES. */
struct line_keys {
	const char *first, *last;
	const char *scramble; /* NULL unless the run ends with one */
};

INLINE struct line_keys line_keys_at(const char *secret, size_t at, size_t len, size_t total)
{
	const char *first = secret + at % SCRAMBLE_BYTES / LINE_BYTES * WORD_BYTES;

	if (at + len == total)
		return (struct line_keys){ first, secret + LAST_LINE_KEY, NULL };
	return (struct line_keys){ first, first + (len / LINE_BYTES - 1) * WORD_BYTES,
				   (at + len) % SCRAMBLE_BYTES ? NULL : secret + SCRAMBLE_KEY };
}

INLINE struct line_hash line_hash_start(void)
{
	static const uint64_t primes[] = { XXH_PRIME32_3, XXH_PRIME64_1, XXH_PRIME64_2,
					   XXH_PRIME64_3, XXH_PRIME64_4, XXH_PRIME32_2,
					   XXH_PRIME64_5, XXH_PRIME32_1 };
	struct line_hash hash;

	for_each_vec (i, LINE_VECS)
		hash.state[i] = vec_load((const char *)primes + i * VEC_BYTES);
	return hash;
}

INLINE vec scrambled(vec state, const char *key)
{
	vec prime = vec_splat_word(XXH_PRIME32_1);

	state ^= vec_words_right(state, 47) ^ vec_load(key);
	return vec_add(vec_multiply_halves(state, prime),
		       vec_words_left(vec_multiply_halves(vec_words_right(state, 32), prime), 32));
}

/* Each word of the state gains a product of its input's halves, and its neighbour's input. */
INLINE void line_hash_add(struct line_hash *hash, const vec *input, size_t lines,
			  struct line_keys keys)
{
	vec swap_words = vec_broadcast(_mm_set_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908));

	for_each_vec (i, LINE_VECS) {
		vec state = hash->state[i];
		vec sum = { 0 };

		for_each_vec (line, lines) {
			const char *key =
				line + 1 < lines ? keys.first + line * WORD_BYTES : keys.last;
			vec keyed = input[line * LINE_VECS + i] ^
				    *(const unaligned_vec *)(key + i * VEC_BYTES);

			state = vec_add(state,
					vec_multiply_halves(keyed, vec_words_right(keyed, 32)));
			sum = vec_add(sum, input[line * LINE_VECS + i]);
		}
		state = vec_add(state, vec_shuffle(sum, swap_words));
		hash->state[i] =
			keys.scramble ? scrambled(state, keys.scramble + i * VEC_BYTES) : state;
	}
}

INLINE uint64_t line_hash_end(const struct line_hash *hash, const char *secret, size_t total)
{
	const char *state = (const char *)hash->state;
	uint64_t result = total * XXH_PRIME64_1;

	for_each_vec (pair, LINE_BYTES / (2 * WORD_BYTES)) {
		size_t at = pair * 2 * WORD_BYTES;
		uint64_t first = word_load(state + at) ^ word_load(secret + MERGE_KEY + at);
		uint64_t second = word_load(state + at + WORD_BYTES) ^
				  word_load(secret + MERGE_KEY + at + WORD_BYTES);
		__extension__ unsigned __int128 product = (unsigned __int128)first * second;

		result += (uint64_t)product ^ (uint64_t)(product >> 64);
	}
	result = (result ^ result >> 37) * UINT64_C(0x165667919e3779f9);
	return result ^ result >> 32;
}

#endif
