/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/read_run.h"

#include <inttypes.h>

#include "group/sector_check.h"
#include "io/heal.h"
#include "meta/superseded.h"

void run_load_checked(void *arg)
{
	const struct run *run = arg;
	const struct group *group = run->group;
	unsigned index = index_at(group, run->member->slot - group->first_slot, run->member_offset);

	if (unlikely(!verify_mapped(group, run->member, index,
				    (struct span){ run->member_offset, run->len }, run->dst)))
		guard_escape(&(struct fault){ .member = run->member, .offset = TRIPPED });
}

/* The positions that a read of this one may not use. Unreplayed logs leave members unequal. */
static uint64_t excluded_for(const struct pmraid *vol, const struct group *group, unsigned position)
{
	/* A mirror's copy that fits its checksum is all old or all new, whichever one it is. */
	return vol->published.unrecovered && (group->parities || !has_sums(group)) ? ~bit(position)
										   : 0;
}

/* Sets `*failed` if a checksum has failed. A read has its bytes whether or not healing works. */
static size_t fetch_and_heal(struct pmraid *vol, struct group *group, struct spot spot, char *dst,
			     bool *failed)
{
	uint64_t excluded = excluded_for(vol, group, spot.position);
	const struct member_set *set = group_members(group);
	size_t done =
		has_sums(group)
			? sectors_fetch(group, set, spot.position, excluded, spot.span, dst, failed)
			: span_fetch(group, set, spot.position, excluded, spot.span, dst);

	if (unlikely(has_faults(fault_seq_read(&group->fault_seq))))
		(void)heal_span(vol, group, spot.span);
	/* Before recovery, a checksum may have failed for a torn write. */
	if (likely(!has_sums(group) || (!*failed && done == spot.span.len)) ||
	    vol->published.unrecovered)
		return done;
	(void)heal_sums(vol, group, spot.span, &(struct mending){ .mode = MEND_PATIENT });
	/* A sector is read whole, so poison beside the span may have been all that was in the way.
	 */
	return done == spot.span.len ? done
				     : sectors_fetch(group, group_members(group), spot.position,
						     excluded, spot.span, dst, failed);
}

static int refuse_corrupt(const struct pmraid *vol, const struct group *group,
			  const struct member_set *set, uint64_t offset)
{
	return refuse(
		-EIO,
		"the bytes at offset %" PRIu64 " fail their checksum, and no good copy is here; %s",
		offset,
		vol->published.unrecovered
			? "the crash may have torn them, so recover the volume if you can"
		: count_bits(set->live) < group->width
			? "bring back the member that is away, or restore them from a backup"
		: set->live != set->local
			? "if the server's log shows no read error, restore them from a backup"
			: "restore them from a backup");
}

/* Reads the start of a range, as far as one hold of a lock allows, and says how much in `done`. */
static int read_locked(struct pmraid *vol, char *dst, size_t len, uint64_t offset, size_t *done)
{
	struct place place = volume_place(vol, offset);
	struct group *group = place.group;
	struct lock *lock = row_lock(group, row_of(group, place.offset));
	unsigned node = topology_here(&vol->topology);
	const struct member_set *set;
	struct spot spot;
	bool failed = false;
	uint64_t lost;

	lock_take(lock);
	set = group_members(group);
	spot = group_spot(group, set, node, place.offset);
	len = min64(len, min64(place.len, spot.span.len));
	spot.span.len = clip_to_unit(spot.span.offset, len, most_locked_bytes(group));
	*done = fetch_and_heal(vol, group, spot, dst, &failed);
	traffic_count_spot(&vol->traffic, group, node, spot);
	lost = lost_first(vol, offset, min64(*done + 1, spot.span.len));
	lock_drop(lock);
	if (unlikely(lost != UINT64_MAX))
		return refuse(-EIO,
			      "no copy is left of the bytes at offset %" PRIu64
			      ", which were lost to %s, or in a rescue; restore them from a backup",
			      lost,
			      has_sums(group) ? "bad blocks or failed checksums" : "bad blocks");
	if (likely(*done == spot.span.len))
		return 0;
	if (meta_check_not_superseded(vol))
		return -ESTALE;
	if (failed)
		return refuse_corrupt(vol, group, set, offset + *done);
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

		/* A run that fails is read again under the lock, so each is kept to what that
		 * takes. */
		run_locate(vol, node, dst, clip_to_unit(offset, len, MAX_PAGE_BYTES), offset, &run);
		done = run.len;
		if (!run_read_unlocked(vol, node, &run, has_sums(run.group))) {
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
