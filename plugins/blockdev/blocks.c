// SPDX-License-Identifier: BSD-3-Clause
#include "blocks.h"

/* A page that holds whole blocks is atomic in a plain write, so only ragged ends need the log. */
static struct slice slice_by_pages(uint64_t page, uint64_t offset, uint64_t len)
{
	uint64_t head = (page - offset % page) % page;

	if (len < head + page)
		return (struct slice){ len, PMRAID_WRITE_ATOMIC };
	if (head)
		return (struct slice){ head, PMRAID_WRITE_ATOMIC };
	return (struct slice){ len - len % page, 0 };
}

struct slice blocks_first_slice(const struct pmraid_info *info, uint64_t offset, uint64_t len)
{
	uint64_t most = info->atomic_max_bytes - info->atomic_max_bytes % BLOCK_BYTES;

	if (info->page_bytes >= BLOCK_BYTES)
		return slice_by_pages(info->page_bytes, offset, len);
	return (struct slice){ len <= most ? len : most - offset % most, PMRAID_WRITE_ATOMIC };
}

int blocks_write(struct pmraid *vol, const struct pmraid_info *info, const char *buf, uint64_t len,
		 uint64_t offset)
{
	int err = 0;

	for (uint64_t done = 0; !err && done < len;) {
		uint64_t at = offset + done;
		struct slice slice = blocks_first_slice(info, at, len - done);

		err = buf ? pmraid_write(vol, buf + done, slice.len, at, slice.flags)
			  : pmraid_zero(vol, slice.len, at, slice.flags);
		done += slice.len;
	}
	return err;
}
