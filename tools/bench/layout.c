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
