/* SPDX-License-Identifier: BSD-3-Clause */
/* A timeout as people type it. All in the header, as the plugins take the same forms. */
#ifndef CLI_DURATION_H
#define CLI_DURATION_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define DURATION_MAX_MS (24 * 60 * 60 * 1000)
/* The rest of the message, after the text that was refused. */
#define DURATION_REFUSAL "is not a time from 1ms to a day; give seconds, as in 2, 0.5, 2s or 500ms"

/* Rounds to a millisecond. It does without strtod(), whose decimal point is the host program's. */
static inline bool duration_parse(const char *text, uint64_t *ms)
{
	double value = 0, weight = 1;

	for (; *text >= '0' && *text <= '9'; text++)
		value = value * 10 + (*text - '0');
	if (*text == '.') {
		for (text++; *text >= '0' && *text <= '9'; text++) {
			weight /= 10;
			value += weight * (*text - '0');
		}
	}
	text += strspn(text, " ");
	if (!*text || !strcasecmp(text, "s"))
		value *= 1000;
	else if (strcasecmp(text, "ms") != 0)
		return false;
	value += 0.5;
	if (value < 1 || value >= DURATION_MAX_MS + 1)
		return false;
	*ms = (uint64_t)value;
	return true;
}

#endif
