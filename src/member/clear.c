/* SPDX-License-Identifier: BSD-3-Clause */
/* Clearing poison from a member's pages. */
#include <errno.h>
#include <fcntl.h>
#include <libpmem2.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "format/state.h"
#include "member/backing.h"

/* Clears the listed bad blocks, but no byte of them outside the range. */
static int clear_listed(struct pmem2_badblock_context *context, uint64_t offset, uint64_t len)
{
	struct pmem2_badblock bad;
	int err;

	while (!(err = pmem2_badblock_next(context, &bad))) {
		uint64_t start = max64(bad.offset, offset);
		uint64_t end = min64(bad.offset + bad.length, offset + len);

		if (start >= end)
			continue;
		bad = (struct pmem2_badblock){ .offset = start, .length = end - start };
		err = pmem2_badblock_clear(context, &bad);
		if (err)
			return err;
	}
	return err == PMEM2_E_NO_BAD_BLOCK_FOUND ? 0 : err;
}

static int clear_device(const struct member *member, uint64_t offset, uint64_t len)
{
	struct pmem2_badblock_context *context;
	struct pmem2_source *source;
	int err;

	if (member->persistence != PMRAID_PERSISTENCE_DAX)
		return 0; /* only namespaces keep a list */
	err = pmem2_source_from_fd(&source, member->backing->fd);
	if (!err) {
		err = pmem2_badblock_context_new(&context, source);
		if (!err) {
			err = clear_listed(context, offset, len);
			pmem2_badblock_context_delete(&context);
		}
		pmem2_source_delete(&source);
	}
	if (!err)
		return 0;
	return refuse(
		errno_of_pmem2(err),
		"cannot clear the bad blocks of %s: %s; that needs root, and firmware that can",
		member->path, error_text(errno_of_pmem2(err)));
}

/*
 * Since Linux 5.19, writing a whole page of a DAX file through the driver clears it where it lies.
 * That needs no free space, and keeps the huge page around it.
 * Return: whether every block was written and then read back.
 */
static bool overwrite(const struct member *member, uint64_t offset, uint64_t len)
{
	int fd = member->backing->fd;
	char block[BLOCK_BYTES];

	if (!member->backing->map_sync || space_check_limit(member->path, offset + len))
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
	int fd = member->backing->fd;
	int err;

	if (overwrite(member, offset, len))
		return 0;
	while (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)len))
		if (errno != EINTR)
			return path_error(errno, "punch a hole in", member->path);
	/* The size is kept so that a truncation at this moment is still noticed. */
	err = space_reserve(member, offset, len, FALLOC_FL_KEEP_SIZE);
	if (!err && fsync(fd))
		err = path_error(errno, "sync", member->path);
	return err;
}

int member_clear(struct member *member, uint64_t offset, uint64_t len)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	int err;

	if (member->access != MEMBER_WRITE)
		return refuse(-EROFS, "%s is open for reading; open it for writing to repair it",
			      member->path);
	if (!fits(offset, len, member->bytes) || (offset | len) % page)
		return refuse(-EINVAL, "only whole pages within %s can be cleared", member->path);
	if (member_has_vanished(member))
		return refuse(-EIO, "%s has shrunk or gone away; replace it", member->path);
	if (!len || member->link) /* a server clears what it can when it is written */
		return 0;
	err = member->backing->is_device ? clear_device(member, offset, len)
					 : clear_file(member, offset, len);
	return err ? err : mapping_refresh(member, offset, len);
}
