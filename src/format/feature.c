/* SPDX-License-Identifier: BSD-3-Clause */
/* The superblock's table of feature names, to its bytes and from them into a message. */
#include "format/feature.h"

#include <stdio.h>
#include <string.h>

#include "base/bits.h"

/* An entry of the name table is the bit's number in one byte, and then its name. */
#define ENTRY_BYTES ((size_t)1 + FEATURE_NAME_BYTES)

/* A message names this many features, and counts the rest. */
#define MAX_LISTED 4

_Static_assert(sizeof("features and 60 more") + MAX_LISTED * (sizeof(",") + FEATURE_NAME_BYTES) <=
		       FEATURE_LIST_BYTES,
	       "the longest list fits");

struct features features_known(void)
{
	struct features known = { 0, 0 };

	for (const struct feature *feature = feature_table; feature->name; feature++)
		if (feature->kind == FEATURE_COMPATIBLE)
			known.compatible |= bit(feature->bit);
		else
			known.incompatible |= bit(feature->bit);
	return known;
}

size_t feature_names_bytes(uint64_t incompatible)
{
	return count_bits(incompatible) * ENTRY_BYTES;
}

/* The table has an entry for each bit that is set, the lowest first. */
static size_t entry_offset(uint64_t incompatible, unsigned number)
{
	return feature_names_bytes(incompatible & low_bits(number));
}

void feature_names_encode(char *names, uint64_t incompatible)
{
	for (const struct feature *feature = feature_table; feature->name; feature++) {
		char *entry = names + entry_offset(incompatible, feature->bit);

		if (feature->kind != FEATURE_INCOMPATIBLE || !(incompatible & bit(feature->bit)))
			continue;
		entry[0] = (char)feature->bit;
		memcpy(entry + 1, feature->name, strnlen(feature->name, FEATURE_NAME_BYTES));
	}
}

/* The length of the entry's name; 0 if the entry is another bit's, or is not safe to print. */
static int name_length(const char *entry, unsigned number)
{
	const unsigned char *name = (const unsigned char *)entry + 1;
	int len = 0;

	if ((unsigned char)entry[0] != number)
		return 0;
	for (; len < FEATURE_NAME_BYTES && name[len]; len++)
		if (name[len] <= ' ' || name[len] > '~')
			return 0;
	return len;
}

void features_list_unknown(uint64_t incompatible, const char *names, char list[FEATURE_LIST_BYTES])
{
	uint64_t unknown = incompatible & ~features_known().incompatible;
	unsigned count = count_bits(unknown);
	unsigned listed = 0;
	unsigned number;

	snprintf(list, FEATURE_LIST_BYTES, "feature%s", count > 1 ? "s" : "");
	for_each_bit (number, unknown) {
		const char *entry = names ? names + entry_offset(incompatible, number) : NULL;
		const char *before = !listed ? " " : listed + 1 < count ? ", " : " and ";
		int len = entry ? name_length(entry, number) : 0;
		size_t used = strlen(list);
		size_t room = FEATURE_LIST_BYTES - used;

		if (listed++ == MAX_LISTED) {
			snprintf(list + used, room, " and %u more", count - MAX_LISTED);
			return;
		}
		if (len)
			snprintf(list + used, room, "%s%.*s", before, len, entry + 1);
		else
			snprintf(list + used, room, "%sbit %u", before, number);
	}
}
