/* SPDX-License-Identifier: BSD-3-Clause */
/* Clearing poison from a member's pages. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "format/state.h"
#include "member/file/backing.h"
#include "platform/badblocks.h"

uint64_t file_page_bytes(void)
{
	return max64((uint64_t)sysconf(_SC_PAGESIZE), BLOCK_BYTES);
}

static int clear_device(const struct member *member, uint64_t offset, uint64_t len)
{
	/* Only a namespace keeps a list of bad blocks. */
	int err = backing_of(member)->spans_namespace
			  ? badblocks_clear(backing_of(member)->device, offset, len)
			  : 0;

	if (!err)
		return 0;
	return refuse(
		err,
		"cannot clear the bad blocks of %s: %s; that needs root, and firmware that can",
		member->path, error_text(err));
}

/*
 * Since Linux 5.19, writing a whole page of a DAX file through the driver clears it where it lies.
 * That needs no free space, and keeps the huge page around it.
 * Return: whether every block was written and then read back.
 */
static bool overwrite(const struct member *member, uint64_t offset, uint64_t len)
{
	int fd = backing_of(member)->fd;
	char block[BLOCK_BYTES];

	if (!backing_of(member)->map_sync || space_check_limit(member->path, offset + len))
		return false;
	for (uint64_t at = offset; at < offset + len; at += sizeof(block)) {
		memset(block, 0, sizeof(block));
		if (pwrite(fd, block, sizeof(block), (off_t)at) != (ssize_t)sizeof(block) ||
		    pread(fd, block, sizeof(block), (off_t)at) != (ssize_t)sizeof(block))
			return false;
	}
	return !fsync(fd);
}

static int clear_file(const struct member *member, uint64_t offset, uint64_t len)
{
	int fd = backing_of(member)->fd;
	int err;

	if (overwrite(member, offset, len))
		return 0;
	while (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)len))
		if (errno != EINTR)
			return path_error(errno, "punch a hole in", member->path);
	/* The size is kept so that a truncation at this moment is still noticed. */
	err = space_reserve(member, offset, len, FALLOC_FL_KEEP_SIZE);
	/*
	 * The poison is gone even without space, and the next store finds out that there is none.
	 */
	if (means_no_space(err))
		err = 0;
	if (!err && fsync(fd))
		err = path_error(errno, "sync", member->path);
	return err;
}

int file_clear(struct member *member, uint64_t offset, uint64_t len)
{
	int err;

	if (!fits(offset, len, member->bytes) || (offset | len) % file_page_bytes())
		return refuse(-EINVAL, "only whole pages within %s can be cleared", member->path);
	if (file_has_vanished(member))
		return refuse(-EIO, "%s has shrunk or gone away; replace it", member->path);
	if (!len)
		return 0;
	err = backing_of(member)->is_device ? clear_device(member, offset, len)
					    : clear_file(member, offset, len);
	if (err)
		return err;
	err = mapping_refresh(member, offset, len);
	return err ? path_error(-err, "map", member->path) : 0;
}
