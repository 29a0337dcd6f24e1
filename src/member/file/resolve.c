/* SPDX-License-Identifier: BSD-3-Clause */
/* From the names that people give to paths, and from paths to identities. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "member/file/backing.h"
#include "platform/mounts.h"
#include "platform/namespace.h"

/* The file that a namespace on a DAX mount stands for. */
#define NAMESPACE_FILE "pmraid.member"

struct mount_search {
	const struct namespace_info *info;
	dev_t partition; /* 0 for any part of the disk */
	dev_t device;
	bool whole;
	char directory[PATH_MAX];
};

/* Whether `name` is `prefix` and then two numbers with a dot between. */
static bool is_numbered(const char *name, const char *prefix)
{
	static const char digits[] = "0123456789";
	size_t len = strlen(prefix);

	if (strncmp(name, prefix, len) != 0)
		return false;
	name += len;
	len = strspn(name, digits);
	if (!len || name[len] != '.')
		return false;
	name += len + 1;
	len = strspn(name, digits);
	return len && !name[len + strspn(name + len, "/")];
}

static int consider_mount(const struct dax_mount *mount, void *context)
{
	struct mount_search *search = context;
	char disk[DEVICE_NAME_BYTES];

	if (!sysfs_is_pmem_disk(mount->device, disk) || strcmp(disk, search->info->device) != 0 ||
	    (search->partition && search->partition != mount->device))
		return 0;
	if (search->device && search->device != mount->device)
		return refuse(-EINVAL,
			      "/dev/%s is mounted in parts, at %s and %s; name a file on one", disk,
			      search->directory, mount->directory);
	if (!search->device || (mount->whole && !search->whole)) {
		search->device = mount->device;
		search->whole = mount->whole;
		(void)snprintf(search->directory, sizeof(search->directory), "%s",
			       mount->directory);
	}
	return 0;
}

static int resolve_namespace(const char *name, dev_t partition, char **path)
{
	struct namespace_info info;
	struct mount_search search = { .info = &info, .partition = partition };
	int err = namespace_find(name, &info);

	if (!err)
		err = namespace_check_mode(&info);
	if (err)
		return err;
	if (info.mode == PMRAID_MODE_DEVDAX)
		return join_path("/dev", info.device, path);
	err = dax_mounts_visit(consider_mount, &search);
	if (err)
		return err;
	if (search.device)
		return join_path(search.directory, NAMESPACE_FILE, path);
	return namespace_refuse_unmounted(&info);
}

/* A missing node alone would not say why a dax device cannot be used. */
static int check_dax_node(const char *path)
{
	const char *name = path + strlen("/dev/");
	struct namespace_info info;

	if (strncmp(path, "/dev/", strlen("/dev/")) != 0 || !is_numbered(name, "dax") ||
	    !access(path, F_OK) || namespace_find(name, &info))
		return 0;
	return namespace_check_mode(&info);
}

int file_resolve(const char *name, char **path)
{
	char device[DEVICE_NAME_BYTES];
	struct stat status;
	char *absolute = NULL;
	int err;

	if (is_numbered(name, "namespace")) {
		(void)snprintf(device, sizeof(device), "%.*s", (int)strcspn(name, "/"), name);
		return resolve_namespace(device, 0, path);
	}
	err = is_numbered(name, "dax") ? join_path("/dev", name, &absolute)
				       : absolute_path(name, &absolute);
	if (!absolute)
		return err;
	err = check_dax_node(absolute);
	if (err) {
		free(absolute);
		return err;
	}
	if (stat(absolute, &status) || !S_ISBLK(status.st_mode) ||
	    !sysfs_is_pmem_disk(status.st_rdev, device)) {
		*path = absolute;
		return 0;
	}
	free(absolute);
	return resolve_namespace(device, sysfs_is_partition(status.st_rdev) ? status.st_rdev : 0,
				 path);
}

int file_identify(const char *path, struct member_identity *identity)
{
	char directory[PATH_MAX];
	struct stat status;
	const char *leaf;

	if (stat(path, &status)) {
		if (errno != ENOENT)
			return path_error(errno, "find", path);
		leaf = split_path(path, directory);
		if (stat(directory, &status))
			return path_error(errno, "find the directory of", path);
		if (strlen(leaf) >= sizeof(identity->leaf))
			return path_error(ENAMETOOLONG, "use", path);
		memcpy(identity->leaf, leaf, strlen(leaf) + 1);
	}
	/* No file has inode 0, so a device cannot be mistaken for one. */
	identity->device = S_ISCHR(status.st_mode) ? status.st_rdev : status.st_dev;
	identity->inode = S_ISCHR(status.st_mode) ? 0 : status.st_ino;
	return 0;
}
