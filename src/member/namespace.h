/* SPDX-License-Identifier: BSD-3-Clause */
/* Namespaces and dax devices, as libndctl and libdaxctl describe them. */
#ifndef MEMBER_NAMESPACE_H
#define MEMBER_NAMESPACE_H

#include "member/member.h"
#include "member/sysfs.h"

struct daxctl_dev;
struct ndctl_ctx;
struct ndctl_namespace;

struct namespace_info {
	char name[DEVICE_NAME_BYTES];	/* "namespace1.0"; empty for a dax device without one */
	char device[DEVICE_NAME_BYTES]; /* "pmem1" or "dax1.0"; empty if disabled */
	enum pmraid_mode mode;
	int node;
	bool emulated; /* a memmap= region */
	unsigned module_count;
	uint64_t modules[MEMBER_MAX_MODULES]; /* valid until the next boot */
};

/* Looks up the name of a namespace or of its device. Gives -ENODEV if there is none. */
int namespace_find(const char *name, struct namespace_info *info);

/*
 * Whether enough descriptors are spare to walk sysfs. The libraries pass over what they cannot
 * open, which would look like absence. Sets no message.
 */
int namespace_check_descriptors(void);

/* Refuses a mode that gives no direct access, with the command that would change it. */
int namespace_check_mode(const struct namespace_info *info);

/* Refuses an fsdax namespace that has no DAX mount, with the commands that would give it one. */
int namespace_refuse_unmounted(const struct namespace_info *info);

/* A silent context, for ndctl_unref(). `wanted` is what the message says could not be looked up. */
int namespace_new_context(const char *wanted, struct ndctl_ctx **context);

void namespace_describe(struct ndctl_namespace *namespace, struct namespace_info *info);

/* Sets only the device and the mode. */
void namespace_describe_dax(struct daxctl_dev *device, struct namespace_info *info);

#endif
