/* SPDX-License-Identifier: BSD-3-Clause */
#include "suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define LONGEST_WORD 32

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each cost one. */
static unsigned edit_distance(const char *a, unsigned a_len, const char *b, unsigned b_len)
{
	unsigned cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = { 0 };

	for (unsigned i = 0; i <= LONGEST_WORD; i++)
		cost[i][0] = cost[0][i] = i;
	for (unsigned i = 1; i <= a_len; i++) {
		for (unsigned j = 1; j <= b_len; j++) {
			unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_len][b_len];
}

void suggest_consider(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_len = strlen(suggestion->typed);
	size_t len = strlen(candidate);
	size_t shared = MIN(typed_len, len);
	unsigned distance;
	bool prefix;

	if (!typed_len || typed_len > LONGEST_WORD || len > LONGEST_WORD)
		return;
	distance = edit_distance(suggestion->typed, (unsigned)typed_len, candidate, (unsigned)len);
	prefix = (shared > 2 || shared == typed_len) &&
		 !strncasecmp(suggestion->typed, candidate, shared);
	if (!prefix && (distance > 2 || distance * 2 >= MAX(typed_len, len)))
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
