// SPDX-License-Identifier: BSD-3-Clause
#include "layout.h"

#include "workload.h"

const struct layout layouts[LAYOUT_COUNT] = {
	{ .level = PMRAID_LEVEL_0, .members = 4, .data_members = 4 },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 4, .data_members = 4 },
	{ .level = PMRAID_LEVEL_1, .members = 2, .data_members = 1 },
	{ .level = PMRAID_LEVEL_4, .members = 5, .data_members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 5, .data_members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 6, .data_members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4, .data_members = 2 },
};

struct layout layout_of(enum pmraid_level level, unsigned members)
{
	struct layout layout = layouts[0];
	unsigned redundant;

	for (unsigned i = 0; i < LAYOUT_COUNT; i++)
		if (layouts[i].level == level)
			layout = layouts[i];
	if (!members)
		return layout;
	if (level == PMRAID_LEVEL_1)
		redundant = members - 1;
	else if (level == PMRAID_LEVEL_10)
		redundant = members / 2;
	else
		redundant = layout.members - layout.data_members;
	layout.members = members;
	/* Too few members are for pmraid_create() to refuse. */
	layout.data_members = members > redundant ? members - redundant : 1;
	return layout;
}
