/* SPDX-License-Identifier: BSD-3-Clause */
/* The sizes and attributes that the kernel is told. */
#ifndef PMRAID_UBLK_GEOMETRY_H
#define PMRAID_UBLK_GEOMETRY_H

#include <libpmraid.h>

#include <linux/ublk_cmd.h>
#include <stdbool.h>

#define SECTOR_BYTES 512U
#define QUEUE_DEPTH 64U
#define MOST_REQUEST_BYTES (512U << 10)

struct geometry_choices {
	uint64_t block_bytes; /* logical */
	bool readonly, discard;
};

/* How many sectors of a volume of this size make whole blocks. */
uint64_t geometry_sectors(uint64_t size_bytes, const struct geometry_choices *choices);

struct ublk_params geometry_of(struct pmraid *vol, const struct pmraid_info *info,
			       const struct geometry_choices *choices);

#endif
