/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The fragments are loaded under one guard. That takes no lock unless one of them has to be
 * computed. Whatever has a fault or a lost range near it, or fails a checksum, goes to
 * read_range(), fragment by fragment.
 */
#include "io/read_strips.h"

#include "group/strip.h"
#include "io/read_run.h"

/* The part of an extent that is read at once. */
struct gathering {
	struct row row;
	uint64_t number; /* of the row */
	uint64_t from;	 /* in the row */
	size_t len;
	char *dst;
	bool sound; /* no checksum has failed */
};

static void gather(void *arg)
{
	struct gathering *part = arg;

	part->sound = strip_load(&part->row, part->number, part->from, part->len, part->dst);
}

/* Return: false if the part has to be read by read_range(). */
static inline bool read_part(struct pmraid *vol, struct group *group, struct gathering *part,
			     uint64_t offset)
{
	uint64_t fault_seq = fault_seq_read(&group->fault_seq);
	const struct member_set *set = group_members(group);
	struct lock *lock = NULL;
	struct fault fault;
	bool loaded;

	part->row = row_at(group, set, part->number);
	if (unlikely(has_faults(fault_seq) || lost_is_near(vol, offset, part->len)))
		return false;
	strip_prefetch_load(&part->row, part->number, part->from, part->len);
	if (unlikely(indexes_holding(group, part->from, part->len) &
		     ~indexes_of(&part->row, set->live))) {
		/* A salvage has not replayed the logs, so it cannot believe parity. */
		if (!is_enough(group, set->live) || vol->published.unrecovered)
			return false;
		lock = row_lock(group, part->number);
		lock_take(lock);
	}
	traffic_count_strips(&vol->traffic, topology_here(&vol->topology), &part->row, part->from,
			     part->len);
	/* A member may have left, so a fault is noted only when it recurs. */
	loaded = guard_run(set->all, set->count, gather, part, &fault) && part->sound;
	order_loads();
	loaded &= fault_seq_read(&group->fault_seq) == fault_seq;
	if (unlikely(lock))
		lock_drop(lock);
	return loaded;
}

/* The first part of a range that is not empty. */
static inline struct group *locate_part(const struct pmraid *vol, size_t len, uint64_t offset,
					struct gathering *part)
{
	struct place place = volume_place(vol, offset);
	struct group *group = place.group;

	part->number = row_of(group, place.offset);
	part->from = place.offset - part->number * group->row_bytes;
	/* No more than the largest page, which bounds how long the lock may be held. */
	part->len =
		clip_to_unit(part->from, min64(len, group->row_bytes - part->from), MAX_PAGE_BYTES);
	return group;
}

int read_strips(struct pmraid *vol, char *dst, size_t len, uint64_t offset)
{
	do {
		struct gathering part;
		struct group *group = locate_part(vol, len, offset, &part);

		part.dst = dst;
		if (unlikely(!read_part(vol, group, &part, offset))) {
			int rc = read_range(vol, dst, part.len, offset);

			if (rc)
				return rc;
		}
		dst += part.len;
		offset += part.len;
		len -= part.len;
	} while (len);
	return 0;
}

/* Starts the page walks of as many extents as one burst holds. Return: how many that is. */
static size_t prefetch_extents(const struct pmraid *vol, const struct pmraid_read_iov *extents,
			       size_t count)
{
	struct burst burst;
	size_t taken = 0;

	burst.count = 0;
	for (; taken < count && burst.count < COUNT_OF(burst.lines); taken++) {
		struct gathering part;
		struct group *group;

		if (!extents[taken].len)
			continue;
		group = locate_part(vol, extents[taken].len, extents[taken].offset, &part);
		part.row = row_at(group, group_members(group), part.number);
		strip_add_starts(&part.row, part.number, part.from, part.len, &burst);
	}
	burst_fire(&burst);
	for (unsigned i = 0; i < burst.count; i++)
		prefetch_start(burst.lines[i], (size_t)2 * LINE_BYTES);
	return taken;
}

int read_strips_batch(struct pmraid *vol, const struct pmraid_read_iov *extents, size_t count)
{
	int rc = 0;

	for (size_t i = 0, ready = 0; !rc && i < count; i++) {
		if (i == ready)
			ready += prefetch_extents(vol, extents + i, count - i);
		if (extents[i].len)
			rc = read_strips(vol, extents[i].buf, extents[i].len, extents[i].offset);
	}
	return rc;
}
