/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/map_count.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_LIMIT 65530
#define HEADROOM 1024
/* Counting the mappings takes a while, and so few new ones cannot starve the process. */
#define TOO_FEW_TO_COUNT 16

static uint64_t read_limit(void)
{
	FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
	uint64_t limit = DEFAULT_LIMIT;
	char text[32];

	if (!file)
		return limit;
	if (fgets(text, sizeof(text), file))
		limit = strtoull(text, NULL, 10);
	(void)fclose(file);
	return limit;
}

static uint64_t count_in_use(void)
{
	FILE *file = fopen("/proc/self/maps", "re");
	uint64_t lines = 0;

	if (!file)
		return 0;
	for (int c = getc_unlocked(file); c != EOF; c = getc_unlocked(file))
		lines += c == '\n';
	(void)fclose(file);
	return lines;
}

bool map_count_allows(uint64_t needed, uint64_t *left, uint64_t *limit)
{
	uint64_t spoken_for;

	if (needed <= TOO_FEW_TO_COUNT)
		return true;
	*limit = read_limit();
	spoken_for = count_in_use() + HEADROOM;
	*left = *limit > spoken_for ? *limit - spoken_for : 0;
	return needed <= *left;
}
