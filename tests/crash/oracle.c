/* SPDX-License-Identifier: BSD-3-Clause */
#include "oracle.h"

#include <stdlib.h>
#include <string.h>

#define WORD 8

uint64_t window_offset(const struct windows *windows, size_t at)
{
	unsigned window = 0;

	for (; window < WINDOWS - 1 && at >= windows->len[window]; window++)
		at -= windows->len[window];
	return windows->offset[window] + at;
}

int windows_read(const struct windows *windows, struct pmraid *vol, uint8_t *out)
{
	int rc = 0;

	for (unsigned window = 0; !rc && window < WINDOWS; out += windows->len[window++])
		rc = pmraid_read(vol, out, windows->len[window], windows->offset[window]);
	return rc;
}

void oracle_init(struct oracle *oracle, const struct windows *windows, const struct oracle *from)
{
	*oracle = (struct oracle){ .windows = windows, .old = malloc(2 * windows->total) };
	if (!oracle->old)
		abort();
	oracle->new = oracle->old + windows->total;
	if (from) {
		memcpy(oracle->old, from->old, 2 * windows->total);
		oracle->flight = from->flight;
	} else {
		memset(oracle->old, 0, 2 * windows->total);
	}
}

void oracle_free(struct oracle *oracle)
{
	free(oracle->old);
}

void oracle_resolve(struct oracle *oracle, const uint8_t *bytes)
{
	memcpy(oracle->old, bytes, oracle->windows->total);
	memcpy(oracle->new, oracle->old, oracle->windows->total);
	oracle->flight.count = 0;
}

static bool in_flight(const struct flight *flight, size_t at, size_t len)
{
	for (unsigned i = 0; i < flight->count; i++)
		if (at >= flight->extents[i].at &&
		    at + len <= flight->extents[i].at + flight->extents[i].len)
			return true;
	return false;
}

static bool is_old_or_new(const struct oracle *oracle, const uint8_t *found, size_t at, size_t len)
{
	return !memcmp(found + at, oracle->old + at, len) ||
	       !memcmp(found + at, oracle->new + at, len);
}

static const char *judge_word(const struct oracle *oracle, const uint8_t *found, size_t word)
{
	const struct flight *flight = &oracle->flight;
	bool fresh = flight->flags == PMRAID_WRITE_FRESH;

	if (!fresh && in_flight(flight, word, WORD))
		return "a word in flight is neither old nor new";
	for (size_t at = word; at < word + WORD; at++) {
		if (is_old_or_new(oracle, found, at, 1))
			continue;
		if (!in_flight(flight, at, 1))
			return "a byte that was durable, or had been read, has changed";
		if (!fresh)
			return "a byte at a ragged end is neither old nor new";
	}
	return NULL;
}

static const char *judge_each_extent(const struct oracle *oracle, const uint8_t *found, size_t *at)
{
	for (unsigned i = 0; i < oracle->flight.count; i++) {
		*at = oracle->flight.extents[i].at;
		if (!is_old_or_new(oracle, found, *at, oracle->flight.extents[i].len))
			return "an atomic extent is half done";
	}
	return NULL;
}

static const char *judge_each_page(const struct oracle *oracle, const uint8_t *found, size_t *at)
{
	size_t page = oracle->windows->page_bytes;

	if (!page || oracle->flight.flags == PMRAID_WRITE_FRESH)
		return NULL;
	for (*at = 0; *at < oracle->windows->total; *at += page)
		if (in_flight(&oracle->flight, *at, page) &&
		    !is_old_or_new(oracle, found, *at, page))
			return "a page is half written";
	return NULL;
}

const char *oracle_judge(const struct oracle *oracle, const uint8_t *found, size_t *at)
{
	if (is_old_or_new(oracle, found, 0, oracle->windows->total))
		return NULL;
	for (*at = 0; *at < oracle->windows->total; *at += WORD) {
		const char *broken = is_old_or_new(oracle, found, *at, WORD)
					     ? NULL
					     : judge_word(oracle, found, *at);

		if (broken)
			return broken;
	}
	*at = oracle->flight.extents[0].at;
	if (oracle->flight.flags & PMRAID_WRITE_ATOMIC)
		return "an atomic write is half done";
	return oracle->flight.flags & PMRAID_WRITE_ATOMIC_EACH
		       ? judge_each_extent(oracle, found, at)
		       : judge_each_page(oracle, found, at);
}
