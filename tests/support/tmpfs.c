/* SPDX-License-Identifier: BSD-3-Clause */
#include "tmpfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

static bool become_root_of_a_namespace(void)
{
	char users[32], groups[32];

	(void)snprintf(users, sizeof(users), "0 %u 1", getuid());
	(void)snprintf(groups, sizeof(groups), "0 %u 1", getgid());
	return !unshare(CLONE_NEWUSER | CLONE_NEWNS) && put("/proc/self/setgroups", "deny") &&
	       put("/proc/self/uid_map", users) && put("/proc/self/gid_map", groups);
}

bool tmpfs_mount(const char *dir, uint64_t bytes)
{
	char options[32];

	(void)snprintf(options, sizeof(options), "size=%" PRIu64, bytes);
	return (!unshare(CLONE_NEWNS) || become_root_of_a_namespace()) &&
	       !mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) &&
	       !mount("tmpfs", dir, "tmpfs", 0, options);
}

void tmpfs_limit(const char *dir, uint64_t free_bytes)
{
	struct statvfs status;
	char options[32];

	assert_sys(statvfs(dir, &status));
	(void)snprintf(options, sizeof(options), "size=%" PRIu64,
		       (status.f_blocks - status.f_bfree) * status.f_frsize + free_bytes);
	assert_sys(mount("tmpfs", dir, "tmpfs", MS_REMOUNT, options));
}

void dig_holes(int fd, uint64_t from)
{
	static const char zeros[PAGE_BYTES];
	char page[PAGE_BYTES];
	uint64_t start = from;

	for (uint64_t at = from; at <= MEMBER_BYTES; at += sizeof(page)) {
		if (pread(fd, page, sizeof(page), (off_t)at) > 0 &&
		    !memcmp(page, zeros, sizeof(page)))
			continue;
		if (at > start)
			assert_sys(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					     (off_t)start, (off_t)(at - start)));
		start = at + sizeof(page);
	}
}
