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

static void describe_dax_device(struct daxctl_dev *device, struct namespace_info *info)
{
	set_name(info->device, daxctl_dev_get_devname(device));
	info->mode = daxctl_dev_get_memory(device) ? NAMESPACE_SYSTEM_RAM : NAMESPACE_DEVDAX;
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
			describe_dax_device(device, info);
	} else if (pfn) {
		set_name(info->device, ndctl_pfn_get_block_device(pfn));
		info->mode = NAMESPACE_FSDAX;
	} else if (btt) {
		set_name(info->device, ndctl_btt_get_block_device(btt));
		info->mode = NAMESPACE_SECTOR;
	} else {
		bool direct = ndctl_namespace_get_mode(namespace) == NDCTL_NS_MODE_FSDAX;

		set_name(info->device, ndctl_namespace_get_block_device(namespace));
		info->mode = direct ? NAMESPACE_FSDAX : NAMESPACE_RAW;
	}
	if (!info->device[0])
		info->mode = NAMESPACE_DISABLED;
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

static bool find_in_region(struct ndctl_region *region, const char *name,
			   struct namespace_info *info)
{
	for (struct ndctl_namespace *namespace = ndctl_namespace_get_first(region); namespace;
	     namespace = ndctl_namespace_get_next(namespace)) {
		if (!ndctl_namespace_get_size(namespace))
			continue; /* the seed that a region keeps for its next namespace */
		*info = (struct namespace_info){ 0 };
		set_name(info->name, ndctl_namespace_get_devname(namespace));
		describe_device(namespace, info);
		if (strcmp(name, info->name) == 0 || strcmp(name, info->device) == 0) {
			describe_place(region, info);
			return true;
		}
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
				describe_dax_device(device, info);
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

int namespace_find(const char *name, struct namespace_info *info)
{
	struct ndctl_ctx *context = NULL;
	struct daxctl_ctx *dax_context;
	int err = namespace_check_descriptors();
	bool found;

	if (!err)
		err = ndctl_new(&context);
	if (err)
		return refuse(err,
			      "cannot look up %s: %s; check the limits on open files and memory",
			      name, error_text(err));
	dax_context = ndctl_get_daxctl_ctx(context);
	ndctl_set_log_priority(context, 0); /* they would print */
	daxctl_set_log_priority(dax_context, 0);
	found = find_namespace(context, name, info) || find_dax_device(dax_context, name, info);
	ndctl_unref(context);
	if (!found)
		return refuse(-ENODEV, "this machine has no %s; `ndctl list` shows its namespaces",
			      name);
	return 0;
}

int namespace_check_mode(const struct namespace_info *info)
{
	switch (info->mode) {
	case NAMESPACE_DISABLED:
		return refuse(-ENXIO, "%s is disabled; run `ndctl enable-namespace %s`", info->name,
			      info->name);
	case NAMESPACE_RAW:
	case NAMESPACE_SECTOR:
		return refuse(
			-EINVAL,
			"%s (/dev/%s) is in %s mode, which has no direct access; "
			"`ndctl create-namespace -f -e %s -m devdax` converts it and erases it",
			info->name, info->device, info->mode == NAMESPACE_RAW ? "raw" : "sector",
			info->name);
	case NAMESPACE_SYSTEM_RAM:
		return refuse(-EINVAL,
			      "/dev/%s is in use as system RAM; "
			      "`daxctl reconfigure-device -f -m devdax %s` takes it back",
			      info->device, info->device);
	default:
		return 0;
	}
}
