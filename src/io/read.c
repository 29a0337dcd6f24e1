/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading: without a lock while nothing is wrong, and under the row's lock otherwise. */
#include <inttypes.h>

#include "group/span.h"
#include "io/atomic.h"
#include "io/heal.h"
#include "meta/lost.h"

struct load {
	const struct kernel *kernel;
	struct member *member;
	char *dst;
	const char *media;
	size_t len;
};

static void load(void *arg)
{
	const struct load *io = arg;

	io->kernel->load(io->dst, io->media, io->len);
	tripwire_check(io->member);
}

/* Return: the bytes read; 0 if they have to be read under the row's lock. */
static size_t read_unlocked(const struct pmraid *vol, const struct place *place, uint64_t offset,
			    unsigned node, char *dst)
{
	struct group *group = place->group;
	uint64_t fault_seq = fault_seq_read(&group->fault_seq);
	const struct member_set *set = group_members(group);
	struct spot spot = group_spot(group, set, node, place->offset);
	struct member *const *member = &set->holder[spot.position];
	struct fault fault;
	struct load io;

	if (unlikely(has_faults(fault_seq) || !*member || !(*member)->base))
		return 0;
	io = (struct load){ group->key.kernel, *member, dst,
			    data_at(group, *member, spot.span.offset),
			    min64(place->len, spot.span.len) };
	if (lost_anywhere(vol)) {
		io.len = lost_distance(vol, offset, io.len);
		if (!io.len)
			return 0;
	}
	/*
	 * Prefetch, so that the page walk overlaps the guard's setup and the end of the last read.
	 * More lines gain nothing.
	 */
	prefetch_start(io.media, min64(io.len, (size_t)2 * LINE_BYTES));
	/*
	 * Counting overlaps the page walk too. A read that starts again is counted twice, as it has
	 * touched the member twice.
	 */
	traffic_count(&vol->traffic, *member, node, READS, io.len);
	/*
	 * Without the lock the member may have left, so the fault is left for read_locked() to
	 * note.
	 */
	if (unlikely(!guard_run(member, 1, load, &io, &fault)))
		return 0;
	order_loads();
	if (unlikely(fault_seq_read(&group->fault_seq) != fault_seq))
		return 0;
	return io.len;
}

static int read_locked(struct pmraid *vol, const struct place *place, uint64_t offset, char *dst,
		       size_t *done)
{
	struct group *group = place->group;
	struct lock *lock = row_lock(group, row_of(group, place->offset));
	unsigned node = topology_here(&vol->topology);
	const struct member_set *set;
	struct spot spot;
	uint64_t lost;

	lock_take(lock);
	set = group_members(group);
	spot = group_spot(group, set, node, place->offset);
	spot.span.len = clip_to_unit(spot.span.offset, place->len, most_locked_bytes(group));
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

static int read_range(struct pmraid *vol, char *dst, size_t len, uint64_t offset)
{
	while (len) {
		struct place place = volume_place(vol, offset);
		size_t done;

		place.len = min64(place.len, len);
		done = read_unlocked(vol, &place, offset, topology_here(&vol->topology), dst);
		if (unlikely(!done)) {
			int rc = read_locked(vol, &place, offset, dst, &done);

			if (rc)
				return rc;
		}
		dst += done;
		offset += done;
		len -= done;
	}
	return 0;
}

int pmraid_read(struct pmraid *vol, void *buf, size_t len, uint64_t offset)
{
	int rc = io_admit(vol);
	unsigned ticket;

	if (unlikely(rc))
		return rc;
	if (unlikely(!fits(offset, len, vol->geometry->size)))
		return volume_check_range(vol, offset, len);
	if (unlikely(!buf && len))
		return refuse(-EINVAL, "the buffer is NULL; pass one of %zu bytes", len);
	ticket = grace_enter(&vol->grace);
	rc = read_range(vol, buf, len, offset);
	grace_leave(&vol->grace, ticket);
	return rc;
}

/* Refuses a bad batch before any buffer changes. */
static int check_extents(const struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	const uint64_t size = vol->geometry->size;

	if (unlikely(!iov && count))
		return refuse(-EINVAL, "the array of extents is NULL; pass one of %zu", count);
	for (size_t i = 0; i < count; i++) {
		if (unlikely(!fits(iov[i].offset, iov[i].len, size)))
			return refuse(-ERANGE,
				      "extent %zu, of %zu bytes at offset %" PRIu64
				      ", reaches past the end; the volume holds %" PRIu64 " bytes",
				      i, iov[i].len, iov[i].offset, size);
		if (unlikely(!iov[i].buf && iov[i].len))
			return refuse(-EINVAL,
				      "the buffer of extent %zu is NULL; pass one of %zu bytes", i,
				      iov[i].len);
	}
	return 0;
}

int pmraid_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	int rc = io_admit(vol);
	unsigned ticket;

	if (likely(!rc))
		rc = check_extents(vol, iov, count);
	if (unlikely(rc))
		return rc;
	ticket = grace_enter(&vol->grace);
	for (size_t i = 0; !rc && i < count; i++)
		rc = read_range(vol, iov[i].buf, iov[i].len, iov[i].offset);
	grace_leave(&vol->grace, ticket);
	return rc;
}
