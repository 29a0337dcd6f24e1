/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/beat.h"

#include "format/bytes.h"
#include "map/remap.h"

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

uint32_t heartbeat_count(const struct pmraid *vol)
{
	return vol->heartbeat.epoch_id == vol->state.epoch_id ? vol->heartbeat.count : 0;
}

struct beat {
	uint64_t epoch_id;
	uint32_t beats;
	unsigned count;
	struct member *members[2 * MAX_SLOTS];
};

/* A member whose loss is not on record may yet come back as it is, so none may get ahead of it. */
static bool list_members(const struct pmraid *vol, struct beat *beat)
{
	beat->count = 0;
	for (unsigned i = 0; i < vol->group_count; i++) {
		const struct member_set *set = group_members(&vol->groups[i]);

		if (set->blocked || member_set_has_dead(set))
			return false;
		for (unsigned m = 0; m < set->count; m++)
			beat->members[beat->count++] = set->all[m];
	}
	return true;
}

static bool prepare(struct pmraid *vol, struct beat *beat)
{
	struct heartbeat *heartbeat = &vol->heartbeat;
	bool ready;

	pthread_mutex_lock(&vol->membership);
	ready = atomic_load(&vol->allows) & ALLOW_WRITES && list_members(vol, beat);
	if (ready) {
		if (heartbeat->epoch_id != vol->state.epoch_id) {
			heartbeat->epoch_id = vol->state.epoch_id;
			heartbeat->count = 0;
			heartbeat->uneven = false;
		}
		heartbeat->count += !heartbeat->uneven;
		beat->epoch_id = heartbeat->epoch_id;
		beat->beats = heartbeat->count;
	}
	pthread_mutex_unlock(&vol->membership);
	return ready;
}

/* An epoch may begin meanwhile: a count of the one before it means nothing. */
static bool beat_once(struct pmraid *vol)
{
	char words[2 * MAX_SLOTS][HEARTBEAT_BYTES];
	bool stored[2 * MAX_SLOTS];
	bool everywhere;
	enum fingerprint_id fingerprint;
	struct pending pending;
	struct beat beat;

	if (!prepare(vol, &beat))
		return false;
	/* The store would erase half of the evidence of an overwrite. */
	for (unsigned i = 0; i < beat.count; i++)
		fingerprints_verify(beat.members[i]);
	fingerprint = beat.beats & 1 ? FINGERPRINT_HEARTBEAT_1 : FINGERPRINT_HEARTBEAT_0;
	pending_init(&pending);
	for (unsigned i = 0; i < beat.count; i++) {
		struct member *member = beat.members[i];

		heartbeat_encode(words[i], member->uuid, beat.epoch_id, beat.beats);
		fingerprint_drop(member, fingerprint);
		stored[i] = member_try_store(member, heartbeat_offset(beat.beats), words[i],
					     HEARTBEAT_BYTES, &pending);
	}
	/* Every member has this count before any has the next, so a crash leaves none behind. */
	everywhere = pending_fence(&pending, FENCE_HEARTBEAT);
	for (unsigned i = 0; i < beat.count; i++) {
		struct member *member = beat.members[i];

		/* The word may have landed on an overwritten member, and must not vouch for it. */
		fingerprints_verify(member);
		if (stored[i] && !damage_is_fatal(&member->damage))
			fingerprint_set(member, fingerprint,
					get32(words[i] + HEARTBEAT_CRC_OFFSET));
		else
			everywhere = false;
	}
	vol->heartbeat.uneven = !everywhere;
	return everywhere;
}

static uint64_t count_writes(const struct pmraid *vol)
{
	uint64_t writes = 0;

	for (unsigned slot = 0; slot < vol->slot_count; slot++) {
		struct pmraid_traffic sum = traffic_sum(&vol->traffic, slot, WRITES);

		writes += sum.local_count + sum.remote_count;
	}
	return writes;
}

/* An idle volume is left alone: its disks may rest, and a copy of a member stays as good as it. */
bool heartbeat_beat(struct pmraid *vol)
{
	struct heartbeat *heartbeat = &vol->heartbeat;
	uint64_t writes = count_writes(vol);
	bool second;

	pthread_mutex_lock(&vol->membership);
	second = heartbeat_count(vol) & 1 ? !heartbeat->uneven : heartbeat->uneven;
	if (!second) {
		heartbeat->owed |=
			writes != heartbeat->writes || heartbeat->mapped || views_are_writable(vol);
		heartbeat->writes = writes;
		heartbeat->mapped = false;
	}
	pthread_mutex_unlock(&vol->membership);
	if (!heartbeat->owed || !beat_once(vol))
		return false;
	/* One beat is no more than a crash can leave between two members. */
	heartbeat->owed = heartbeat->count & 1;
	return heartbeat->owed;
}
