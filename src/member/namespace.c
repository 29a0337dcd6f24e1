/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/namespace.h"

#include <daxctl/libdaxctl.h>
#include <errno.h>
#include <fcntl.h>
#include <ndctl/libndctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static void set_name(char to[DEVICE_NAME_BYTES], const char *from)
{
	(void)snprintf(to, DEVICE_NAME_BYTES, "%s", from ? from : "");
}

void namespace_describe_dax(struct daxctl_dev *device, struct namespace_info *info)
{
	set_name(info->device, daxctl_dev_get_devname(device));
	info->mode = daxctl_dev_get_memory(device) ? PMRAID_MODE_SYSTEM_RAM : PMRAID_MODE_DEVDAX;
	if (!daxctl_dev_is_enabled(device))
		info->mode = PMRAID_MODE_DISABLED;
}

/* The device belongs to whatever has claimed the namespace. */
static void describe_device(struct ndctl_namespace *namespace, struct namespace_info *info)
{
	struct ndctl_dax *dax = ndctl_namespace_get_dax(namespace);
	struct ndctl_pfn *pfn = ndctl_namespace_get_pfn(namespace);
	struct ndctl_btt *btt = ndctl_namespace_get_btt(namespace);

	if (dax) {
		struct daxctl_region *region = ndctl_dax_get_daxctl_region(dax);
		struct daxctl_dev *device = region ? daxctl_dev_get_first(region) : NULL;

		if (device)
			namespace_describe_dax(device, info);
	} else if (pfn) {
		set_name(info->device, ndctl_pfn_get_block_device(pfn));
		info->mode = PMRAID_MODE_FSDAX;
	} else if (btt) {
		set_name(info->device, ndctl_btt_get_block_device(btt));
		info->mode = PMRAID_MODE_SECTOR;
	} else {
		bool direct = ndctl_namespace_get_mode(namespace) == NDCTL_NS_MODE_FSDAX;

		set_name(info->device, ndctl_namespace_get_block_device(namespace));
		info->mode = direct ? PMRAID_MODE_FSDAX : PMRAID_MODE_RAW;
	}
	if (!info->device[0])
		info->mode = PMRAID_MODE_DISABLED;
}

static void describe_place(struct ndctl_region *region, struct namespace_info *info)
{
	const char *provider = ndctl_bus_get_provider(ndctl_region_get_bus(region));
	int node = ndctl_region_get_numa_node(region);

	info->node = node < 0 ? -1 : node;
	info->emulated = provider && strcmp(provider, "e820") == 0;
	for (struct ndctl_dimm *dimm = ndctl_region_get_first_dimm(region);
	     dimm && info->module_count < MEMBER_MAX_MODULES;
	     dimm = ndctl_region_get_next_dimm(region, dimm))
		info->modules[info->module_count++] = ndctl_dimm_get_id(dimm);
}

void namespace_describe(struct ndctl_namespace *namespace, struct namespace_info *info)
{
	*info = (struct namespace_info){ 0 };
	set_name(info->name, ndctl_namespace_get_devname(namespace));
	describe_device(namespace, info);
	describe_place(ndctl_namespace_get_region(namespace), info);
}

static bool find_in_region(struct ndctl_region *region, const char *name,
			   struct namespace_info *info)
{
	for (struct ndctl_namespace *namespace = ndctl_namespace_get_first(region); namespace;
	     namespace = ndctl_namespace_get_next(namespace)) {
		if (!ndctl_namespace_get_size(namespace))
			continue; /* the seed that a region keeps for its next namespace */
		namespace_describe(namespace, info);
		if (strcmp(name, info->name) == 0 || strcmp(name, info->device) == 0)
			return true;
	}
	return false;
}

/*
 * The kernel names namespaceN.M, daxN.M and pmemN after region N. Looking into a region reads
 * dozens of sysfs files, so the others are left alone.
 */
static bool find_namespace(struct ndctl_ctx *context, const char *name, struct namespace_info *info)
{
	unsigned long id = strtoul(name + strcspn(name, "0123456789"), NULL, 10);

	for (struct ndctl_bus *bus = ndctl_bus_get_first(context); bus;
	     bus = ndctl_bus_get_next(bus))
		for (struct ndctl_region *region = ndctl_region_get_first(bus); region;
		     region = ndctl_region_get_next(region))
			if (ndctl_region_get_id(region) == id && find_in_region(region, name, info))
				return true;
	return false;
}

/* Soft-reserved and CXL memory give dax devices that no namespace holds. */
static bool find_dax_device(struct daxctl_ctx *context, const char *name,
			    struct namespace_info *info)
{
	for (struct daxctl_region *region = daxctl_region_get_first(context); region;
	     region = daxctl_region_get_next(region))
		for (struct daxctl_dev *device = daxctl_dev_get_first(region); device;
		     device = daxctl_dev_get_next(device))
			if (strcmp(name, daxctl_dev_get_devname(device)) == 0) {
				*info = (struct namespace_info){ .node = -1 };
				namespace_describe_dax(device, info);
				return true;
			}
	return false;
}

int namespace_check_descriptors(void)
{
	enum {
		WALK_DESCRIPTORS = 4
	};
	int fds[WALK_DESCRIPTORS];
	int count = 0;
	int err = 0;

	while (count < WALK_DESCRIPTORS && !err) {
		fds[count] = open("/", O_PATH | O_CLOEXEC);
		if (fds[count] < 0)
			err = -errno;
		else
			count++;
	}
	while (count)
		close(fds[--count]);
	return err;
}

int namespace_new_context(const char *wanted, struct ndctl_ctx **context)
{
	int err = namespace_check_descriptors();

	if (!err)
		err = ndctl_new(context);
	if (err)
		return refuse(err,
			      "cannot look up %s: %s; check the limits on open files and memory",
			      wanted, error_text(err));
	ndctl_set_log_priority(*context, 0); /* they would print */
	daxctl_set_log_priority(ndctl_get_daxctl_ctx(*context), 0);
	return 0;
}

int namespace_find(const char *name, struct namespace_info *info)
{
	struct ndctl_ctx *context = NULL;
	int err = namespace_new_context(name, &context);
	bool found;

	if (err)
		return err;
	found = find_namespace(context, name, info) ||
		find_dax_device(ndctl_get_daxctl_ctx(context), name, info);
	ndctl_unref(context);
	if (!found)
		return refuse(-ENODEV, "this machine has no %s; `ndctl list` shows its namespaces",
			      name);
	return 0;
}

int namespace_refuse_unmounted(const struct namespace_info *info)
{
	return refuse(
		-EINVAL,
		"%s (/dev/%s) has no DAX mount; mount it with `mount -o dax /dev/%s DIRECTORY` "
		"(if it is blank, after `mkfs.ext4 -b 4096 /dev/%s`), or erase it and make it a "
		"dax device with `ndctl create-namespace -f -e %s -m devdax`",
		info->name, info->device, info->device, info->device, info->name);
}

int namespace_check_mode(const struct namespace_info *info)
{
	switch (info->mode) {
	case PMRAID_MODE_DISABLED:
		if (info->device[0])
			return refuse(-ENXIO, "/dev/%s is disabled; run `daxctl enable-device %s`",
				      info->device, info->device);
		return refuse(-ENXIO, "%s is disabled; run `ndctl enable-namespace %s`", info->name,
			      info->name);
	case PMRAID_MODE_RAW:
	case PMRAID_MODE_SECTOR:
		return refuse(
			-EINVAL,
			"%s (/dev/%s) is in %s mode, which has no direct access; "
			"`ndctl create-namespace -f -e %s -m devdax` converts it and erases it",
			info->name, info->device, info->mode == PMRAID_MODE_RAW ? "raw" : "sector",
			info->name);
	case PMRAID_MODE_SYSTEM_RAM:
		return refuse(-EINVAL,
			      "/dev/%s is in system-ram mode, which gives it to the kernel; "
			      "`daxctl reconfigure-device -f -m devdax %s` takes it back",
			      info->device, info->device);
	default:
		return 0;
	}
}
