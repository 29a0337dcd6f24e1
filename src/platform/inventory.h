/* SPDX-License-Identifier: BSD-3-Clause */
/* Listing every namespace and dax device, with its health and what keeps it from being used. */
#ifndef PLATFORM_INVENTORY_H
#define PLATFORM_INVENTORY_H

#include <libpmraid.h>
#include <stddef.h>

struct namespace_list {
	struct pmraid_survey_namespace *at; /* the caller frees it, even after a failure */
	size_t count;
};

/* Every namespace and dax device, in the order of their names, without the volumes on them. */
int inventory_list(struct namespace_list *list);

/* The dax device that a path is, or the pmem disk that it lies on; else an empty name. */
void inventory_name_device(const char *path, char name[PMRAID_DEVICE_BYTES]);

#endif
