/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/sysfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

void sysfs_path(mode_t type, dev_t device, const char *entry, char path[SYSFS_PATH_BYTES])
{
	(void)snprintf(path, SYSFS_PATH_BYTES, "/sys/dev/%s/%u:%u%s",
		       type == S_IFCHR ? "char" : "block", major(device), minor(device), entry);
}

/* The last part of a link's target, or with `parent` the part before it. */
static bool link_name(const char *link, bool parent, char name[DEVICE_NAME_BYTES])
{
	char target[PATH_MAX];
	ssize_t len = readlink(link, target, sizeof(target) - 1);
	char *slash;

	if (len < 0)
		return false;
	target[len] = '\0';
	slash = strrchr(target, '/');
	if (slash && parent) {
		*slash = '\0';
		slash = strrchr(target, '/');
	}
	return slash && snprintf(name, DEVICE_NAME_BYTES, "%s", slash + 1) < DEVICE_NAME_BYTES;
}

bool sysfs_link_name(const char *link, char name[DEVICE_NAME_BYTES])
{
	return link_name(link, false, name);
}

bool sysfs_read(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len;

	if (fd < 0)
		return false;
	len = read(fd, text, size - 1);
	close(fd);
	if (len < 0)
		return false;
	text[len] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return true;
}

bool sysfs_is_partition(dev_t device)
{
	char path[SYSFS_PATH_BYTES];

	sysfs_path(S_IFBLK, device, "/partition", path);
	return access(path, F_OK) == 0;
}

bool sysfs_device_name(mode_t type, dev_t device, char name[DEVICE_NAME_BYTES])
{
	char path[SYSFS_PATH_BYTES];

	sysfs_path(type, device, "", path);
	return link_name(path, type == S_IFBLK && sysfs_is_partition(device), name);
}

bool sysfs_is_dax_device(const struct stat *status)
{
	char path[SYSFS_PATH_BYTES];
	char subsystem[DEVICE_NAME_BYTES];

	if (!S_ISCHR(status->st_mode))
		return false;
	sysfs_path(S_IFCHR, status->st_rdev, "/subsystem", path);
	return link_name(path, false, subsystem) && strcmp(subsystem, "dax") == 0;
}

bool sysfs_is_pmem_disk(dev_t device, char name[DEVICE_NAME_BYTES])
{
	return sysfs_device_name(S_IFBLK, device, name) && strncmp(name, "pmem", 4) == 0;
}
