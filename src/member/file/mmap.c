/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's one mapping for I/O, and further mappings of the same bytes. */
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/address_space.h"
#include "base/bits.h"
#include "base/error.h"
#include "member/file/backing.h"

static int measure(struct member *member)
{
	uint64_t size = backing_of(member)->device_bytes;
	struct stat status;

	if (!backing_of(member)->is_device) {
		if (fstat(backing_of(member)->fd, &status))
			return path_error(errno, "measure", member->path);
		size = (uint64_t)status.st_size;
		member->device = status.st_dev;
		member->inode = status.st_ino;
	}
	member->bytes = round_down(size, member->align);
	if (!member->bytes)
		return refuse(-ENODATA,
			      "%s holds only %" PRIu64
			      " bytes, too few for a member; check the path",
			      member->path, size);
	return 0;
}

/* What one page of page table entries maps: 2 MiB where pages are 4 KiB. */
static uint64_t huge_page_bytes(void)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);

	return page * (page / sizeof(uint64_t));
}

static void populate(const struct member *member, char *base, uint64_t bytes)
{
	bool write = member->access == MEMBER_WRITE && !member->sync;

	/* Whatever madvise() leaves out (everything, before Linux 5.14) faults in on first use. */
	(void)madvise(base, bytes, write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

/*
 * pmem2_map_new() is not used: it changes the working directory, lets an environment variable turn
 * flushing off, aborts when memory is short, and crashes on a dax device that has no namespace.
 */
int file_map_whole(const struct member *member, uint64_t bytes, bool prefault, char **base)
{
	char *reserved;
	int err;

	forks_pause();
	reserved = address_space_reserve(bytes, max64(member->align, huge_page_bytes()), 0);
	err = reserved ? file_map_at(member, reserved, 0, bytes, member->access == MEMBER_WRITE)
		       : -errno;
	if (!err)
		*base = reserved;
	else if (reserved)
		munmap(reserved, bytes);
	forks_resume();
	if (!err && prefault)
		populate(member, reserved, bytes);
	return err ? path_error(-err, "map", member->path) : 0;
}

int mapping_create(struct member *member)
{
	int err = measure(member);

	return err ? err : file_map_whole(member, member->bytes, false, &member->base);
}

void mapping_destroy(struct member *member)
{
	if (!member->base || backing_is_inherited(backing_of(member)))
		return;
	forks_pause();
	munmap(member->base, member->bytes);
	member->base = NULL;
	forks_resume();
}

int file_map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write)
{
	int sharing = backing_of(member)->map_sync ? MAP_SHARED_VALIDATE | MAP_SYNC : MAP_SHARED;
	int saved = errno;
	int err = 0;

	if (mmap(addr, len, PROT_READ | (write ? PROT_WRITE : 0), sharing | MAP_FIXED,
		 backing_of(member)->fd, (off_t)offset) == MAP_FAILED ||
	    madvise(addr, len, MADV_DONTFORK))
		err = -errno;
	errno = saved;
	return err;
}

int mapping_refresh(struct member *member, uint64_t offset, uint64_t len)
{
	uint64_t start = round_down(offset, member->align);
	uint64_t end = round_up(offset + len, member->align);
	int err;

	forks_pause();
	err = file_map_at(member, member->base + start, start, end - start,
			  member->access == MEMBER_WRITE);
	forks_resume();
	return err;
}

static bool cover_with_zeros(const struct member *member, int protection)
{
	return mmap(member->base, member->bytes, protection,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void mapping_replace_with_zeros(struct member *member)
{
	/* Strict overcommit may refuse that many writable pages, but never read-only ones. */
	if (member->base && !backing_is_inherited(backing_of(member)) &&
	    !cover_with_zeros(member, PROT_READ | PROT_WRITE))
		(void)cover_with_zeros(member, PROT_READ);
}

void file_prefault(struct member *member)
{
	if (backing_of(member)->fd >= 0)
		populate(member, member->base, member->bytes);
}
