/* SPDX-License-Identifier: BSD-3-Clause */
/* Namespaces and dax devices, as libndctl and sysfs describe them. */
#ifndef PLATFORM_NAMESPACE_H
#define PLATFORM_NAMESPACE_H

#include "platform/dax.h"
#include "platform/sysfs.h"
#include "platform/volatility.h"

#define MAX_MODULES 16

struct ndctl_ctx;
struct ndctl_namespace;

struct namespace_info {
	char name[DEVICE_NAME_BYTES];	/* "namespace1.0"; empty for a dax device without one */
	char device[DEVICE_NAME_BYTES]; /* "pmem1" or "dax1.0"; empty if disabled */
	enum pmraid_mode mode;
	int node;
	int region;		    /* the N of regionN; -1 for a dax device without a namespace */
	enum volatility volatility; /* of the region, whatever the mode */
	bool emulated;		    /* a memmap= region */
	bool caches_persist;	    /* eADR */
	bool list_is_fed;	    /* Linux adds the bad blocks that it learns of to its list */
	bool may_clear; /* the mode is devdax, and this process can locate its bad blocks */
	unsigned module_count;
	uint64_t modules[MAX_MODULES]; /* valid until the next boot */
};

/* Looks up the name of a namespace or of its device. Gives -ENODEV if there is none. */
int namespace_find(const char *name, struct namespace_info *info);

/*
 * Checks that enough descriptors are spare to walk sysfs. libndctl and libpmem2 pass over what they
 * cannot open, which would look like absence. Return: 0 or -errno. Sets no message.
 */
int namespace_check_descriptors(void);

/* Refuses a mode that gives no direct access, with the command that would change it. */
int namespace_check_mode(const struct namespace_info *info);

/* Refuses an fsdax namespace that has no DAX mount, with the commands that would give it one. */
int namespace_refuse_unmounted(const struct namespace_info *info);

/*
 * Whether stores would be lost with the power, even after the fence or msync that the mode needs.
 */
bool namespace_is_volatile(const struct namespace_info *info);

/* What a member on the namespace could not do that its kind suggests, and the remedy; or NULL. */
const char *namespace_caveat(const struct namespace_info *info);

/* Makes a libndctl context that prints nothing, for ndctl_unref(). Sets no message. */
int namespace_new_context(struct ndctl_ctx **context);

/* Explains why namespace_new_context() failed. Gives `err`. */
int namespace_refuse_look_up(int err, const char *wanted);

/* The namespace with this name, or with a device of this name; or NULL. */
struct ndctl_namespace *namespace_look_up(struct ndctl_ctx *context, const char *name);

/* Whether this process can locate the bad blocks of a devdax namespace, as clearing them needs. */
bool namespace_can_locate_bad_blocks(struct ndctl_namespace *namespace);

void namespace_describe(struct ndctl_namespace *namespace, struct namespace_info *info);

/* Describes a dax device that no namespace holds: soft-reserved memory, or CXL RAM. */
void namespace_describe_bare(const char *name, const struct dax_device *device,
			     struct namespace_info *info);

#endif
