/* SPDX-License-Identifier: BSD-3-Clause */
/* Views: the ranges that pmraid_map() stitches together from the members. */
#ifndef MAP_MAP_H
#define MAP_MAP_H

#include "volume/volume.h"

struct view {
	_Atomic(struct pmraid *) vol; /* set last and cleared first; NULL while not in use */
	_Atomic(char *) base;
	_Atomic size_t bytes;
	_Atomic uint64_t offset; /* in the volume, of `base` */
	atomic_bool taken;
	struct view *next;

	char *addr; /* as the caller knows it */
	uint64_t align;
	unsigned node; /* of the thread that made it, whose copy of a mirror it shows */
	bool writable, flush, sync;
};

/* All of the process's. Entries are reused and never freed, so the list is walked without a lock.
 */
struct view *views_first(void);

static inline bool view_holds(const struct view *view, const struct pmraid *vol, const void *addr,
			      size_t len)
{
	/* The second look at the owner rules out an entry that was reused in between. */
	return atomic_load(&view->vol) == vol &&
	       fits((uintptr_t)addr - (uintptr_t)view->base, len, view->bytes) &&
	       atomic_load(&view->vol) == vol;
}

static inline uint64_t view_end(const struct pmraid *vol, const struct view *view)
{
	return min64(view->offset + view->bytes, vol->size);
}

void views_close(struct pmraid *vol);

#endif
