/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The loop that spreads pages over the members of a row. Part of loops.h.
 *
 * It takes an XPLine of columns at a time. Each data member's bytes there are loaded once, and go
 * from the registers to the member, the copy, the hash, P and Q. Then P and Q go the same way.
 */
#ifndef CPU_STRIP_LOOPS_H
#define CPU_STRIP_LOOPS_H

#include "cpu/access.h"

#ifdef vec_multiply_halves
#include "cpu/hash_lines.h"
#else
/* This instruction set hashes the copy afterwards. */
#define LEAST_HASHED_BYTES SIZE_MAX
#define SCRAMBLE_BYTES SIZE_MAX
#define line_keys_at(secret, at, len, total) ((struct line_keys){ 0 })
#define line_hash_start() ((struct line_hash){ 0 })
#define line_hash_add(hash, input, lines, keys) ((void)(hash), (void)(keys))
#define line_hash_end(hash, secret, total) 0
struct line_hash {
	char unused;
};
struct line_keys {
	char unused;
};
#endif

#define MOST_SPREAD_MEMBERS 64

/* What a variant of the loop does, which the compiler knows, and where it has got to. */
struct spreading {
	bool has_q, copies;
	struct spread spread;
	size_t total; /* of each member's bytes */
	size_t at;    /* in those */
	struct line_hash *hashes;
	struct line_keys keys;
	multiplier twice;
};

INLINE void put_vecs(const struct spreading *to, unsigned index, const vec *values, size_t vecs)
{
	char *media = to->spread.media[index];

	if (__builtin_expect(media != NULL, 1)) {
		for_each_vec (i, vecs) {
			persist_store(vec_stream, media + to->at + i * VEC_BYTES, values[i],
				      VEC_STREAMS);
			/* Keeps address order, so that each line is complete before the next. */
			compiler_barrier();
		}
	}
	if (!to->copies)
		return;
	for_each_vec (i, vecs)
		vec_store(to->spread.copy + index * to->total + to->at + i * VEC_BYTES, values[i]);
	line_hash_add(&to->hashes[index], values, vecs / LINE_VECS, to->keys);
}

/* Q is found by Horner's rule, from the last member down. */
INLINE void spread_vecs(struct spreading *to, const char *page, size_t column, size_t vecs)
{
	static const char padding[XPLINE_BYTES];
	vec p[XPLINE_VECS], q[XPLINE_VECS];

	if (to->copies)
		to->keys = line_keys_at(to->spread.secret, to->at, vecs * VEC_BYTES, to->total);
	for_each_vec (i, vecs)
		p[i] = q[i] = (vec){ 0 };
	for (unsigned index = to->spread.data_members; index--;) {
		size_t from = index * to->spread.fragment_bytes + column;
		const char *src = from < to->spread.page_bytes ? page + from : padding;
		vec data[XPLINE_VECS];

		for_each_vec (i, vecs)
			data[i] = vec_load(src + i * VEC_BYTES);
		put_vecs(to, index, data, vecs);
		for_each_vec (i, vecs) {
			p[i] ^= data[i];
			if (to->has_q)
				q[i] = vec_multiply(q[i], to->twice) ^ data[i];
		}
	}
	put_vecs(to, to->spread.data_members, p, vecs);
	if (to->has_q)
		put_vecs(to, to->spread.data_members + 1, q, vecs);
	to->at += vecs * VEC_BYTES;
}

/* An XPLine has bytes of the page or padding, never both, and does not pass a scramble. */
INLINE void spread_page(struct spreading *to, const char *page)
{
	size_t fragment = to->spread.fragment_bytes;
	size_t padded_from = to->spread.page_bytes;

	while (padded_from > fragment)
		padded_from -= fragment;
	for (size_t column = 0; column < fragment;) {
		size_t left = (column < padded_from ? padded_from : fragment) - column;

		if (left >= XPLINE_BYTES &&
		    (!to->copies || to->at % SCRAMBLE_BYTES + XPLINE_BYTES <= SCRAMBLE_BYTES)) {
			spread_vecs(to, page, column, XPLINE_VECS);
			column += XPLINE_BYTES;
		} else {
			spread_vecs(to, page, column, LINE_VECS);
			column += LINE_BYTES;
		}
	}
}

INLINE void spread_pages(const struct spread *spread, bool has_q, struct line_hash *hashes)
{
	struct spreading to = { .has_q = has_q,
				.copies = hashes != NULL,
				.spread = *spread,
				.total = spread->page_count * spread->fragment_bytes,
				.hashes = hashes };

	if (has_q)
		to.twice = multiplier_for(2);
	for (size_t page = 0; page < to.spread.page_count; page++)
		spread_page(&to, to.spread.pages[page]);
	for (unsigned i = 0; !VEC_STREAMS && i < spread->data_members + spread->parities; i++)
		if (spread->flush && spread->media[i])
			persist_flush(spread->media[i], to.total);
}

static RACY void spread(const struct spread *spread)
{
	if (spread->parities > 1)
		spread_pages(spread, true, NULL);
	else
		spread_pages(spread, false, NULL);
}

static RACY void spread_hash(const struct spread *spread, uint64_t seed, uint64_t results[])
{
	size_t total = spread->page_count * spread->fragment_bytes;
	unsigned width = spread->data_members + spread->parities;
	struct line_hash hashes[MOST_SPREAD_MEMBERS];

	for (unsigned i = 0; i < width; i++)
		hashes[i] = line_hash_start();
	if (spread->parities > 1)
		spread_pages(spread, true, hashes);
	else
		spread_pages(spread, false, hashes);
	for (unsigned i = 0; i < width; i++)
		results[i] = total >= LEAST_HASHED_BYTES
				     ? line_hash_end(&hashes[i], spread->secret, total)
				     : hash(spread->copy + i * total, total, seed);
}

#endif
