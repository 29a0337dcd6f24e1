/* SPDX-License-Identifier: BSD-3-Clause */
/* A new file, mapped by libpmem2 with its page tables filled. */
#ifndef BENCH_MAPPING_H
#define BENCH_MAPPING_H

#include <libpmem2.h>
#include <stdbool.h>
#include <stdint.h>

struct mapping {
	struct pmem2_map *map; /* NULL until it is made */
	unsigned char *base;
	pmem2_memcpy_fn copy;
	pmem2_drain_fn drain;
};

/* Both return 0, or -1 after printing why. */
int mapping_make(struct mapping *mapping, const char *path, uint64_t bytes, bool on_tmpfs);
int mapping_end(struct mapping *mapping);

#endif
