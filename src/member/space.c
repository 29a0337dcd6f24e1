/* SPDX-License-Identifier: BSD-3-Clause */
/* Room for members on their file systems. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/bits.h"
#include "base/error.h"
#include "member/backing.h"

/* tmpfs undoes an interrupted call, so under a frequent signal a large one would never end. */
#define RESERVE_STEP_BYTES (64 * MIB)
#define STAT_BLOCK_BYTES 512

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
	int fd = member->backing->fd;

	while (len) {
		uint64_t step = min64(len, step_bytes);
		int error = fallocate(fd, mode, (off_t)offset, (off_t)step) ? errno : 0;

		if (error == EOPNOTSUPP) {
			/* The C library then writes to each block, and keeps what is there. */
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

/* How many more bytes of storage a member will take. */
static uint64_t bytes_wanted(const struct member *member)
{
	struct stat status;

	if (member->backing->is_device || member->link)
		return 0;
	if (!member->base)
		return member->bytes;
	if (fstat(member->backing->fd, &status))
		return 0;
	return member->bytes - min64(member->bytes, (uint64_t)status.st_blocks * STAT_BLOCK_BYTES);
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

static int check_room(const struct member *member, uint64_t wanted)
{
	char directory[PATH_MAX];
	struct statvfs status;
	uint64_t room;

	split_path(member->path, directory);
	if (member->base ? fstatvfs(member->backing->fd, &status) : statvfs(directory, &status))
		return path_error(errno, "find the free space for", member->path);
	/* A file system without a limit reports no blocks at all. */
	room = status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : UINT64_MAX;
	if (member->backing->in_memory)
		room = min64(room, free_memory_bytes());
	if (wanted <= room)
		return 0;
	return refuse(-ENOSPC,
		      "no space for %s: the members on its file system need %" PRIu64
		      " MiB and %" PRIu64 " MiB is free; free some space or use smaller members",
		      member->path, wanted / MIB + (wanted % MIB != 0), room / MIB);
}

int member_check_space(struct member *const members[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t wanted = 0;
		int err;

		if (!bytes_wanted(members[i]))
			continue;
		for (size_t j = i; j < count; j++)
			if (members[j]->backing->file_system == members[i]->backing->file_system)
				wanted += min64(bytes_wanted(members[j]), UINT64_MAX - wanted);
		err = check_room(members[i], wanted);
		if (err)
			return err;
	}
	return 0;
}

int member_allocate(struct member *member)
{
	bool has_holes = bytes_wanted(member) != 0;
	int err;

	/* On a disk the count of blocks includes metadata, so it can hide small holes. */
	if (member->backing->is_device || member->link ||
	    (!has_holes && member->backing->in_memory))
		return 0;
	err = member_check_space(&member, 1);
	return err ? err : space_reserve(member, 0, member->bytes, FALLOC_FL_KEEP_SIZE);
}
