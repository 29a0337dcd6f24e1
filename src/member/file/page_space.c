/* SPDX-License-Identifier: BSD-3-Clause */
/* Getting space for one page after a fault, or else putting DRAM in its place. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancel.h"
#include "member/file/backing.h"
#include "member/load.h"

/* A fault may need space for a whole huge page, and for the file system's own records. */
#define NEARLY_FULL_BYTES (16 * MIB)

/* Return: 0, or errno. */
static int allocate(const struct member *member, int mode, uint64_t offset, uint64_t unit)
{
	uint64_t start = round_down(offset, unit);

	while (fallocate(backing_of(member)->fd, mode | FALLOC_FL_KEEP_SIZE, (off_t)start,
			 (off_t)min64(unit, member->bytes - start)))
		if (errno != EINTR)
			return errno;
	return 0;
}

static bool is_hole(const struct member *member, uint64_t offset)
{
	off_t data = lseek(backing_of(member)->fd, (off_t)offset, SEEK_DATA);

	return data < 0 ? errno == ENXIO : (uint64_t)data > offset;
}

/* tmpfs needs space even to load from a hole, and none to store to a page that it has. */
static enum page_space reserve_in_memory(struct member *member, uint64_t offset)
{
	bool refused = member->access != MEMBER_WRITE || allocate(member, 0, offset, member->align);
	bool hole = refused && is_hole(member, offset);

	if (!member_faults_at(member, offset))
		return PAGE_RESERVED;
	return hole ? PAGE_NO_SPACE : PAGE_OTHER_FAULT;
}

bool space_is_nearly_gone(const struct member *member)
{
	struct statvfs status;

	return !fstatvfs(backing_of(member)->fd, &status) && status.f_blocks &&
	       (uint64_t)status.f_bavail * status.f_frsize < NEARLY_FULL_BYTES;
}

/*
 * File systems on disks need space only for stores, so a page that cannot be loaded is bad. Only a
 * store shows whether there is space: a full XFS refuses to allocate even blocks that the file has,
 * and btrfs grants blocks that it then cannot overwrite. The error of fallocate() reveals a quota.
 */
static enum page_space reserve_on_disk(struct member *member, uint64_t offset)
{
	int error = EOPNOTSUPP;
	bool scarce;

	if (member_faults_at(member, offset))
		return PAGE_OTHER_FAULT;
	scarce = space_is_nearly_gone(member);
	if (!member_store_faults_at(member, offset))
		return scarce ? PAGE_RESERVED : PAGE_OTHER_FAULT;
	if (scarce || space_is_nearly_gone(member))
		return PAGE_NO_SPACE;
	if (!backing_of(member)->map_sync)
		error = allocate(member, FALLOC_FL_UNSHARE_RANGE, offset, HUGE_PAGE_BYTES);
	if (error == EOPNOTSUPP)
		error = allocate(member, 0, offset, HUGE_PAGE_BYTES);
	if (!member_store_faults_at(member, offset))
		return PAGE_RESERVED;
	return means_no_space(error) ? PAGE_NO_SPACE : PAGE_OTHER_FAULT;
}

enum page_space file_reserve_page(struct member *member, uint64_t offset, bool to_store)
{
	DEFER_CANCELLATION();
	enum page_space space = PAGE_OTHER_FAULT;
	int saved = errno;

	if (!member->base || backing_of(member)->is_device || offset >= member->bytes)
		return PAGE_OTHER_FAULT;
	offset = round_down(offset, member->align);
	if (backing_of(member)->in_memory)
		space = reserve_in_memory(member, offset);
	else if (to_store && member->access == MEMBER_WRITE)
		space = reserve_on_disk(member, offset);
	/* What lies past the end of a file passes for a hole. */
	if (space == PAGE_NO_SPACE && file_has_vanished(member))
		space = PAGE_OTHER_FAULT;
	errno = saved;
	return space;
}

/* The copy is made aside and then moved, so that no other thread sees it half filled. */
int file_cover_page(struct member *member, uint64_t offset, const void *bytes)
{
	size_t len = member->align;
	char *copy = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int err = 0;

	if (copy == MAP_FAILED)
		return -ENOMEM;
	memcpy(copy, bytes, len);
	if (madvise(copy, len, MADV_DONTFORK) ||
	    mremap(copy, len, len, MREMAP_MAYMOVE | MREMAP_FIXED, member->base + offset) ==
		    MAP_FAILED) {
		err = -errno;
		munmap(copy, len);
	}
	return err;
}

int file_uncover_page(struct member *member, uint64_t offset)
{
	return mapping_refresh(member, offset, member->align);
}
