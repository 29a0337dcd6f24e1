/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/write.h"

#include <inttypes.h>

#include "group/dirty.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "meta/lost.h"

/* A plain group needs its lock only to keep out of the way of a repair. */
static inline bool write_unlocked(const struct pmraid *vol, struct group *group,
				  const struct piece *piece, uint64_t offset)
{
	uint64_t fault_seq = fault_seq_read(&group->fault_seq);
	const struct member_set *set = group_members(group);

	return likely(!has_faults(fault_seq) && !set->blocked && !set->joining) &&
	       likely(!lost_is_near(vol, offset, piece->len)) &&
	       likely(group->ops->write(group, set, piece)) &&
	       likely(fault_seq_read(&group->fault_seq) == fault_seq);
}

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int heal_for_write(struct pmraid *vol, struct group *group, const struct piece *piece,
			  bool again)
{
	const struct member_set *set;
	int rc = meta_record_failures(vol, group);

	if (rc)
		return rc;
	/* A repair reuses the cell, which may be all that says what a remote member missed. */
	set = group_members(group);
	if (set->tracking && !dirty_mark(group, set, piece_span(group, piece)))
		return member_set_has_dead(set) || !check_space_for_retry(vol, group) ? -EAGAIN
										      : -ENOSPC;
	rc = heal_span(vol, group, piece_span(group, piece));
	if (!rc && again)
		rc = check_space_for_retry(vol, group);
	if (rc != -ENOSPC)
		return rc;
	/* A member that is failed on request just now must have this region marked for it. */
	pthread_mutex_lock(&vol->membership);
	rc = set == group_members(group) ? rc : -EAGAIN;
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

/* Return: 0, an error, or -EAGAIN once a fault is noted. */
static int try_write(struct pmraid *vol, struct group *group, const struct piece *piece, bool again)
{
	const struct member_set *set;

	if (unlikely(again || has_faults(fault_seq_read(&group->fault_seq)) ||
		     group_members(group)->blocked)) {
		int rc = heal_for_write(vol, group, piece, again);

		if (rc)
			return rc;
	}
	set = group_members(group);
	if (unlikely(set->blocked))
		return -EAGAIN;
	if (unlikely(set->tracking) && !dirty_mark(group, set, piece_span(group, piece)))
		return -EAGAIN;
	return likely(group->ops->write(group, set, piece)) ? 0 : -EAGAIN;
}

/*
 * The lock is held until a member that missed the write is repaired or recorded as failed, because
 * until then the cell's record is all that says so.
 */
static inline int write_and_heal(struct pmraid *vol, struct group *group, const struct piece *piece,
				 uint64_t offset)
{
	int rc = 0;

	do
		rc = try_write(vol, group, piece, rc == -EAGAIN);
	while (unlikely(rc == -EAGAIN));
	if (lost_anywhere(vol) && !rc)
		rc = lost_forget(vol, offset, piece->len);
	return rc;
}

int write_piece(struct pmraid *vol, struct group *group, const struct piece *piece)
{
	return write_and_heal(vol, group, piece, volume_offset(vol, group, piece->offset));
}

static int write_locked(struct pmraid *vol, struct group *group, struct piece *piece,
			uint64_t offset)
{
	struct lock *lock;
	int rc;

	piece_clip_to_row(group, piece);
	if (group->ops->prefetch)
		group->ops->prefetch(group, group_members(group), piece);
	lock = row_lock(group, piece->row);
	lock_take(lock);
	rc = write_and_heal(vol, group, piece, offset);
	lock_drop(lock);
	return rc;
}

int write_extent(struct pmraid *vol, const struct pmraid_iov *extent, bool fresh)
{
	const char *src = extent->buf;

	for (size_t done = 0; done < extent->len;) {
		struct place place = volume_place(vol, extent->offset + done);
		struct piece piece = { .offset = place.offset,
				       .len = min64(place.len, extent->len - done),
				       .src = src ? src + done : NULL,
				       .fresh = fresh };

		if (!src && !place.group->parities)
			piece.len = clip_to_unit(piece.offset, piece.len, ZEROS_BYTES);
		if (place.group->tolerance ||
		    !write_unlocked(vol, place.group, &piece, extent->offset + done)) {
			int rc = write_locked(vol, place.group, &piece, extent->offset + done);

			if (unlikely(rc))
				return rc;
		}
		traffic_count_piece(&vol->traffic, place.group, topology_here(&vol->topology),
				    &piece);
		done += piece.len;
	}
	return 0;
}

static bool overlap(const struct pmraid_iov *a, const struct pmraid_iov *b)
{
	return a->len && b->len && a->offset < b->offset + b->len && b->offset < a->offset + a->len;
}

/* Beyond the size of an atomic batch, looking at every pair would cost more than the writes. */
static int check_overlaps(const struct pmraid_iov *iov, size_t count)
{
	uint64_t end = 0;

	for (size_t i = 0; i < count; i++) {
		size_t earliest = i - min64(i, ATOMIC_MAX_EXTENTS);

		for (size_t other = earliest; iov[i].offset < end && other < i; other++)
			if (overlap(&iov[i], &iov[other]))
				return refuse(
					-EINVAL,
					"extents %zu and %zu overlap; merge them, or write them "
					"in separate calls",
					other, i);
		end = max64(end, iov[i].offset + iov[i].len);
	}
	return 0;
}

static int check_atomic_limits(const struct pmraid_iov *iov, size_t count)
{
	uint64_t total = 0;

	for (size_t i = 0; i < min64(count, ATOMIC_MAX_EXTENTS); i++)
		total += iov[i].len;
	if (count <= ATOMIC_MAX_EXTENTS && total <= ATOMIC_MAX_BYTES)
		return 0;
	return refuse(-E2BIG,
		      "an atomic write holds at most %d extents and %" PRIu64 " KiB; split it up",
		      ATOMIC_MAX_EXTENTS, ATOMIC_MAX_BYTES / KIB);
}

/* Refuses a bad batch before anything changes. Return: 1 if there is nothing to write. */
static inline int check_batch(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			      unsigned flags)
{
	size_t any = 0;
	int rc = 0;

	if (unlikely(flags & ~(PMRAID_WRITE_ATOMIC | PMRAID_WRITE_FRESH)))
		return refuse(-EINVAL, "unknown write flags %#x; use PMRAID_WRITE_*", flags);
	rc = io_admit(vol);
	if (unlikely(rc))
		return rc;
	if (unlikely(vol->access != MEMBER_WRITE))
		return volume_check_access(vol, ALLOW_WRITES);
	for (size_t i = 0; i < count; i++) {
		if (unlikely(!fits(iov[i].offset, iov[i].len, vol->size)))
			return volume_check_range(vol, iov[i].offset, iov[i].len);
		any |= iov[i].len;
	}
	if (flags & PMRAID_WRITE_ATOMIC)
		rc = check_atomic_limits(iov, count);
	if (!rc && count > 1)
		rc = check_overlaps(iov, count);
	return rc ? rc : !any;
}

static inline int write_batch(struct pmraid *vol, const struct pmraid_iov *iov, size_t count,
			      unsigned flags)
{
	int rc = check_batch(vol, iov, count, flags);
	unsigned ticket;

	if (likely(!rc))
		rc = meta_admit(vol, ALLOW_WRITES);
	if (unlikely(rc))
		return rc < 0 ? rc : 0;
	ticket = grace_enter(&vol->grace);
	rc = flags & PMRAID_WRITE_ATOMIC
		     ? write_atomically(vol, iov, count)
		     : write_extents(vol, iov, count, flags & PMRAID_WRITE_FRESH);
	grace_leave(&vol->grace, ticket);
	return rc;
}

static int refuse_null_buffer(void)
{
	return refuse(-EINVAL, "a buffer is NULL; to write zeros, use pmraid_zero()");
}

/*
 * The usual write to a plain group: within one chunk, with nothing wrong. It is so short that the
 * general path's calls would cost a twentieth of it. Return: false to take that path after all.
 */
static inline bool write_one_chunk(struct pmraid *vol, const void *buf, size_t len, uint64_t offset)
{
	struct place place;
	struct piece piece;
	unsigned ticket;
	bool written;

	if (!volume_allows(vol, ALLOW_WRITES) || !len || !buf || !fits(offset, len, vol->size))
		return false;
	place = volume_place(vol, offset);
	piece = (struct piece){ .offset = place.offset, .len = len, .src = buf };
	if (place.group->tolerance || place.len < len)
		return false;
	ticket = grace_enter(&vol->grace);
	written = write_unlocked(vol, place.group, &piece, offset);
	if (likely(written))
		traffic_count_piece(&vol->traffic, place.group, topology_here(&vol->topology),
				    &piece);
	grace_leave(&vol->grace, ticket);
	return written;
}

int pmraid_write(struct pmraid *vol, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	if (!(flags & ~PMRAID_WRITE_FRESH) && write_one_chunk(vol, buf, len, offset))
		return 0;
	if (unlikely(!buf && len))
		return refuse_null_buffer();
	return write_batch(vol, &(struct pmraid_iov){ offset, buf, len }, 1, flags);
}

int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	for (size_t i = 0; i < count; i++)
		if (unlikely(!iov || (!iov[i].buf && iov[i].len)))
			return refuse_null_buffer();
	return write_batch(vol, iov, count, flags);
}

int pmraid_zero(struct pmraid *vol, size_t len, uint64_t offset, unsigned flags)
{
	return write_batch(vol, &(struct pmraid_iov){ offset, NULL, len }, 1, flags);
}
