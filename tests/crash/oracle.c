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

static uint8_t *past_of(const struct oracle *oracle, unsigned index)
{
	return oracle->pasts + index * oracle->windows->total;
}

static void add_past(struct oracle *oracle, const uint8_t *bytes)
{
	uint8_t *pasts = realloc(oracle->pasts, (oracle->past_count + 1) * oracle->windows->total);

	if (!pasts)
		abort();
	oracle->pasts = pasts;
	memcpy(past_of(oracle, oracle->past_count++), bytes, oracle->windows->total);
}

static void drop_past(struct oracle *oracle, unsigned index)
{
	oracle->stale_count -= index < oracle->stale_count;
	memmove(past_of(oracle, index), past_of(oracle, index + 1),
		(--oracle->past_count - index) * oracle->windows->total);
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
		while (oracle->past_count < from->past_count)
			add_past(oracle, past_of(from, oracle->past_count));
		oracle->stale_count = oracle->past_count;
		oracle->copy_at = from->copy_at;
		oracle->copy_len = from->copy_len;
	} else {
		memset(oracle->old, 0, 2 * windows->total);
	}
}

void oracle_free(struct oracle *oracle)
{
	free(oracle->old);
	free(oracle->pasts);
}

static bool is_a_ragged_end_of_the_copy(const struct oracle *oracle, size_t word)
{
	size_t start = oracle->copy_at;
	size_t end = start + oracle->copy_len;

	return start < word + WORD && word < end && (word < start || end < word + WORD);
}

/* A word that has turned out as in some past changes places with that. Others have no pasts. */
static void revise_pasts(struct oracle *oracle, const uint8_t *found)
{
	if (oracle->copy_len && oracle->stale_count == oracle->past_count) {
		add_past(oracle, oracle->old);
		oracle->stale_count++;
	}
	for (size_t at = 0; at < oracle->windows->total; at += WORD) {
		bool is_past = is_a_ragged_end_of_the_copy(oracle, at);

		if (!memcmp(found + at, oracle->old + at, WORD))
			continue;
		for (unsigned i = 0; i < oracle->past_count; i++)
			is_past |= !memcmp(found + at, past_of(oracle, i) + at, WORD);
		for (unsigned i = 0; i < oracle->past_count; i++)
			if (!is_past || !memcmp(found + at, past_of(oracle, i) + at, WORD))
				memcpy(past_of(oracle, i) + at,
				       (is_past ? oracle->old : found) + at, WORD);
	}
}

static void write_over_pasts(struct oracle *oracle)
{
	for (unsigned i = 0; i < oracle->flight.count; i++) {
		size_t at = oracle->flight.extents[i].at;

		for (unsigned past = 0; past < oracle->past_count; past++)
			memcpy(past_of(oracle, past) + at, oracle->new + at,
			       oracle->flight.extents[i].len);
	}
}

void oracle_resolve(struct oracle *oracle, const uint8_t *bytes)
{
	if (bytes == oracle->new)
		write_over_pasts(oracle);
	else if (oracle->past_count)
		revise_pasts(oracle, bytes);
	memcpy(oracle->old, bytes, oracle->windows->total);
	memcpy(oracle->new, oracle->old, oracle->windows->total);
	oracle->flight.count = 0;
}

void oracle_loosen(struct oracle *oracle)
{
	add_past(oracle, oracle->old);
	memcpy(oracle->old, oracle->new, oracle->windows->total);
	oracle->flight.count = oracle->flight.flags = 0;
}

void oracle_tighten(struct oracle *oracle, size_t at, size_t len)
{
	for (unsigned i = oracle->past_count; i--;) {
		memcpy(past_of(oracle, i) + at, oracle->old + at, len);
		if (!memcmp(past_of(oracle, i), oracle->old, oracle->windows->total))
			drop_past(oracle, i);
	}
}

void oracle_settle(struct oracle *oracle)
{
	while (oracle->stale_count)
		drop_past(oracle, 0);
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

static const char *judge(const struct oracle *oracle, const uint8_t *found, size_t *at)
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

static void excuse_bytes(const struct oracle *oracle, uint8_t *found, size_t word)
{
	for (size_t at = word; at < word + WORD; at++)
		for (unsigned i = 0; i < oracle->past_count; i++)
			if (found[at] == past_of(oracle, i)[at])
				found[at] = oracle->old[at];
}

/* Makes a word old if it is as in a past, but for bytes that a write's ragged end has made new. */
static bool excuse_word(const struct oracle *oracle, const uint8_t *past, uint8_t *found,
			size_t word)
{
	uint8_t excused[WORD];

	for (size_t at = word; at < word + WORD; at++) {
		if (found[at] == past[at])
			excused[at - word] = oracle->old[at];
		else if (found[at] == oracle->new[at] && in_flight(&oracle->flight, at, 1) &&
			 !in_flight(&oracle->flight, word, WORD))
			excused[at - word] = found[at];
		else
			return false;
	}
	memcpy(found + word, excused, WORD);
	return true;
}

const char *oracle_judge(const struct oracle *oracle, const uint8_t *found, size_t *at)
{
	size_t total = oracle->windows->total;
	const char *broken;
	uint8_t *excused;

	if (!oracle->past_count)
		return judge(oracle, found, at);
	excused = malloc(total);
	if (!excused)
		abort();
	memcpy(excused, found, total);
	for (size_t word = 0; word < total; word += WORD) {
		if (is_old_or_new(oracle, found, word, WORD))
			continue;
		if (is_a_ragged_end_of_the_copy(oracle, word))
			excuse_bytes(oracle, excused, word);
		for (unsigned i = 0; i < oracle->past_count; i++)
			if (excuse_word(oracle, past_of(oracle, i), excused, word))
				break;
	}
	broken = judge(oracle, excused, at);
	free(excused);
	return broken;
}
