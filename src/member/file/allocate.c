/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding a file's holes, and allocating space for them. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "member/file/backing.h"

/* tmpfs undoes an interrupted call, so under a frequent signal a large one would never end. */
#define RESERVE_STEP_BYTES (64 * MIB)
#define STAT_BLOCK_BYTES 512
#define EXTENTS_AT_ONCE 32

int space_check_limit(const char *path, uint64_t bytes)
{
	struct rlimit limit;

	if (bytes > INT64_MAX)
		return path_error(EFBIG, "make", path);
	if (!getrlimit(RLIMIT_FSIZE, &limit) && bytes > limit.rlim_cur)
		return refuse(-EFBIG,
			      "%s needs %" PRIu64 " bytes, but files are limited to %" PRIu64
			      "; raise the limit (ulimit -f)",
			      path, bytes, (uint64_t)limit.rlim_cur);
	return 0;
}

int space_reserve(const struct member *member, uint64_t offset, uint64_t len, int mode)
{
	uint64_t step_bytes = RESERVE_STEP_BYTES;
	int fd = backing_of(member)->fd;

	while (len) {
		uint64_t step = min64(len, step_bytes);
		int error = fallocate(fd, mode, (off_t)offset, (off_t)step) ? errno : 0;

		if (error == EOPNOTSUPP) {
			/* posix_fallocate() then writes to each block, and keeps what is there. */
			int err = space_check_limit(member->path, offset + len);

			if (err)
				return err;
			error = posix_fallocate(fd, (off_t)offset, (off_t)step);
		}
		if (error == EINTR) {
			step_bytes = max64(step_bytes / 2, member->align);
			continue;
		}
		if (error)
			return path_error(error, "allocate", member->path);
		offset += step;
		len -= step;
	}
	return 0;
}

/* Before Linux 6.12, FALLOC_FL_UNSHARE_RANGE could corrupt a DAX file; a write fault never does. */
static int unshare_range(const struct member *member, uint64_t offset, uint64_t len)
{
	uint64_t start = round_down(offset, member->align);

	if (backing_of(member)->map_sync)
		return madvise(member->base + start, offset + len - start, MADV_POPULATE_WRITE) &&
				       space_is_nearly_gone(member)
			       ? path_error(ENOSPC, "allocate", member->path)
			       : 0;
	while (fallocate(backing_of(member)->fd, FALLOC_FL_UNSHARE_RANGE | FALLOC_FL_KEEP_SIZE,
			 (off_t)offset, (off_t)len))
		if (errno != EINTR)
			return path_error(errno, "allocate", member->path);
	return 0;
}

/* A pass over the ranges of a file that a store needs space for. */
struct walk {
	const struct member *member;
	uint64_t end;
	bool fills;	 /* allocate the ranges, and do not only count them */
	bool holes_only; /* pass over the blocks that the file shares */
	uint64_t bytes;
	int err;
};

static void visit(struct walk *walk, uint64_t start, uint64_t end, bool shared)
{
	end = min64(end, walk->end);
	if (start >= end || walk->err || (shared && walk->holes_only))
		return;
	walk->bytes += end - start;
	if (walk->fills)
		walk->err = shared ? unshare_range(walk->member, start, end - start)
				   : space_reserve(walk->member, start, end - start,
						   FALLOC_FL_KEEP_SIZE);
}

/* Only XFS: the others that share blocks copy on every write, so nothing can be reserved there. */
static bool can_unshare(const struct member *member)
{
	struct statfs status;

	return !fstatfs(backing_of(member)->fd, &status) && status.f_type == XFS_SUPER_MAGIC;
}

/*
 * Visits the file's holes and shared blocks, and no more: a full XFS refuses to allocate even the
 * blocks that a file has.
 * Return: false if the file system does not list a file's extents.
 */
static bool walk_extents(struct walk *walk)
{
	union {
		struct fiemap map;
		char bytes[sizeof(struct fiemap) + EXTENTS_AT_ONCE * sizeof(struct fiemap_extent)];
	} buffer = { .bytes = { 0 } };
	struct fiemap *map = &buffer.map;
	uint64_t at = 0;

	while (at < walk->end && !walk->err) {
		*map = (struct fiemap){ .fm_start = at,
					.fm_length = walk->end - at,
					.fm_extent_count = EXTENTS_AT_ONCE };
		if (ioctl(backing_of(walk->member)->fd, FS_IOC_FIEMAP, map))
			return at != 0;
		for (unsigned i = 0; i < map->fm_mapped_extents; i++) {
			const struct fiemap_extent *extent = map->fm_extents + i;
			uint64_t end = extent->fe_logical + extent->fe_length;

			visit(walk, at, extent->fe_logical, false);
			if (extent->fe_flags & FIEMAP_EXTENT_SHARED && can_unshare(walk->member))
				visit(walk, max64(at, extent->fe_logical), end, true);
			at = max64(at, end);
		}
		if (map->fm_mapped_extents < EXTENTS_AT_ONCE)
			break;
	}
	visit(walk, at, walk->end, false);
	return true;
}

/* The bytes of a file's holes, where there is no list of its extents. */
static uint64_t unallocated_bytes(const struct member *member)
{
	struct stat status;

	if (fstat(backing_of(member)->fd, &status))
		return 0;
	return member->bytes - min64(member->bytes, (uint64_t)status.st_blocks * STAT_BLOCK_BYTES);
}

bool file_is_sparse(const struct member *member)
{
	struct walk walk = { .member = member, .end = member->bytes, .holes_only = true };

	return !backing_of(member)->is_device &&
	       (walk_extents(&walk) ? walk.bytes : unallocated_bytes(member)) != 0;
}

uint64_t file_next_hole(const struct member *member, uint64_t offset)
{
	off_t found = backing_of(member)->is_device
			      ? -1
			      : lseek(backing_of(member)->fd, (off_t)offset, SEEK_HOLE);

	return found < 0 ? max64(offset, member->bytes) : (uint64_t)found;
}

uint64_t file_next_data(const struct member *member, uint64_t offset)
{
	off_t found;

	if (backing_of(member)->is_device)
		return offset;
	found = lseek(backing_of(member)->fd, (off_t)offset, SEEK_DATA);
	if (found >= 0)
		return (uint64_t)found;
	return errno == ENXIO ? max64(offset, member->bytes) : offset;
}

/* How many more bytes of storage a member will take. */
static uint64_t bytes_wanted(const struct member *member)
{
	struct walk walk = { .member = member, .end = member->bytes };

	if (backing_of(member)->is_device)
		return 0;
	if (!member->base)
		return member->bytes;
	return walk_extents(&walk) ? walk.bytes : unallocated_bytes(member);
}

/* tmpfs may be allowed more than the machine has, and filling it would wake the OOM killer. */
static uint64_t free_memory_bytes(void)
{
	FILE *file = fopen("/proc/meminfo", "re");
	uint64_t total = 0;
	char line[128];

	if (!file)
		return UINT64_MAX;
	while (fgets(line, sizeof(line), file)) {
		char *value = line;
		const char *key = strsep(&value, ":");

		if (value && (strcmp(key, "MemAvailable") == 0 || strcmp(key, "SwapFree") == 0))
			total += strtoull(value, NULL, 10) * KIB;
	}
	(void)fclose(file);
	return total ? total : UINT64_MAX;
}

int space_check_free(const struct member *member, uint64_t wanted)
{
	char directory[PATH_MAX];
	struct statvfs status;
	uint64_t free_bytes;

	split_path(member->path, directory);
	if (member->base ? fstatvfs(backing_of(member)->fd, &status) : statvfs(directory, &status))
		return path_error(errno, "find the free space for", member->path);
	/* A file system without a limit reports no blocks at all. */
	free_bytes = status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX;
	if (backing_of(member)->in_memory)
		free_bytes = min64(free_bytes, free_memory_bytes());
	if (wanted <= free_bytes)
		return 0;
	return refuse(-ENOSPC,
		      "no space for %s: the members on its file system need %" PRIu64
		      " MiB and %" PRIu64 " MiB is free; free some space or use smaller members",
		      member->path, wanted / MIB + (wanted % MIB != 0), free_bytes / MIB);
}

int file_check_space(struct member *const members[], size_t count)
{
	const struct member *first = members[0];
	uint64_t wanted = bytes_wanted(first);

	if (!wanted)
		return 0;
	for (size_t i = 1; i < count; i++)
		if (members[i]->ops == first->ops &&
		    backing_of(members[i])->file_system == backing_of(first)->file_system)
			wanted += min64(bytes_wanted(members[i]), UINT64_MAX - wanted);
	return space_check_free(first, wanted);
}

int file_allocate(struct member *member)
{
	struct walk walk = { .member = member, .end = member->bytes, .fills = true };
	int err;

	if (!bytes_wanted(member))
		return 0;
	err = file_check_space(&member, 1);
	if (err)
		return err;
	return walk_extents(&walk) ? walk.err
				   : space_reserve(member, 0, member->bytes, FALLOC_FL_KEEP_SIZE);
}

/* Where there is no list of extents, allocating may be done by writing, which would undo stores. */
int file_allocate_metadata(struct member *member)
{
	struct walk walk = { .member = member, .end = member->data_offset, .fills = true };

	if (backing_of(member)->is_device || walk_extents(&walk))
		return walk.err;
	return backing_of(member)->in_memory && unallocated_bytes(member)
		       ? space_reserve(member, 0, member->data_offset, FALLOC_FL_KEEP_SIZE)
		       : 0;
}
