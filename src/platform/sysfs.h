/* SPDX-License-Identifier: BSD-3-Clause */
/* What sysfs says of a device number. */
#ifndef PLATFORM_SYSFS_H
#define PLATFORM_SYSFS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define SYSFS_PATH_BYTES 64
#define DEVICE_NAME_BYTES 32
#define ND_DEVICES "/sys/bus/nd/devices"

/* `type` is S_IFCHR or S_IFBLK; `entry` is "" or starts with a slash. */
void sysfs_path(mode_t type, dev_t device, const char *entry, char path[SYSFS_PATH_BYTES]);

/* The first line of an attribute, cut to fit. Return: whether it could be read. */
bool sysfs_read(const char *path, char *text, size_t size);

/* The last part of a link's target. */
bool sysfs_link_name(const char *link, char name[DEVICE_NAME_BYTES]);

/* Linux's name for a device, such as "dax1.0". For a partition, that of the whole disk. */
bool sysfs_device_name(mode_t type, dev_t device, char name[DEVICE_NAME_BYTES]);

bool sysfs_is_dax_device(const struct stat *status);
bool sysfs_is_partition(dev_t device);

/* Whether a block device is /dev/pmemN or a partition of it. If so, gives "pmemN". */
bool sysfs_is_pmem_disk(dev_t device, char name[DEVICE_NAME_BYTES]);

#endif
