/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/namespace.h"

#include <daxctl/libdaxctl.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

void namespace_describe_bare(const char *name, const struct dax_device *device,
			     struct namespace_info *info)
{
	*info = (struct namespace_info){ .mode = device->mode, .node = device->node, .region = -1 };
	set_name(info->device, name);
}

/* Linux gives a namespace's dax device the namespace's own numbers. */
static void describe_dax(struct namespace_info *info)
{
	char name[DEVICE_NAME_BYTES];
	struct dax_device device;

	(void)snprintf(name, sizeof(name), "dax%s", info->name + strlen("namespace"));
	if (!dax_describe(name, &device))
		return;
	set_name(info->device, name);
	info->mode = device.mode;
}

/* The device belongs to whatever has claimed the namespace. */
static void describe_device(struct ndctl_namespace *namespace, struct namespace_info *info)
{
	struct ndctl_dax *dax = ndctl_namespace_get_dax(namespace);
	struct ndctl_pfn *pfn = ndctl_namespace_get_pfn(namespace);
	struct ndctl_btt *btt = ndctl_namespace_get_btt(namespace);

	if (dax) {
		describe_dax(info);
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
	int node = ndctl_region_get_numa_node(region);

	info->node = node < 0 ? -1 : node;
	info->region = (int)ndctl_region_get_id(region);
	info->volatility = volatility_of(region);
	info->emulated = region_is_from(region, "e820");
	info->caches_persist = ndctl_region_get_persistence_domain(region) == PERSISTENCE_CPU_CACHE;
	info->list_is_fed =
		!region_is_from(region, "CXL") && !region_is_from(region, "virtio-pmem");
	for (struct ndctl_dimm *dimm = ndctl_region_get_first_dimm(region);
	     dimm && info->module_count < MAX_MODULES;
	     dimm = ndctl_region_get_next_dimm(region, dimm))
		info->modules[info->module_count++] = ndctl_dimm_get_id(dimm);
}

/* libndctl gives all ones for an address that it may not read. */
static bool is_address(unsigned long long address)
{
	return address && address != ULLONG_MAX;
}

bool namespace_can_locate_bad_blocks(struct ndctl_namespace *namespace)
{
	struct ndctl_dax *dax = ndctl_namespace_get_dax(namespace);

	return dax && is_address(ndctl_dax_get_resource(dax)) &&
	       is_address(ndctl_region_get_resource(ndctl_namespace_get_region(namespace)));
}

void namespace_describe(struct ndctl_namespace *namespace, struct namespace_info *info)
{
	*info = (struct namespace_info){ 0 };
	set_name(info->name, ndctl_namespace_get_devname(namespace));
	describe_device(namespace, info);
	describe_place(ndctl_namespace_get_region(namespace), info);
	info->may_clear = namespace_can_locate_bad_blocks(namespace);
}

static struct ndctl_namespace *find_in_region(struct ndctl_region *region, const char *name)
{
	for (struct ndctl_namespace *namespace = ndctl_namespace_get_first(region); namespace;
	     namespace = ndctl_namespace_get_next(namespace)) {
		struct namespace_info info = { 0 };

		if (!ndctl_namespace_get_size(namespace))
			continue; /* the seed that a region keeps for its next namespace */
		set_name(info.name, ndctl_namespace_get_devname(namespace));
		describe_device(namespace, &info);
		if (strcmp(name, info.name) == 0 || strcmp(name, info.device) == 0)
			return namespace;
	}
	return NULL;
}

/*
 * Linux names namespaceN.M, daxN.M and pmemN after region N. Looking into a region reads
 * dozens of sysfs files, so the others are left alone.
 */
struct ndctl_namespace *namespace_look_up(struct ndctl_ctx *context, const char *name)
{
	unsigned long id = strtoul(name + strcspn(name, "0123456789"), NULL, 10);

	for (struct ndctl_bus *bus = ndctl_bus_get_first(context); bus;
	     bus = ndctl_bus_get_next(bus))
		for (struct ndctl_region *region = ndctl_region_get_first(bus); region;
		     region = ndctl_region_get_next(region))
			if (ndctl_region_get_id(region) == id)
				return find_in_region(region, name);
	return NULL;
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

int namespace_new_context(struct ndctl_ctx **context)
{
	int err = namespace_check_descriptors();

	if (!err)
		err = ndctl_new(context);
	if (err)
		return err;
	ndctl_set_log_priority(*context, 0); /* both libraries would print */
	daxctl_set_log_priority(ndctl_get_daxctl_ctx(*context), 0);
	return 0;
}

int namespace_refuse_look_up(int err, const char *wanted)
{
	return refuse(err, "cannot look up %s: %s; check the limits on open files and memory",
		      wanted, error_text(err));
}

int namespace_find(const char *name, struct namespace_info *info)
{
	struct ndctl_namespace *namespace;
	struct ndctl_ctx *context = NULL;
	struct dax_device device;
	int err = namespace_new_context(&context);

	if (err)
		return namespace_refuse_look_up(err, name);
	namespace = namespace_look_up(context, name);
	if (namespace)
		namespace_describe(namespace, info);
	else if (dax_describe(name, &device))
		namespace_describe_bare(name, &device, info);
	else
		err = refuse(-ENODEV, "this machine has no %s; `ndctl list` shows its namespaces",
			     name);
	ndctl_unref(context);
	return err;
}

bool namespace_is_volatile(const struct namespace_info *info)
{
	return info->volatility &&
	       (info->volatility != VOLATILITY_VIRTIO || info->mode == PMRAID_MODE_DEVDAX);
}

const char *namespace_caveat(const struct namespace_info *info)
{
	if (namespace_is_volatile(info))
		return volatility_text(info->volatility);
	if (info->mode != PMRAID_MODE_DEVDAX)
		return NULL;
	if (!info->name[0])
		return "this dax device has no namespace, so it is RAM, such as CXL or "
		       "soft-reserved memory, and loses its data with the power; for data that "
		       "must last, use a persistent memory namespace";
	if (!info->list_is_fed)
		return "Linux keeps no list of the bad blocks of CXL memory, so poison shows only "
		       "when it is touched, and may fail the member; scrub regularly, and keep a "
		       "spare";
	if (!info->may_clear)
		return "without root, the bad blocks of a dax device cannot be listed or cleared, "
		       "so poison that rewriting does not cure fails the whole member; once it has "
		       "failed, run `ndctl clear-errors` on its namespace as root, and "
		       "`pmraid re-add`. To avoid that, run as root or use a file on fsdax";
	return NULL;
}

/* Nothing that ndctl can do would make a volatile namespace keep data, so nothing is advised. */
static int refuse_volatile(const struct namespace_info *info, const char *state)
{
	return refuse(-EINVAL, "%s (/dev/%s) %s, and would be volatile in any mode: %s", info->name,
		      info->device, state, volatility_text(info->volatility));
}

int namespace_refuse_unmounted(const struct namespace_info *info)
{
	char conversion[128] = "";

	if (namespace_is_volatile(info))
		return refuse_volatile(info, "has no DAX mount");
	if (!info->volatility)
		(void)snprintf(conversion, sizeof(conversion),
			       ", or erase it and make it a dax device with "
			       "`ndctl create-namespace -f -e %s -m devdax`",
			       info->name);
	return refuse(
		-EINVAL,
		"%s (/dev/%s) has no DAX mount; mount it with `mount -o dax /dev/%s DIRECTORY` "
		"(if it is blank, after `mkfs.ext4 -b 4096 /dev/%s`)%s",
		info->name, info->device, info->device, info->device, conversion);
}

static int refuse_indirect(const struct namespace_info *info, const char *state)
{
	if (namespace_is_volatile(info))
		return refuse_volatile(info, state);
	return refuse(-EINVAL,
		      "%s (/dev/%s) %s, which has no direct access; "
		      "`ndctl create-namespace -f -e %s -m %s` converts it and erases it",
		      info->name, info->device, state, info->name,
		      info->volatility ? "fsdax" : "devdax");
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
		return refuse_indirect(info, "is in raw mode");
	case PMRAID_MODE_SECTOR:
		return refuse_indirect(info, "is in sector mode");
	case PMRAID_MODE_SYSTEM_RAM:
		return refuse(-EINVAL,
			      "/dev/%s is in system-ram mode, which gives it to the kernel; "
			      "`daxctl reconfigure-device -f -m devdax %s` takes it back",
			      info->device, info->device);
	default:
		return 0;
	}
}
