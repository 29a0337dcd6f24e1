/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The lost ranges: the volume's bytes that have no copy left. A range is added or removed under its
 * row's lock.
 */
#ifndef META_LOST_H
#define META_LOST_H

#include "volume/volume.h"

static inline bool lost_anywhere(const struct pmraid *vol)
{
	return unlikely(atomic_load_explicit(&vol->published.has_lost, memory_order_acquire));
}

/* How much of a range comes before any region with lost bytes in it. Takes no lock. */
uint64_t lost_distance(const struct pmraid *vol, uint64_t offset, uint64_t len);

/*
 * Whether a range touches a region of the lost map. I/O without a lock asks after it has read the
 * group's fault sequence, which moves when the lost map changes.
 */
static inline bool lost_is_near(const struct pmraid *vol, uint64_t offset, uint64_t len)
{
	return lost_anywhere(vol) && lost_distance(vol, offset, len) < len;
}

/* The first lost byte in a range; UINT64_MAX if there is none. */
uint64_t lost_first(struct pmraid *vol, uint64_t offset, uint64_t len);

/* Records as lost the data that these positions have in a block or a sector. */
int lost_record(struct pmraid *vol, const struct group *group, uint64_t positions,
		struct span span);

/* Whether any of the data that a group has in a block or a sector is lost. */
bool lost_touches(struct pmraid *vol, const struct group *group, struct span span);

/* Takes a range that has just been written off the list, if any of it was lost. */
int lost_forget(struct pmraid *vol, uint64_t offset, uint64_t len);

/* Whether the list is at least half full. */
bool lost_is_crowded(struct pmraid *vol);

/* Refuses a batch that might split more lost ranges than the list has room for. */
int lost_check_room(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

#endif
