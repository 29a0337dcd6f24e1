/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/dax.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/sysfs.h"

/* Where kernels before 5.16 may keep the devices instead. There they have no driver. */
#define DAX_CLASS "/sys/class/dax"

static long long read_number(const char *directory, const char *entry, long long otherwise)
{
	char path[2 * SYSFS_PATH_BYTES], text[32];

	(void)snprintf(path, sizeof(path), "%s/%s", directory, entry);
	return sysfs_read(path, text, sizeof(text)) ? strtoll(text, NULL, 0) : otherwise;
}

static enum pmraid_mode read_mode(const char *directory)
{
	char path[2 * SYSFS_PATH_BYTES], driver[DEVICE_NAME_BYTES];

	(void)snprintf(path, sizeof(path), "%s/driver", directory);
	if (!sysfs_link_name(path, driver))
		return PMRAID_MODE_DISABLED;
	return strcmp(driver, "kmem") ? PMRAID_MODE_DEVDAX : PMRAID_MODE_SYSTEM_RAM;
}

/* Memory with no namespace names only the node that it would become as system RAM. */
static int read_node(const char *directory)
{
	long long node = read_number(directory, "numa_node", -1);

	if (node < 0)
		node = read_number(directory, "target_node", -1);
	return node < 0 || node > INT_MAX ? -1 : (int)node;
}

bool dax_describe(const char *name, struct dax_device *device)
{
	char directory[SYSFS_PATH_BYTES];
	long long align;

	(void)snprintf(directory, sizeof(directory), DAX_DEVICES "/%s", name);
	if (access(directory, F_OK)) {
		(void)snprintf(directory, sizeof(directory), DAX_CLASS "/%s", name);
		if (access(directory, F_OK))
			return false;
		device->mode = PMRAID_MODE_DEVDAX;
		align = read_number(directory, "device/dax_region/align", 0);
	} else {
		device->mode = read_mode(directory);
		/* Before Linux 5.10 a device has the alignment of its region. */
		align = read_number(directory, "align",
				    read_number(directory, "../dax_region/align", 0));
	}
	device->node = read_node(directory);
	device->bytes = (uint64_t)read_number(directory, "size", 0);
	device->align = (uint64_t)align;
	return true;
}
