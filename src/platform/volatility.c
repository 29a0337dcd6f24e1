/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/volatility.h"

#include <ndctl/libndctl.h>
#include <stdio.h>
#include <string.h>

#include "platform/sysfs.h"

static const char *const texts[] = {
	[VOLATILITY_VIRTIO] = "on virtio-pmem the host keeps stores in its page cache until a file "
			      "system asks for a flush, so a dax device there loses them when the "
			      "host crashes; use a file on the namespace in fsdax mode instead",
	[VOLATILITY_UNARMED] =
		"its NVDIMM is not armed, or its region is read-only, so stores are "
		"lost with the power; `ndctl list -DH` shows the modules: arm this one, "
		"or use another",
	[VOLATILITY_DECLARED] =
		"the firmware declares its region volatile, so stores are lost with "
		"the power; use a persistent region",
};

const char *volatility_text(enum volatility volatility)
{
	return texts[volatility];
}

bool region_is_from(struct ndctl_region *region, const char *provider)
{
	const char *name = ndctl_bus_get_provider(ndctl_region_get_bus(region));

	return name && !strcmp(name, provider);
}

/* libndctl calls every region pmem. */
static bool is_volatile(struct ndctl_region *region)
{
	char path[SYSFS_PATH_BYTES], type[DEVICE_NAME_BYTES];

	(void)snprintf(path, sizeof(path), ND_DEVICES "/region%u/devtype",
		       ndctl_region_get_id(region));
	return sysfs_read(path, type, sizeof(type)) && !strcmp(type, "nd_volatile");
}

/* Root can make such a region writable, which arms nothing, so the modules are asked too. */
static bool is_unarmed(struct ndctl_region *region)
{
	for (struct ndctl_dimm *dimm = ndctl_region_get_first_dimm(region); dimm;
	     dimm = ndctl_region_get_next_dimm(region, dimm))
		if (ndctl_dimm_failed_arm(dimm))
			return true;
	return ndctl_region_get_ro(region) > 0;
}

enum volatility volatility_of(struct ndctl_region *region)
{
	if (is_volatile(region))
		return VOLATILITY_DECLARED;
	if (is_unarmed(region))
		return VOLATILITY_UNARMED;
	return region_is_from(region, "virtio-pmem") ? VOLATILITY_VIRTIO : VOLATILITY_NONE;
}
