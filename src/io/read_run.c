/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/read_run.h"

#include <inttypes.h>

#include "group/span.h"
#include "io/heal.h"

/* Reads the start of a range, as far as one hold of a lock allows, and says how much in `done`. */
static int read_locked(struct pmraid *vol, char *dst, size_t len, uint64_t offset, size_t *done)
{
	struct place place = volume_place(vol, offset);
	struct group *group = place.group;
	struct lock *lock = row_lock(group, row_of(group, place.offset));
	unsigned node = topology_here(&vol->topology);
	const struct member_set *set;
	struct spot spot;
	uint64_t lost;

	lock_take(lock);
	set = group_members(group);
	spot = group_spot(group, set, node, place.offset);
	len = min64(len, min64(place.len, spot.span.len));
	spot.span.len = clip_to_unit(spot.span.offset, len, most_locked_bytes(group));
	*done = span_fetch(group, set, spot.position,
			   vol->published.unrecovered ? ~bit(spot.position) : 0, spot.span, dst);
	traffic_count_spot(&vol->traffic, group, node, spot);
	/* The read has its bytes whether or not the fault can be healed. */
	if (unlikely(has_faults(fault_seq_read(&group->fault_seq))))
		(void)heal_span(vol, group, spot.span);
	lost = lost_first(vol, offset, min64(*done + 1, spot.span.len));
	lock_drop(lock);
	if (unlikely(lost != UINT64_MAX))
		return refuse(-EIO,
			      "no copy is left of the bytes at offset %" PRIu64
			      ", which were lost to bad blocks; restore them from a backup",
			      lost);
	if (likely(*done == spot.span.len))
		return 0;
	if (set->live != set->local)
		return refuse(-EIO,
			      "the bytes at offset %" PRIu64
			      " are left only on a remote member, which cannot read them; %s",
			      offset + *done,
			      member_remedy(set->holder[lowest_bit(set->live & ~set->local)]));
	return refuse(
		-EIO,
		"no copy is left of the bytes at offset %" PRIu64
		"; restore them from a backup, or bring back the members if too many are lost",
		offset + *done);
}

int read_range(struct pmraid *vol, char *dst, size_t len, uint64_t offset)
{
	while (len) {
		unsigned node = topology_here(&vol->topology);
		struct run run;
		size_t done;

		run_locate(vol, node, dst, len, offset, &run);
		done = run.len;
		if (!run_read_unlocked(vol, node, &run)) {
			int rc = read_locked(vol, dst, len, offset, &done);

			if (rc)
				return rc;
		}
		dst += done;
		offset += done;
		len -= done;
	}
	return 0;
}
