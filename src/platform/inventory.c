/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/inventory.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <ndctl/libndctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/path.h"
#include "platform/badblocks.h"
#include "platform/mounts.h"
#include "platform/namespace.h"

_Static_assert(DEVICE_NAME_BYTES == PMRAID_DEVICE_BYTES, "names are copied whole");

/* libndctl gives all ones for what it cannot read. */
static uint64_t or_zero(unsigned long long value)
{
	return value == ULLONG_MAX ? 0 : value;
}

static void read_geometry(struct ndctl_namespace *namespace, struct pmraid_survey_namespace *entry)
{
	struct ndctl_dax *dax = ndctl_namespace_get_dax(namespace);
	struct ndctl_pfn *pfn = ndctl_namespace_get_pfn(namespace);
	struct ndctl_btt *btt = ndctl_namespace_get_btt(namespace);

	if (dax) {
		entry->size_bytes = or_zero(ndctl_dax_get_size(dax));
		entry->align_bytes = or_zero(ndctl_dax_get_align(dax));
	} else if (pfn) {
		entry->size_bytes = or_zero(ndctl_pfn_get_size(pfn));
		entry->align_bytes = or_zero(ndctl_pfn_get_align(pfn));
	} else if (btt) {
		entry->size_bytes = or_zero(ndctl_btt_get_size(btt));
	}
	if (!entry->size_bytes)
		entry->size_bytes = or_zero(ndctl_namespace_get_size(namespace));
}

static enum pmraid_domain read_domain(struct ndctl_region *region)
{
	switch (ndctl_region_get_persistence_domain(region)) {
	case PERSISTENCE_NONE:
		return PMRAID_DOMAIN_NONE;
	case PERSISTENCE_MEM_CTRL:
		return PMRAID_DOMAIN_MEMORY_CONTROLLER;
	case PERSISTENCE_CPU_CACHE:
		return PMRAID_DOMAIN_CPU_CACHE;
	default:
		return PMRAID_DOMAIN_UNKNOWN;
	}
}

static int add_length(const struct bad_range *range, void *bytes)
{
	*(uint64_t *)bytes += range->len;
	return 0;
}

static int64_t count_bad_bytes(struct ndctl_namespace *namespace,
			       const struct pmraid_survey_namespace *entry)
{
	uint64_t bytes = 0;

	if (entry->mode == PMRAID_MODE_DEVDAX)
		return badblocks_visit(namespace, add_length, &bytes) ? -1 : (int64_t)bytes;
	if (entry->mode != PMRAID_MODE_FSDAX && entry->mode != PMRAID_MODE_RAW)
		return -1;
	for (struct badblock *bad = ndctl_namespace_get_first_badblock(namespace); bad;
	     bad = ndctl_namespace_get_next_badblock(namespace))
		bytes += bad->len * SECTOR_BYTES;
	return (int64_t)bytes;
}

static enum pmraid_health module_health(struct ndctl_dimm *dimm)
{
	unsigned smart;

	if (ndctl_dimm_failed_save(dimm) || ndctl_dimm_failed_restore(dimm) ||
	    ndctl_dimm_failed_arm(dimm) || ndctl_dimm_failed_flush(dimm) ||
	    ndctl_dimm_failed_map(dimm))
		return PMRAID_HEALTH_CRITICAL;
	smart = ndctl_dimm_get_health(dimm);
	if (smart == UINT_MAX)
		return PMRAID_HEALTH_UNKNOWN;
	if (smart & (ND_SMART_CRITICAL_HEALTH | ND_SMART_FATAL_HEALTH))
		return PMRAID_HEALTH_CRITICAL;
	return smart ? PMRAID_HEALTH_WARNING : PMRAID_HEALTH_OK;
}

static enum pmraid_health read_health(struct ndctl_region *region, int64_t bad_bytes)
{
	enum pmraid_health worst = bad_bytes > 0 ? PMRAID_HEALTH_WARNING : PMRAID_HEALTH_UNKNOWN;
	bool all_answered = true;

	for (struct ndctl_dimm *dimm = ndctl_region_get_first_dimm(region); dimm;
	     dimm = ndctl_region_get_next_dimm(region, dimm)) {
		enum pmraid_health health = module_health(dimm);

		all_answered &= health != PMRAID_HEALTH_UNKNOWN;
		if (health > worst)
			worst = health;
	}
	if (worst == PMRAID_HEALTH_OK && !all_answered)
		return PMRAID_HEALTH_UNKNOWN;
	return worst;
}

static int consider_mount(const struct dax_mount *mount, void *context)
{
	struct pmraid_survey_namespace *entry = context;
	char disk[DEVICE_NAME_BYTES];

	if (entry->usable || (entry->mount_point[0] && !mount->dax) ||
	    !sysfs_is_pmem_disk(mount->device, disk) || strcmp(disk, entry->device) != 0)
		return 0;
	(void)snprintf(entry->mount_point, sizeof(entry->mount_point), "%s", mount->directory);
	entry->usable = mount->dax;
	return 0;
}

/* A container may have been given only some of the machine's devices. */
static int check_node(struct pmraid_survey_namespace *entry)
{
	char path[SYSFS_PATH_BYTES];

	(void)snprintf(path, sizeof(path), "/dev/%s", entry->device);
	if (!access(path, F_OK))
		return 0;
	entry->usable = 0;
	return refuse(-ENOENT,
		      "%s is a devdax device that has no node here; in a container, pass it in",
		      path);
}

/* Return: 0, or an error with a message that says what to do. */
static int find_obstacle(const struct namespace_info *info, struct pmraid_survey_namespace *entry)
{
	if (info->mode == PMRAID_MODE_DEVDAX)
		return check_node(entry);
	if (info->mode != PMRAID_MODE_FSDAX)
		return namespace_check_mode(info);
	if (!entry->mount_point[0])
		return namespace_refuse_unmounted(info);
	if (!entry->usable)
		return refuse(-EINVAL,
			      "%s (/dev/%s) is mounted without DAX; `umount` it, then run "
			      "`mount -o dax /dev/%s DIRECTORY`",
			      info->name, info->device, info->device);
	if (eaccess(entry->mount_point, R_OK | X_OK))
		entry->error = path_error(errno, "list", entry->mount_point);
	return entry->error;
}

/* Appends an entry, with all that `info` and the mount table say. */
static int add_entry(struct namespace_list *list, const struct namespace_info *info)
{
	struct pmraid_survey_namespace *entry =
		reallocarray(list->at, list->count + 1, sizeof(*entry));
	const char *message;
	int err = 0;

	if (!entry)
		return no_memory();
	list->at = entry;
	entry += list->count++;
	memset(entry, 0, sizeof(*entry));
	entry->mode = info->mode;
	entry->node = info->node;
	entry->emulated = info->emulated;
	entry->usable = info->mode == PMRAID_MODE_DEVDAX;
	entry->bad_bytes = -1;
	memcpy(entry->name, info->name, sizeof(entry->name));
	memcpy(entry->device, info->device, sizeof(entry->device));
	if (!strncmp(info->device, "pmem", strlen("pmem")))
		err = pmem_mounts_visit(consider_mount, entry);
	if (err)
		return err;
	message = find_obstacle(info, entry) ? pmraid_errormsg() : namespace_caveat(info);
	(void)snprintf(entry->message, sizeof(entry->message), "%s", message ? message : "");
	return 0;
}

static int add_region(struct namespace_list *list, struct ndctl_region *region)
{
	for (struct ndctl_namespace *namespace = ndctl_namespace_get_first(region); namespace;
	     namespace = ndctl_namespace_get_next(namespace)) {
		struct pmraid_survey_namespace *entry;
		struct namespace_info info;
		int err;

		if (!ndctl_namespace_get_size(namespace))
			continue; /* the seed that a region keeps for its next namespace */
		namespace_describe(namespace, &info);
		err = add_entry(list, &info);
		if (err)
			return err;
		entry = &list->at[list->count - 1];
		read_geometry(namespace, entry);
		entry->domain = read_domain(region);
		entry->bad_bytes = count_bad_bytes(namespace, entry);
		if (!entry->bad_bytes && !info.list_is_fed)
			entry->bad_bytes = -1;
		entry->health = read_health(region, entry->bad_bytes);
	}
	return 0;
}

static bool is_listed(const struct namespace_list *list, const char *device)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->at[i].device, device))
			return true;
	return false;
}

static int add_bare_device(struct namespace_list *list, const char *name)
{
	struct namespace_info info;
	struct dax_device device;
	int err;

	if (name[0] == '.' || is_listed(list, name) || !dax_describe(name, &device) ||
	    !device.bytes)
		return 0;
	namespace_describe_bare(name, &device, &info);
	err = add_entry(list, &info);
	if (err)
		return err;
	list->at[list->count - 1].size_bytes = device.bytes;
	list->at[list->count - 1].align_bytes = device.align;
	return 0;
}

static int add_bare_devices(struct namespace_list *list)
{
	struct dirent **names;
	int count = scandir(DAX_DEVICES, &names, NULL, NULL);
	int err = 0;

	if (count < 0)
		return errno == ENOENT || errno == EACCES ? 0
							  : path_error(errno, "list", DAX_DEVICES);
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_bare_device(list, names[i]->d_name);
		free(names[i]);
	}
	free((void *)names);
	return err;
}

static int compare_names(const void *left, const void *right)
{
	const struct pmraid_survey_namespace *a = left, *b = right;

	return strverscmp(a->name[0] ? a->name : a->device, b->name[0] ? b->name : b->device);
}

int inventory_list(struct namespace_list *list)
{
	struct ndctl_ctx *context = NULL;
	int err = namespace_new_context(&context);

	*list = (struct namespace_list){ 0 };
	if (err)
		return namespace_refuse_look_up(err, "the namespaces");
	for (struct ndctl_bus *bus = ndctl_bus_get_first(context); bus;
	     bus = ndctl_bus_get_next(bus))
		for (struct ndctl_region *region = ndctl_region_get_first(bus); region && !err;
		     region = ndctl_region_get_next(region))
			err = add_region(list, region);
	ndctl_unref(context);
	if (!err)
		err = add_bare_devices(list);
	if (list->count)
		qsort(list->at, list->count, sizeof(*list->at), compare_names);
	return err;
}

void inventory_name_device(const char *path, char name[PMRAID_DEVICE_BYTES])
{
	struct stat status;

	if (stat(path, &status) ||
	    !(S_ISCHR(status.st_mode) ? sysfs_device_name(S_IFCHR, status.st_rdev, name)
				      : sysfs_is_pmem_disk(status.st_dev, name)))
		name[0] = '\0';
}
