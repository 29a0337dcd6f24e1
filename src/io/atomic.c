/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/atomic.h"

#include <stdlib.h>

#include "io/cut.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "io/lane.h"
#include "io/round.h"
#include "meta/lost.h"

/* Each thread keeps to one lane, whose lock and pages then stay in its caches. */
static unsigned take_lane(struct group *group)
{
	static _Thread_local unsigned own_lane STATIC_TLS;

	for (unsigned tried = 0; tried < LANES; tried++) {
		if (likely(lock_try(&group->lanes[own_lane].lock)))
			return own_lane;
		own_lane = (own_lane + 1) % LANES;
	}
	own_lane = (own_lane + 1) % LANES;
	lock_take(&group->lanes[own_lane].lock);
	return own_lane;
}

/*
 * Chooses the holders that get the record: one more than the group may lose. Choosing again after a
 * failure keeps those that are still there.
 */
static void choose_copies(struct lane_write *write, const struct member_set *set, unsigned lane)
{
	const struct group *group = write->group;
	unsigned position = lane - (unsigned)divide(lane, group->by_width) * group->width;

	write->copy_count = 0;
	for (unsigned i = 0; i < group->width && write->copy_count <= group->tolerance; i++) {
		if (set->holder[position])
			write->copies[write->copy_count++] = set->holder[position];
		position = wrap(group, position + 1);
	}
}

/* Puts whole lines of the record on the local copies, and in the image. */
static inline void store_lines(const struct lane_write *write, size_t at, const char *src,
			       size_t len)
{
	for (unsigned i = 0; i < write->copy_count; i++) {
		const struct member *member = write->copies[i];

		if (likely(member->base))
			write->group->key.kernel->stream(member->base + write->offset + at, src,
							 len, member->flush);
	}
	if (unlikely(write->image))
		memcpy(write->image + at, src, len);
}

/* Has the next fence make the start of the lane durable. `image` is what remote copies get. */
static inline void add_lines(struct lane_write *write, const char *image, size_t len)
{
	for (unsigned i = 0; i < write->copy_count; i++) {
		struct member *member = write->copies[i];

		/*
		 * Send whole blocks, which most servers with a minimum size store without reading.
		 */
		if (unlikely(!member->base))
			member_store(member, write->offset, image, round_up(len, BLOCK_BYTES),
				     &write->pending);
		else
			pending_add(&write->pending, member, write->offset, len);
	}
}

/* Hashes and stores one snapshot, so that a buffer that changes cannot spoil the record. */
static uint64_t store_block(const struct lane_write *write, size_t at, const char *src, size_t len,
			    uint64_t check)
{
	const struct kernel *kernel = write->group->key.kernel;
	_Alignas(LINE_BYTES) char block[BLOCK_BYTES];
	size_t padded = round_up(len, LINE_BYTES);

	kernel->load(block, src, len);
	if (padded > len)
		memset(block + len, 0, padded - len);
	store_lines(write, at, block, padded);
	return kernel->hash(block, len, check);
}

static void store_record(void *arg)
{
	struct lane_write *write = arg;
	const struct record_key *key = &write->group->key;
	size_t header_bytes = lane_header_bytes(write->count);
	uint64_t check = key->seed;
	size_t at = header_bytes;

	for (const struct pmraid_iov *e = write->extents; e < write->extents + write->count; e++) {
		for (size_t done = 0; e->buf && done < e->len; done += BLOCK_BYTES)
			check = store_block(write, at + done, (const char *)e->buf + done,
					    min64(e->len - done, BLOCK_BYTES), check);
		at += lane_extent_bytes(e);
	}
	lane_encode(key, write->header, write->extents, write->count, check);
	store_lines(write, 0, write->header, header_bytes);
	add_lines(write, write->image, at);
}

/* The empty line ends in the seal that the record covered: see meta/superblock_io.c. */
static void retire_record(void *arg)
{
	struct lane_write *write = arg;
	_Alignas(LINE_BYTES) char line[LINE_BYTES] = { 0 };

	put64(line + LINE_BYTES - sizeof(uint64_t), write->group->key.seed);
	if (unlikely(write->image))
		memset(write->image, 0, BLOCK_BYTES);
	store_lines(write, 0, line, LINE_BYTES);
	add_lines(write, write->image, LINE_BYTES);
}

/*
 * Allocates the image if some holder is remote. No remote member becomes a holder while the lane is
 * held, so that is decided once for the batch.
 */
int lane_make_image(struct lane_write *write)
{
	const struct member_set *set = group_members(write->group);
	size_t bytes = lane_header_bytes(write->count);

	write->image = NULL;
	if (likely(set->local == set->live))
		return 0;
	for (size_t i = 0; i < write->count; i++)
		bytes += lane_extent_bytes(&write->extents[i]);
	write->image = calloc(1, round_up(bytes, BLOCK_BYTES));
	return write->image ? 0 : no_memory();
}

/* Runs one phase on the lane's copies and fences it. If a member fails, runs it again. */
static int run_phase(struct pmraid *vol, struct lane_write *write, unsigned lane,
		     void (*phase)(void *), enum fence_site site)
{
	for (;;) {
		const struct member_set *set = group_members(write->group);
		int rc;

		choose_copies(write, set, lane);
		pending_init(&write->pending);
		if (likely(!set->blocked &&
			   media_run(write->copies, write->copy_count, phase, write) &&
			   pending_fence(&write->pending, site)))
			return 0;
		rc = meta_record_failures(vol, write->group);
		if (!rc)
			rc = check_space_for_retry(vol, write->group);
		if (rc)
			return rc;
	}
}

int lane_run_batch(struct pmraid *vol, struct lane_write *write, unsigned lane)
{
	int rc;

	write->offset = write->group->lanes_offset + lane * LANE_BYTES;
	/* The record is durable before any of the batch is written in place. */
	rc = run_phase(vol, write, lane, store_record, FENCE_ATOMIC_RECORD);
	write->begun = !rc;
	if (likely(!rc))
		rc = write_extents(vol, write->extents, write->count, WRITE_FRESH);
	/*
	 * The record is retired before the call returns, or it could be replayed over a later
	 * write.
	 */
	if (likely(!rc))
		rc = run_phase(vol, write, lane, retire_record, FENCE_ATOMIC_RETIRE);
	if (unlikely(write->image))
		free(write->image);
	return rc;
}

/* Takes back a record that reached only some of its copies. Return: whether none is left. */
static bool withdraw(struct lane_write *write)
{
	const struct member_set *set = group_members(write->group);
	char line[LINE_BYTES];
	bool gone = !set->blocked;

	pending_init(&write->pending);
	for (unsigned i = 0; i < count_bits(set->live); i++)
		if (!member_load(set->all[i], write->offset, line, sizeof(line)) ||
		    lane_is_started(line))
			gone &= member_try_store(set->all[i], write->offset, NULL, LINE_BYTES,
						 &write->pending);
	/*
	 * The record is retired before the call returns, or it could be replayed over a later
	 * write.
	 */
	return pending_fence(&write->pending, FENCE_ATOMIC_RETIRE) && gone &&
	       !member_set_has_dead(set);
}

/*
 * Suspends I/O. Only replaying the batch, once there is space or in recovery, can make it all new.
 */
static void leave_half_done(struct pmraid *vol, struct lane_lock *lane, int rc)
{
	lane->waiting = rc == -ENOSPC;
	meta_suspend_io(vol, lane->waiting);
}

/*
 * Mends the old bytes that a batch may need. Giving one up fails if the list of lost ranges is
 * full, and once the batch had begun, that would hold up all I/O. It may give up more than the
 * batch would, which a member that is away could have rescued, so it is only for a crowded list.
 */
static int mend_ahead(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct cursor cursor = { extents, extents + count, 0 };
	int rc = 0;

	while (!rc && cursor_has_more(&cursor)) {
		struct piece piece;

		cut_piece(vol, &cursor, &piece);
		piece_clip_to_row(&piece);
		lock_take(row_lock(piece.group, piece.row));
		rc = heal_sums(vol, piece.group, piece_span(&piece),
			       &(struct mending){ .mode = MEND_NOW });
		lock_drop(row_lock(piece.group, piece.row));
	}
	return rc;
}

/* The extents fit a lane, and the first is not empty. */
static int write_through_lane(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct lane_write write;
	unsigned lane;
	int rc;

	write.group = volume_place(vol, extents->offset).group;
	write.extents = extents;
	write.count = count;
	lane = take_lane(write.group);
	/* If the lane's last batch was left half done, its record must stay. */
	rc = meta_admit(vol, ALLOW_WRITES);
	if (likely(!rc) && lost_anywhere(vol) && vol->geometry->has_sums && lost_is_crowded(vol))
		rc = mend_ahead(vol, extents, count);
	if (likely(!rc) && lost_anywhere(vol))
		rc = lost_check_room(vol, extents, count);
	if (likely(!rc) && unlikely(group_members(write.group)->blocked))
		rc = meta_record_failures(vol, write.group);
	if (likely(!rc))
		rc = lane_make_image(&write);
	if (likely(!rc)) {
		rc = lane_run_batch(vol, &write, lane);
		if (unlikely(rc) && (rc != -ENOSPC || write.begun || !withdraw(&write)))
			leave_half_done(vol, &write.group->lanes[lane], rc);
	}
	lock_drop(&write.group->lanes[lane].lock);
	return rc;
}

/* How many extents, from the first, fit in one lane. */
static size_t lane_takes(const struct pmraid_iov *extents, size_t count)
{
	size_t bytes = extents[0].len;
	size_t taken = 1;

	while (taken < min64(count, ATOMIC_MAX_EXTENTS) &&
	       (bytes += extents[taken].len) <= ATOMIC_MAX_BYTES)
		taken++;
	return taken;
}

/* How many extents, from the first, need no lane if each has only to be atomic by itself. */
static size_t place_takes(const struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	size_t taken = 0;

	while (taken < count && (!extents[taken].len || is_atomic_in_place(vol, &extents[taken])))
		taken++;
	return taken;
}

static bool has_one_extent(const struct pmraid_iov *extents, size_t count)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += extents[i].len != 0;
	return found == 1;
}

int write_atomically(struct pmraid *vol, const struct pmraid_iov *extents, size_t count, bool each)
{
	int rc = reserve_for_writes(vol);

	/* Each lane checks again, but by then those before it would have been written. */
	if (likely(!rc) && lost_anywhere(vol))
		rc = lost_check_room(vol, extents, count);
	each = each || has_one_extent(extents, count);
	for (size_t at = 0, taken; !rc && at < count; at += taken) {
		taken = each ? place_takes(vol, extents + at, count - at) : 0;
		if (taken) {
			rc = write_extents(vol, extents + at, taken, WRITE_USUAL);
			continue;
		}
		taken = extents[at].len ? lane_takes(extents + at, count - at) : 1;
		if (extents[at].len)
			rc = write_through_lane(vol, extents + at, taken);
	}
	return rc;
}
