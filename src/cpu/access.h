/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Loads and stores of a byte, a word and a `vec`, and the copy that is built from them.
 *
 * They are volatile: the compiler may not repeat one, split one, or turn a loop into memcpy().
 */
#ifndef CPU_ACCESS_H
#define CPU_ACCESS_H

#define WORD_BYTES sizeof(uint64_t)
#define VEC_BYTES sizeof(vec)
#define LINE_VECS (LINE_BYTES / VEC_BYTES)
/* An XPLine is the 256 bytes that Optane writes at once. */
#define XPLINE_BYTES ((size_t)256)
#define XPLINE_VECS (XPLINE_BYTES / VEC_BYTES)

/*
 * Unrolled, so that an array of vectors stays in registers. Under a sanitizer that would only take
 * minutes to compile.
 */
#ifndef __clang__
#define UNROLLED PRAGMA(GCC unroll 16)
#elif __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define UNROLLED
#else
#define UNROLLED PRAGMA(clang loop unroll(full))
#endif
#define for_each_vec(i, count) UNROLLED for (size_t i = 0; (i) < (count); (i)++)

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
typedef vec unaligned_vec __attribute__((aligned(1), may_alias));

INLINE uint8_t byte_load(const char *from)
{
	return *(const volatile uint8_t *)from;
}

INLINE void byte_store(char *to, uint8_t value)
{
	*(volatile uint8_t *)to = value;
}

INLINE uint64_t word_load(const char *from)
{
	return *(const volatile unaligned_word *)from;
}

INLINE void word_store(char *to, uint64_t value)
{
	*(volatile unaligned_word *)to = value;
}

INLINE vec vec_load(const char *from)
{
	return *(const volatile unaligned_vec *)from;
}

INLINE void vec_store(char *to, vec value)
{
	*(volatile unaligned_vec *)to = value;
}

/* The distance from `pointer` to the next multiple of `unit`, but at most `len`. */
INLINE size_t lead_bytes(const char *pointer, size_t unit, size_t len)
{
	size_t lead = -(uintptr_t)pointer & (unit - 1);

	return lead < len ? lead : len;
}

/* Defines a copy of the whole units in [at, end), which returns where it stopped. */
#define DEFINE_COPY(unit, type)                                                                    \
	INLINE size_t copy_##unit##s(char *dst, const char *src, size_t at, size_t end,            \
				     bool to_media)                                                \
	{                                                                                          \
		for (; end - at >= sizeof(type); at += sizeof(type)) {                             \
			type value = unit##_load(src + at);                                        \
                                                                                                   \
			if (to_media)                                                              \
				persist_store(unit##_store, dst + at, value, false);               \
			else                                                                       \
				unit##_store(dst + at, value);                                     \
		}                                                                                  \
		return at;                                                                         \
	}

/* NOLINTBEGIN(bugprone-branch-clone): the branches differ in the recorder build. */
DEFINE_COPY(byte, uint8_t)
DEFINE_COPY(word, uint64_t)
DEFINE_COPY(vec, vec)
/* NOLINTEND(bugprone-branch-clone) */

/* Copies through the cache, aligned on the side that is media: `dst` if `to_media`, else `src`. */
INLINE void copy(char *dst, const char *src, size_t len, bool to_media)
{
	const char *media = to_media ? dst : src;
	size_t at = 0;

	if ((uintptr_t)media % VEC_BYTES) {
		at = copy_bytes(dst, src, at, lead_bytes(media, WORD_BYTES, len), to_media);
		at = copy_words(dst, src, at, lead_bytes(media, VEC_BYTES, len), to_media);
	}
	for (; !to_media && len - at >= XPLINE_BYTES; at += XPLINE_BYTES) {
		vec xpline[XPLINE_VECS];

		for_each_vec (i, XPLINE_VECS)
			xpline[i] = vec_load(src + at + i * VEC_BYTES);
		for_each_vec (i, XPLINE_VECS)
			vec_store(dst + at + i * VEC_BYTES, xpline[i]);
	}
	at = copy_vecs(dst, src, at, len, to_media);
	at = copy_words(dst, src, at, len, to_media);
	copy_bytes(dst, src, at, len, to_media);
}

static RACY void load(char *dst, const char *media, size_t len)
{
	copy(dst, media, len, false);
}

/* The most that load_ahead() prefetches. Further on, the CPU's own prefetcher does better. */
#define AHEAD_BYTES ((size_t)4096)

/* Each of the last whole lines that are copied brings in a line of `next`. */
static RACY void load_ahead(char *dst, const char *media, size_t len, const char *next,
			    size_t next_len)
{
	size_t lead = lead_bytes(media, LINE_BYTES, len);
	size_t lines = (len - lead) / LINE_BYTES;
	size_t wanted = (next_len < AHEAD_BYTES ? next_len : AHEAD_BYTES) / LINE_BYTES;
	size_t end = lead + lines * LINE_BYTES;
	size_t at = end - (lines < wanted ? lines : wanted) * LINE_BYTES;

	if (at)
		load(dst, media, at);
	for (; at < end; at += LINE_BYTES, next += LINE_BYTES) {
		__builtin_prefetch(next);
		for_each_vec (i, LINE_VECS)
			vec_store(dst + at + i * VEC_BYTES, vec_load(media + at + i * VEC_BYTES));
	}
	if (end < len)
		load(dst + end, media + end, len - end);
}

#endif
