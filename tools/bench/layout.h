/* SPDX-License-Identifier: BSD-3-Clause */
/* The volume that stands for each level. */
#ifndef BENCH_LAYOUT_H
#define BENCH_LAYOUT_H

#include <libpmraid.h>

struct layout {
	enum pmraid_level level;
	unsigned members;
	unsigned data_members; /* how many members' worth of capacity the volume has */
	uint64_t chunk_bytes;  /* 0: the library's default */
};

#define LAYOUT_COUNT 7
extern const struct layout layouts[LAYOUT_COUNT];

#endif
