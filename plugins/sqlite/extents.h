/* SPDX-License-Identifier: BSD-3-Clause */
/* What a flush has to write: at most one extent for each pending block, and the header. */
#ifndef SQLITE_EXTENTS_H
#define SQLITE_EXTENTS_H

#include <libpmraid.h>

#include "overlay.h"

struct extents {
	size_t count;
	uint64_t bytes;
	struct pmraid_iov at[OVERLAY_BLOCKS + 1];
};

static inline void extents_add(struct extents *list, uint64_t offset, const char *buf, size_t len)
{
	list->at[list->count++] = (struct pmraid_iov){ offset, buf, len };
	list->bytes += len;
}

#endif
