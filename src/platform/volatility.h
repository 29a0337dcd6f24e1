/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Why a region that looks like persistent memory does not keep fenced stores. Linux accepts
 * MAP_SYNC on every dax device, so a mapping proves nothing.
 */
#ifndef PLATFORM_VOLATILITY_H
#define PLATFORM_VOLATILITY_H

#include <stdbool.h>

struct ndctl_region;

enum volatility {
	VOLATILITY_NONE,
	VOLATILITY_VIRTIO, /* files there are durable all the same, through msync */
	VOLATILITY_UNARMED,
	VOLATILITY_DECLARED
};

enum volatility volatility_of(struct ndctl_region *region);

/* The cause and the remedy, for people. VOLATILITY_NONE gives NULL. */
const char *volatility_text(enum volatility volatility);

/* Whether the region's bus has this provider, such as "e820" or "CXL". */
bool region_is_from(struct ndctl_region *region, const char *provider);

#endif
