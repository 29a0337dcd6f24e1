/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reading one run: the part of an extent that lies together on one member. It takes no lock while
 * nothing is wrong, and its row's lock otherwise. Every call needs grace_enter().
 */
#ifndef IO_READ_RUN_H
#define IO_READ_RUN_H

#include "group/verify.h"
#include "meta/lost.h"

struct run {
	uint64_t offset; /* in the volume */
	char *dst;
	size_t len;
	struct group *group;
	uint64_t fault_seq; /* the group's, from before `member` was chosen */
	struct member
		*member; /* NULL if the group has a fault, the holder is gone, or loss is near */
	uint64_t member_offset;
	const char *media; /* NULL unless there is a `member`, and it is mapped */
};

/*
 * The first run of a range that is not empty. A run without `media` lies within one row, and is no
 * longer than most_locked_bytes().
 */
static inline __attribute__((always_inline)) void run_locate(const struct pmraid *vol,
							     unsigned node, char *dst, size_t len,
							     uint64_t offset, struct run *run)
{
	struct place place = volume_place(vol, offset);
	struct group *group = place.group;
	uint64_t fault_seq = fault_seq_read(&group->fault_seq);
	const struct member_set *set = group_members(group);
	struct spot spot = group_spot(group, set, node, place.offset);
	struct member *member = has_faults(fault_seq) ? NULL : set->holder[spot.position];
	const char *media = NULL;

	len = min64(len, min64(place.len, spot.span.len));
	if (lost_anywhere(vol)) {
		size_t clear = lost_distance(vol, offset, len);

		if (clear)
			len = clear;
		else
			member = NULL;
	}
	if (likely(member && member->base))
		media = data_at(group, member, spot.span.offset);
	else
		len = clip_to_unit(spot.span.offset, len, most_locked_bytes(group));
	*run = (struct run){ offset, dst, len, group, fault_seq, member, spot.span.offset, media };
}

/* Whether the bytes that were loaded since run_locate() may be believed. */
static inline bool run_is_current(const struct run *run)
{
	order_loads();
	return likely(fault_seq_read(&run->group->fault_seq) == run->fault_seq);
}

static inline void run_load(void *arg)
{
	const struct run *run = arg;

	run->group->key.kernel->load(run->dst, run->media, run->len);
	tripwire_check(run->member);
}

/* run_load() with checksums. One that fails cuts the guarded work short, as a fault would. */
void run_load_checked(void *arg);

/* Starts fetching the sum, and up to `most` bytes, of the first sector that the run touches. */
static inline void run_prefetch_checked(const struct run *run, size_t most)
{
	struct sector sector = sector_at(run->group, run->member_offset);

	sum_prefetch(run->group, run->member, sector.number);
	for (size_t at = 0; at < min64(sector.span.len, most); at += LINE_BYTES)
		prefetch_line(data_at(run->group, run->member, sector.span.offset) + at);
}

/* Reads a run without a lock. Return: false if it has to be read by read_range(). */
static inline __attribute__((always_inline)) bool
run_read_unlocked(const struct pmraid *vol, unsigned node, struct run *run, bool checked)
{
	struct fault fault;

	if (unlikely(!run->media))
		return false;
	/*
	 * Prefetch, so that the page walk overlaps the guard's setup and the end of the last read.
	 * More lines gain nothing, except where hashing keeps the CPU from running ahead.
	 */
	if (checked)
		run_prefetch_checked(run, BLOCK_BYTES);
	else
		prefetch_start(run->media, min64(run->len, (size_t)2 * LINE_BYTES));
	/*
	 * Counting overlaps the page walk too. A read that starts again is counted twice, as it has
	 * touched the member twice.
	 */
	traffic_count(&vol->traffic, run->member, node, READS, run->len);
	/* Without the lock the member may have left, so a fault is noted only when it recurs. */
	return likely(guard_run(&run->member, 1, checked ? run_load_checked : run_load, run,
				&fault)) &&
	       run_is_current(run);
}

/* Reads any range, one run at a time, and works round and heals the faults that it meets. */
int read_range(struct pmraid *vol, char *dst, size_t len, uint64_t offset);

#endif
