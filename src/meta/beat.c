/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/beat.h"

#include "format/bytes.h"
#include "meta/private.h"

bool heartbeat_read(struct member *member, uint64_t epoch_id, uint32_t *count)
{
	char words[2][HEARTBEAT_BYTES];
	bool reads = member_load(member, HEARTBEAT_OFFSET, words, sizeof(words));

	*count = 0;
	for (unsigned i = 0; reads && i < 2; i++)
		*count =
			(uint32_t)max64(*count, heartbeat_decode(words[i], member->uuid, epoch_id));
	return reads;
}

struct beat {
	uint64_t epoch_id;
	uint32_t count;
	struct member_list members;
};

/*
 * A member whose loss is not on record may yet come back unchanged, so no other member's count may
 * get ahead of its own.
 */
static bool may_beat(const struct pmraid *vol)
{
	for_each_group (group, vol->geometry)
		if (group_members(group)->blocked || member_set_has_dead(group_members(group)))
			return false;
	return volume_allows(vol, ALLOW_WRITES);
}

static bool prepare(struct meta *meta, struct beat *beat)
{
	struct membership *now = meta->now;
	bool ready;

	meta_lock(meta);
	ready = may_beat(meta->vol);
	if (ready) {
		if (now->heartbeat_epoch_id != now->state.epoch_id) {
			now->heartbeat_epoch_id = now->state.epoch_id;
			now->heartbeat = 0;
			meta->heartbeat.uneven = false;
		}
		now->heartbeat += !meta->heartbeat.uneven;
		beat->epoch_id = now->heartbeat_epoch_id;
		beat->count = now->heartbeat;
		volume_list_members(meta->vol, &beat->members);
	}
	meta_unlock(meta);
	return ready;
}

/*
 * The mutex of meta/ is not held for the stores, so a new epoch may begin meanwhile. That is
 * harmless, as an epoch ignores the counts of earlier ones.
 */
static bool beat_once(struct meta *meta)
{
	char words[2 * MAX_SLOTS][HEARTBEAT_BYTES];
	bool stored[2 * MAX_SLOTS];
	bool everywhere;
	enum fingerprint_id fingerprint;
	struct pending pending;
	struct beat beat;

	if (!prepare(meta, &beat))
		return false;
	/* Verify first, as storing a count would erase half of the evidence of an overwrite. */
	for (unsigned i = 0; i < beat.members.count; i++)
		fingerprints_verify(beat.members.at[i]);
	fingerprint = beat.count & 1 ? FINGERPRINT_HEARTBEAT_1 : FINGERPRINT_HEARTBEAT_0;
	pending_init(&pending);
	for (unsigned i = 0; i < beat.members.count; i++) {
		struct member *member = beat.members.at[i];

		heartbeat_encode(words[i], member->uuid, beat.epoch_id, beat.count);
		fingerprint_drop(member, fingerprint);
		stored[i] = member_try_store(member, heartbeat_offset(beat.count), words[i],
					     HEARTBEAT_BYTES, &pending);
	}
	/* Every member has this count before any has the next, so a crash leaves none behind. */
	everywhere = pending_fence(&pending, FENCE_HEARTBEAT);
	for (unsigned i = 0; i < beat.members.count; i++) {
		struct member *member = beat.members.at[i];

		/* The word may have landed on an overwritten member, and must not vouch for it. */
		fingerprints_verify(member);
		if (stored[i] && !damage_is_fatal(&member->damage))
			fingerprint_set(member, fingerprint,
					get32(words[i] + HEARTBEAT_CRC_OFFSET));
		else
			everywhere = false;
	}
	meta->heartbeat.uneven = !everywhere;
	return everywhere;
}

static uint64_t count_writes(const struct pmraid *vol)
{
	uint64_t writes = 0;

	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++) {
		struct pmraid_traffic sum = traffic_sum(&vol->traffic, slot, WRITES);

		writes += sum.local_count + sum.remote_count;
	}
	return writes;
}

/* An idle volume gets no beats: its disks may rest, and a copy of a member stays current. */
bool heartbeat_beat(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	struct heartbeat *heartbeat = &meta->heartbeat;
	uint64_t writes = count_writes(vol);
	bool second;

	meta_lock(meta);
	second = heartbeat_count(meta->now) & 1 ? !heartbeat->uneven : heartbeat->uneven;
	if (!second) {
		heartbeat->owed |= writes != heartbeat->writes || heartbeat->mapped || meta->holds;
		heartbeat->writes = writes;
		heartbeat->mapped = false;
	}
	meta_unlock(meta);
	if (!heartbeat->owed || !beat_once(meta))
		return false;
	/* A crash can leave two members one beat apart, so only a second beat exposes a copy. */
	heartbeat->owed = meta->now->heartbeat & 1;
	return heartbeat->owed;
}
