/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Dax devices, as sysfs describes them. libdaxctl passes over a device that has no node of its own
 * name in /dev, as in a container, and libpmem2 crashes on one that has no namespace.
 */
#ifndef PLATFORM_DAX_H
#define PLATFORM_DAX_H

#include <libpmraid.h>
#include <stdbool.h>
#include <stdint.h>

#define DAX_DEVICES "/sys/bus/dax/devices"

struct dax_device {
	enum pmraid_mode mode; /* devdax, system-ram or disabled */
	int node;	       /* -1 if unknown */
	uint64_t bytes, align; /* 0 if unknown */
};

/* `name` is such as "dax1.0". Return: whether there is such a device. */
bool dax_describe(const char *name, struct dax_device *device);

#endif
