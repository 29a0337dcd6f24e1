/* SPDX-License-Identifier: BSD-3-Clause */
/* What kind of memory a member is, and where it lies. */
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "member/file/backing.h"
#include "platform/namespace.h"

static void take_place(struct member *member, const struct namespace_info *info)
{
	member->node = info->node;
	member->emulated = info->emulated;
	member->module_count = info->module_count;
	memcpy(member->modules, info->modules, sizeof(member->modules));
	memcpy(backing_of(member)->device, info->device, sizeof(info->device));
	backing_of(member)->region = info->region;
	backing_of(member)->list_is_fed = info->list_is_fed;
	backing_of(member)->caches_persist = info->caches_persist;
	member->caveat = namespace_caveat(info);
	member->is_volatile = namespace_is_volatile(info);
	if (member->is_volatile)
		member->persistence = PMRAID_PERSISTENCE_VOLATILE;
}

static void choose_presence_path(struct backing *backing, mode_t type, dev_t device,
				 const char *entry)
{
	sysfs_path(type, device, entry, backing->presence_path);
	if (access(backing->presence_path, F_OK))
		backing->presence_path[0] = '\0';
}

static int probe_dax_device(struct member *member, dev_t device)
{
	struct backing *backing = backing_of(member);
	struct namespace_info info;
	char name[DEVICE_NAME_BYTES];
	struct dax_device dax;
	int err;

	member->device = device;
	backing->is_device = true;
	backing->map_sync = true;
	choose_presence_path(backing, S_IFCHR, device, "/driver");
	if (!sysfs_device_name(S_IFCHR, device, name) || !dax_describe(name, &dax))
		return path_error(ENXIO, "open", member->path);
	err = namespace_find(name, &info);
	if (!err)
		err = namespace_check_mode(&info);
	if (err)
		return err;
	if (!dax.align) {
		err = namespace_check_descriptors();
		return path_error(err ? -err : EIO, "measure", member->path);
	}
	member->align = dax.align;
	backing->device_bytes = dax.bytes;
	backing->spans_namespace = info.name[0];
	member->persistence = info.name[0] ? PMRAID_PERSISTENCE_DAX : PMRAID_PERSISTENCE_VOLATILE;
	take_place(member, &info);
	return 0;
}

static const char *kind_of(mode_t mode)
{
	if (S_ISDIR(mode))
		return "a directory";
	if (S_ISBLK(mode))
		return "a block device";
	if (S_ISFIFO(mode))
		return "a pipe";
	return S_ISSOCK(mode) ? "a socket" : "a character device that is not dax";
}

int probe_kind(struct member *member, const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return 0;
	if (sysfs_is_dax_device(status))
		return probe_dax_device(member, status->st_rdev);
	return refuse(-EINVAL, "%s is %s; name a regular file, a dax device or a namespace",
		      member->path, kind_of(status->st_mode));
}

/* Without MAP_SHARED_VALIDATE Linux would ignore MAP_SYNC where it cannot honour it. */
static int probe_map_sync(struct member *member, int fd)
{
	void *addr = mmap(NULL, member->align, PROT_READ, MAP_SHARED_VALIDATE | MAP_SYNC, fd, 0);

	if (addr == MAP_FAILED)
		return errno == ENOMEM ? path_error(ENOMEM, "map", member->path) : 0;
	munmap(addr, member->align);
	backing_of(member)->map_sync = true;
	member->persistence = PMRAID_PERSISTENCE_DAX;
	return 0;
}

static int probe_disk(struct member *member, dev_t device)
{
	struct namespace_info info;
	char name[DEVICE_NAME_BYTES];
	int err;

	choose_presence_path(backing_of(member), S_IFBLK, device, "");
	if (!sysfs_is_pmem_disk(device, name))
		return 0;
	err = namespace_find(name, &info);
	if (err)
		return err == -ENODEV ? 0 : err;
	take_place(member, &info);
	backing_of(member)->spans_namespace =
		info.mode == PMRAID_MODE_FSDAX && !sysfs_is_partition(device);
	return 0;
}

static int probe_file_system(struct member *member, int fd)
{
	struct statfs file_system;
	struct stat status;
	uint32_t type;
	int err;

	member->align = (uint64_t)sysconf(_SC_PAGESIZE);
	if (fstat(fd, &status) || fstatfs(fd, &file_system))
		return path_error(errno, "examine", member->path);
	backing_of(member)->file_system = status.st_dev;
	type = (uint32_t)file_system.f_type;
	if (type == HUGETLBFS_MAGIC)
		member->align = (uint64_t)file_system.f_bsize;
	backing_of(member)->in_memory = type == TMPFS_MAGIC || type == RAMFS_MAGIC;
	if (backing_of(member)->in_memory || type == HUGETLBFS_MAGIC) {
		member->persistence = PMRAID_PERSISTENCE_VOLATILE;
		return 0;
	}
	member->persistence = PMRAID_PERSISTENCE_PAGE;
	err = probe_map_sync(member, fd);
	member->sync = !backing_of(member)->map_sync;
	return err ? err : probe_disk(member, status.st_dev);
}

int probe_file(struct member *member, int fd)
{
	int err = backing_of(member)->is_device ? 0 : probe_file_system(member, fd);

	member->flush = !member->sync && !backing_of(member)->caches_persist;
	return err;
}
