/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The loops that store to media. All are write_range() or a part of it, which the compiler trims to
 * the outputs that each has. Part of loops.h.
 */
#ifndef CPU_STORE_LOOPS_H
#define CPU_STORE_LOOPS_H

#include "cpu/access.h"
#include "cpu/parity_loops.h"

#define TILE_BYTES ((size_t)4096)

/* Where the bytes of one source go. */
struct outputs {
	char *const *media;
	unsigned count;
	bool flush;
	bool has_p, has_q;
	uint8_t coefficient;
	struct fold p, q;
};

static RACY void store_cached(char *media, const char *src, size_t len, bool flush)
{
	copy(media, src, len, true);
	if (flush)
		persist_flush(media, len);
}

INLINE void fold_bytes(struct fold fold, size_t at, const char *bytes, uint8_t coefficient,
		       size_t len)
{
	multiply_add(fold.out + at, fold.in ? fold.in + at : NULL, bytes, coefficient, len);
}

/* Feeds less than an XPLine to several outputs from one snapshot, as the source may change. */
static RACY __attribute__((noinline)) void fan_out_ragged(struct outputs to, const char *src,
							  size_t at, size_t len)
{
	_Alignas(LINE_BYTES) char snapshot[XPLINE_BYTES];

	load(snapshot, src + at, len);
	for (unsigned member = 0; member < to.count; member++)
		store_cached(to.media[member] + at, snapshot, len, to.flush);
	if (to.has_p)
		fold_bytes(to.p, at, snapshot, 1, len);
	if (to.has_q)
		fold_bytes(to.q, at, snapshot, to.coefficient, len);
}

INLINE void write_ragged(struct outputs to, const char *src, size_t at, size_t len)
{
	if (to.count == 1 && !to.has_p)
		store_cached(to.media[0] + at, src + at, len, to.flush);
	else
		fan_out_ragged(to, src, at, len);
}

/* Streams whole lines, up to an XPLine, which are loaded once for all outputs. */
INLINE void write_vecs(struct outputs to, const char *src, size_t at, size_t vecs, multiplier by)
{
	vec xpline[XPLINE_VECS];

	for_each_vec (i, vecs)
		xpline[i] = vec_load(src + at + i * VEC_BYTES);
	for (unsigned member = 0; member < to.count; member++) {
		char *media = to.media[member] + at;

		for_each_vec (i, vecs) {
			persist_store(vec_stream, media + i * VEC_BYTES, xpline[i], VEC_STREAMS);
			/* Keeps address order, so that each line is complete before the next. */
			compiler_barrier();
		}
	}
	if (to.has_p)
		fold_vecs(to.p, at, xpline, vecs);
	if (to.has_q)
		fold_products(to.q, at, xpline, vecs, by);
}

INLINE void write_lines(struct outputs to, const char *src, size_t start, size_t end)
{
	multiplier by = { 0 };
	size_t at = start;

	if (to.has_q)
		by = multiplier_for(to.coefficient);
	for (; end - at >= XPLINE_BYTES; at += XPLINE_BYTES)
		write_vecs(to, src, at, XPLINE_VECS, by);
	for (; at < end; at += LINE_BYTES)
		write_vecs(to, src, at, LINE_VECS, by);
	if (VEC_STREAMS || !to.flush)
		return;
	for (unsigned member = 0; member < to.count; member++)
		persist_flush(to.media[member] + start, end - start);
}

INLINE void write_range(struct outputs to, const char *src, size_t len)
{
	size_t start, end;

	if (len < XPLINE_BYTES) {
		write_ragged(to, src, 0, len);
		return;
	}
	start = to.count ? lead_bytes(to.media[0], LINE_BYTES, len) : 0;
	end = len - (len - start) % LINE_BYTES;
	if (__builtin_expect(start > 0, 0))
		write_ragged(to, src, 0, start);
	write_lines(to, src, start, end);
	if (__builtin_expect(end < len, 0))
		write_ragged(to, src, end, len - end);
}

/*
 * Whether a write has no ragged end. The loops take such a write without a stack frame, whose
 * stores would queue behind the last fence, and leave the others to a function of their own.
 */
INLINE bool is_even(const char *media, size_t len)
{
	return __builtin_expect(len >= XPLINE_BYTES && !(((uintptr_t)media | len) % LINE_BYTES), 1);
}

static RACY __attribute__((noinline)) void store_any(char *media, const char *src, size_t len,
						     bool flush)
{
	write_range((struct outputs){ .media = &media, .count = 1, .flush = flush }, src, len);
}

static RACY void store(char *media, const char *src, size_t len, bool flush)
{
	if (is_even(media, len))
		write_lines((struct outputs){ .media = &media, .count = 1, .flush = flush }, src, 0,
			    len);
	else
		store_any(media, src, len, flush);
}

static RACY void stream(char *media, const char *src, size_t len, bool flush)
{
	write_lines((struct outputs){ .media = &media, .count = 1, .flush = flush }, src, 0, len);
}

static RACY __attribute__((noinline)) void store_fold_any(char *media, const char *src, size_t len,
							  bool flush, const struct fold *p,
							  const struct fold *q, uint8_t coefficient)
{
	struct outputs to = {
		.media = &media, .count = media != NULL, .flush = flush, .has_p = true, .p = *p
	};

	/* Two calls, so that the loop without Q carries none of its work. */
	if (!q) {
		write_range(to, src, len);
		return;
	}
	to.has_q = true;
	to.q = *q;
	to.coefficient = coefficient;
	write_range(to, src, len);
}

static RACY void store_fold(char *media, const char *src, size_t len, bool flush,
			    const struct fold *p, const struct fold *q, uint8_t coefficient)
{
	struct outputs to = { .media = &media, .count = 1, .flush = flush, .has_p = true, .p = *p };

	if (media && !q && is_even(media, len))
		write_lines(to, src, 0, len);
	else
		store_fold_any(media, src, len, flush, p, q, coefficient);
}

INLINE void stream_sum_lines(char *media, char *dst, struct addends addends, size_t len,
			     bool multiplies)
{
	multiplier by = { 0 };

	if (multiplies)
		by = multiplier_for(addends.coefficient);
	for (size_t at = 0; at < len; at += LINE_BYTES) {
		vec line[LINE_VECS];

		__builtin_prefetch(addends.ahead[0] + at);
		__builtin_prefetch(addends.ahead[1] + at);
		for_each_vec (i, LINE_VECS) {
			vec term = vec_load(addends.src + at + i * VEC_BYTES);

			line[i] = vec_load(addends.base + at + i * VEC_BYTES) ^
				  (multiplies ? vec_multiply(term, by) : term);
		}
		for_each_vec (i, LINE_VECS)
			vec_store(dst + at + i * VEC_BYTES, line[i]);
		for_each_vec (i, LINE_VECS)
			persist_store(vec_stream, media + at + i * VEC_BYTES, line[i], VEC_STREAMS);
	}
}

static RACY void stream_sum(char *media, char *dst, const struct addends *addends, size_t len,
			    bool flush)
{
	if (addends->coefficient == 1)
		stream_sum_lines(media, dst, *addends, len, false);
	else
		stream_sum_lines(media, dst, *addends, len, true);
	if (!VEC_STREAMS && flush)
		persist_flush(media, len);
}

/* Memory takes a page for one member faster than XPLines for several in turn. */
static RACY void mirror_by_tile(char *const media[], unsigned count, const char *src, size_t len,
				bool flush)
{
	_Alignas(LINE_BYTES) char tile[TILE_BYTES + 2 * XPLINE_BYTES];
	const struct fold snapshot = { .out = tile };

	for (size_t at = 0, bytes; at < len; at += bytes) {
		bytes = TILE_BYTES - (uintptr_t)(media[0] + at) % TILE_BYTES;
		/* An end below an XPLine joins its neighbour, as alone it would not stream. */
		if (bytes < XPLINE_BYTES)
			bytes += TILE_BYTES;
		if (bytes + XPLINE_BYTES > len - at)
			bytes = len - at;
		store_fold(media[0] + at, src + at, bytes, flush, &snapshot, NULL, 0);
		for (unsigned member = 1; member < count; member++)
			store(media[member] + at, tile, bytes, flush);
	}
}

static RACY __attribute__((noinline)) void mirror_any(char *const media[], unsigned count,
						      const char *src, size_t len, bool flush)
{
	if (count > 1 && len >= TILE_BYTES)
		mirror_by_tile(media, count, src, len, flush);
	else
		write_range((struct outputs){ .media = media, .count = count, .flush = flush }, src,
			    len);
}

static RACY void mirror(char *const media[], unsigned count, const char *src, size_t len,
			bool flush)
{
	if (count == 2 && len < TILE_BYTES && is_even(media[0], len))
		write_lines((struct outputs){ .media = media, .count = 2, .flush = flush }, src, 0,
			    len);
	else
		mirror_any(media, count, src, len, flush);
}

#endif
