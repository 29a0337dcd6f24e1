/* SPDX-License-Identifier: BSD-3-Clause */
/* For atomic blocks: cutting a request into writes that no crash can tear within a block. */
#ifndef PMRAID_BLOCKDEV_BLOCKS_H
#define PMRAID_BLOCKDEV_BLOCKS_H

#include <libpmraid.h>

#define BLOCK_BYTES 4096

struct slice {
	uint64_t len;
	unsigned flags; /* PMRAID_WRITE_* */
};

/* The first write of a request for @len bytes at @offset. It ends with a block, or the request. */
struct slice blocks_first_slice(const struct pmraid_info *info, uint64_t offset, uint64_t len);

/* Makes all of those writes. A NULL @buf stands for zeros. Returns as pmraid_write() does. */
int blocks_write(struct pmraid *vol, const struct pmraid_info *info, const char *buf, uint64_t len,
		 uint64_t offset);

#endif
