/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/superblock_io.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "format/bytes.h"
#include "group/log.h"
#include "meta/history.h"

static int copy_length(struct member *member, uint64_t offset, size_t *len)
{
	char prefix[SUPERBLOCK_PREFIX_BYTES];

	if (member->bytes < 2 * SUPERBLOCK_BYTES)
		return -ENODATA;
	if (!member_load(member, offset, prefix, sizeof(prefix)))
		return -EBADMSG;
	return superblock_length(prefix, len);
}

/* One of the two copies, as it was read. */
struct copy {
	int rc;
	uint32_t fingerprint;
	struct superblock *superblock;
};

static int read_copy(struct member *member, unsigned index, struct copy *copy)
{
	uint64_t offset = superblock_offset(index);
	size_t len;
	char *bytes;
	int rc = copy_length(member, offset, &len);

	if (rc)
		return rc;
	bytes = malloc(len);
	copy->superblock = malloc(sizeof(*copy->superblock));
	if (!bytes || !copy->superblock)
		rc = -ENOMEM;
	else if (!member_load(member, offset, bytes, len))
		rc = -EBADMSG;
	else
		rc = superblock_decode(bytes, len, copy->superblock);
	if (rc == -ENOTSUP) {
		char why[UNSUPPORTED_TEXT_BYTES];

		superblock_describe_unsupported(bytes, len, why, sizeof(why));
		set_error("%.512s %s; upgrade the library", member->path, why);
	}
	if (!rc)
		copy->fingerprint = get32(bytes + SUPERBLOCK_CRC_OFFSET);
	free(bytes);
	return !rc && superblock_offset(copy->superblock->owner.sequence) != offset ? -EBADMSG : rc;
}

static int explain(const struct member *member, int first, int second)
{
	if (first == -ENOMEM || second == -ENOMEM)
		return no_memory();
	if (member->caps & MEMBER_RECONNECTS && damage_is_fatal(&member->damage))
		return refuse(-ENXIO, "%s %s; %s", member->path, member->damage.cause,
			      member_remedy(member));
	if (first == -ENOTSUP || second == -ENOTSUP)
		return -ENOTSUP; /* read_copy() has said why */
	if (!first || !second)
		return 0;
	if (first == -ENODATA && second == -ENODATA)
		return refuse(-ENODATA, "%s is not a member of a volume: it has no superblock",
			      member->path);
	return refuse(-EBADMSG, "both superblocks of %s are damaged%s", member->path,
		      member->caps & MEMBER_TRANSIENT_ERRORS ? ", or its server cannot read them"
							     : "");
}

static void identify(struct member *member, const struct copy copies[2], unsigned newer)
{
	const struct superblock_owner *owner = &copies[newer].superblock->owner;

	/* NOLINTBEGIN(clang-analyzer-core.*): explain() has seen that the newer copy is valid */
	memcpy(member->uuid, owner->uuid, UUID_BYTES);
	member->sequence = owner->sequence;
	member->spare = owner->spare;
	/* NOLINTEND(clang-analyzer-core.*) */
	fingerprints_forget(member);
	/* The fingerprint that is set last is the one that the tripwire watches. */
	if (!copies[!newer].rc)
		fingerprint_set(member, (enum fingerprint_id) !newer, copies[!newer].fingerprint);
	fingerprint_set(member, (enum fingerprint_id)newer, copies[newer].fingerprint);
}

int superblock_read(struct member *member, struct superblock **found)
{
	struct copy copies[2] = { 0 };
	unsigned newer;
	int rc;

	*found = NULL;
	for (unsigned index = 0; index < 2; index++)
		copies[index].rc = read_copy(member, index, &copies[index]);
	rc = explain(member, copies[0].rc, copies[1].rc);
	if (!rc) {
		newer = !copies[1].rc &&
			(copies[0].rc || copies[1].superblock->owner.sequence >
						 copies[0].superblock->owner.sequence);
		identify(member, copies, newer);
		*found = copies[newer].superblock;
		copies[newer].superblock = NULL;
	}
	free(copies[0].superblock);
	free(copies[1].superblock);
	return rc ? rc : !copies[0].rc + !copies[1].rc;
}

bool superblock_was_erased(struct member *member)
{
	size_t len;

	return copy_length(member, superblock_offset(member->sequence + 1), &len) == -ENODATA;
}

/*
 * A crash may have left this copy a few words short of a whole commit. The next superblock has many
 * of the same words, so a second crash could finish that commit after the volume has gone on
 * without it.
 */
static void spoil_torn_copy(struct member *member, unsigned copy)
{
	uint64_t offset = superblock_offset(copy);
	char prefix[SUPERBLOCK_PREFIX_BYTES];

	if (!member_load(member, offset, prefix, sizeof(prefix)) ||
	    memcmp(prefix, zeros, sizeof(prefix)) != 0)
		member_spoil(member, offset + SUPERBLOCK_CRC_OFFSET);
}

size_t superblock_write_one(struct member *member, const struct state *state, char *scratch,
			    struct pending *pending)
{
	struct superblock_owner owner = { .sequence = member->sequence + 1,
					  .spare = member->spare };
	unsigned intact = fingerprints_intact(member);
	enum fingerprint_id copy;
	size_t len;

	/* If only the older copy is intact, overwrite the other, or a crash could leave neither. */
	owner.sequence += intact == bit(owner.sequence & 1);
	copy = (enum fingerprint_id)(owner.sequence & 1);
	member->sequence = owner.sequence;
	memcpy(owner.uuid, member->uuid, UUID_BYTES);
	fingerprint_drop(member, copy);
	if (intact == bit(!copy))
		spoil_torn_copy(member, copy);
	len = superblock_encode(scratch, &owner, state);
	if (member_store(member, superblock_offset(copy), scratch, len, pending))
		fingerprint_set(member, copy, get32(scratch + SUPERBLOCK_CRC_OFFSET));
	return len;
}

/* Whether the rescue copy has room, after the logs and any checksum table. */
static bool has_room_before(const struct state *state, uint64_t data_offset)
{
	uint64_t start = data_offset - SUPERBLOCK_BYTES;
	bool room = false;

	for (unsigned i = 0; i < state->zone_count; i++) {
		const struct zone_shape *zone = &state->zones[i];

		if (zone->data_offset != data_offset)
			continue;
		if (zone->sums_offset < data_offset &&
		    zone->sums_offset + zone_sums_bytes(state, zone) > start)
			return false;
		room = state->areas[AREA_LANES].offset + state->areas[AREA_LANES].bytes <= start;
	}
	return room;
}

/*
 * Release 0.1 zeroes the first line of each lane whenever it closes or recovers a volume. A seal
 * is the last word of such a line, so all are gone once that release has left the rescue copy
 * behind. A batch covers only its own lane's, and any one will do. A volume needs none if
 * that release cannot open it, or could not write it without a member.
 */
static bool needs_a_seal(const struct state *state)
{
	return !state->features.incompatible && state->zones[0].layout != LAYOUT_PLAIN;
}

static uint64_t seal_offset(const struct state *state, unsigned lane)
{
	return state->areas[AREA_LANES].offset + lane * LANE_BYTES + LINE_BYTES - sizeof(uint64_t);
}

bool superblock_is_sealed(struct member *member, const struct state *state)
{
	char word[sizeof(uint64_t)];

	for (unsigned lane = 0; needs_a_seal(state) && lane < LANES; lane++)
		if (member_load(member, seal_offset(state, lane), word, sizeof(word)) &&
		    get64(word) == state->log_seed)
			return true;
	return !needs_a_seal(state);
}

/*
 * Whether no batch can be using a member's lanes: the volume is not in use, or the member is new.
 * A new holder's first epoch is its second superblock. A member that is re-added keeps its seals.
 */
static bool has_idle_lanes(const struct member *member, const struct state *state)
{
	for (unsigned i = 0; i < state->slot_count; i++)
		if (state->slots[i].joining && same_uuid(state->slots[i].joiner, member->uuid) &&
		    !same_uuid(state->slots[i].holder, member->uuid))
			return true;
	return !state->in_use || member->sequence <= 2;
}

void superblock_write(struct member *member, const struct state *state, char *scratch,
		      struct pending *pending)
{
	size_t len = superblock_write_one(member, state, scratch, pending);
	char seal[sizeof(uint64_t)];

	if (member->spare || history_next_number(state) != state->epoch_number + 1 ||
	    !has_room_before(state, member->data_offset))
		return;
	member_store(member, member->data_offset - SUPERBLOCK_BYTES, scratch, len, pending);
	if (!needs_a_seal(state) || !has_idle_lanes(member, state))
		return;
	put64(seal, state->log_seed);
	for (unsigned lane = 0; lane < LANES; lane++)
		member_store(member, seal_offset(state, lane), seal, sizeof(seal), pending);
}

static void flush_newer_copy(struct member *member, struct pending *pending)
{
	uint64_t offset = superblock_offset(member->sequence);
	size_t len;

	if (!copy_length(member, offset, &len))
		member_flush(member, offset, len, pending);
}

bool superblock_repair(struct member *member, const struct state *state, char *scratch)
{
	struct pending pending;

	for (unsigned copy = 0; copy < 2 && fingerprints_intact(member) != BOTH_SUPERBLOCKS;
	     copy++) {
		pending_init(&pending);
		flush_newer_copy(member, &pending);
		superblock_write(member, state, scratch, &pending);
		/* Both copies are durable before an epoch overwrites either. */
		pending_fence(&pending, FENCE_CREATED);
		fingerprints_verify(member);
	}
	if (damage_is_fatal(&member->damage) || fingerprints_intact(member) != BOTH_SUPERBLOCKS)
		return false;
	fingerprints_clear_destroyed(member);
	return true;
}

void superblock_flush_found(struct member *member, struct pending *pending)
{
	member_rewrite_unflushed(member, superblock_offset(member->sequence), SUPERBLOCK_BYTES,
				 pending);
	flush_newer_copy(member, pending);
}

void superblocks_begin_anew(struct member *member, struct pending *pending)
{
	static const char start[SUPERBLOCK_CRC_OFFSET + sizeof(uint32_t)] = SUPERBLOCK_MAGIC;

	for (unsigned copy = 0; copy < 2; copy++)
		member_store(member, superblock_offset(copy), start, sizeof(start), pending);
}

/*
 * The data starts at a multiple of 2 MiB after the checksum table, or of a device's alignment. The
 * table takes at most an eighth of a member, and far less in a mirror, which is all that a remote
 * member can be in.
 */
static uint64_t next_data_offset(const struct member *member, uint64_t offset)
{
	uint64_t table = member->bytes / (member->caps & MEMBER_MAPPED ? 8 : 256);
	uint64_t last = round_up(METADATA_BYTES + HUGE_PAGE_BYTES + table, 16 * MIB);

	if (offset < last)
		return max64(offset + HUGE_PAGE_BYTES, METADATA_BYTES);
	return offset < round_up(last, GIB) ? round_up(last, GIB) : UINT64_MAX;
}

uint64_t superblock_next_rescue_copy(struct member *member, uint64_t after)
{
	for (uint64_t end = next_data_offset(member, after ? after + SUPERBLOCK_BYTES : 0);
	     end <= member->bytes; end = next_data_offset(member, end)) {
		uint64_t offset = end - SUPERBLOCK_BYTES;
		size_t len;

		/* On tmpfs, a load from a hole would fill it. */
		if (member_is_sparse(member) && member_next_data(member, offset) != offset)
			continue;
		if (!copy_length(member, offset, &len))
			return offset;
	}
	return 0;
}

bool superblocks_are_vacant(struct member *member)
{
	char block[BLOCK_BYTES];

	for (uint64_t at = 0; at < 2 * SUPERBLOCK_BYTES; at += sizeof(block)) {
		size_t len;

		if (!member_load(member, at, block, sizeof(block)))
			continue;
		if (at % SUPERBLOCK_BYTES == 0 && superblock_length(block, &len) != -ENODATA)
			at += SUPERBLOCK_BYTES - sizeof(block);
		else if (memcmp(block, zeros, sizeof(block)) != 0)
			return false;
	}
	return true;
}

/* A volume's data may hold the image of a member, but that has its copy at another offset. */
static bool read_rescue_copy(struct member *member, uint64_t offset, char *bytes,
			     struct superblock *superblock)
{
	size_t len;

	return !copy_length(member, offset, &len) && member_load(member, offset, bytes, len) &&
	       !superblock_decode(bytes, len, superblock) && !superblock->owner.spare &&
	       has_room_before(&superblock->state, offset + SUPERBLOCK_BYTES);
}

int superblock_read_rescue_copy(struct member *member, struct superblock **found)
{
	uint64_t offset = superblock_next_rescue_copy(member, 0);
	struct superblock *superblock = offset ? malloc(sizeof(*superblock)) : NULL;
	char *bytes = offset ? malloc(SUPERBLOCK_BYTES) : NULL;
	int rc = offset && !(superblock && bytes) ? -ENOMEM : -ENODATA;

	*found = NULL;
	while (superblock && bytes && offset &&
	       !read_rescue_copy(member, offset, bytes, superblock))
		offset = superblock_next_rescue_copy(member, offset);
	free(bytes);
	if (!offset || !superblock || !bytes) {
		free(superblock);
		return rc;
	}
	memcpy(member->uuid, superblock->owner.uuid, UUID_BYTES);
	member->sequence = superblock->owner.sequence;
	*found = superblock;
	return 0;
}

int superblock_read_wiped(struct member *member, struct superblock **found)
{
	*found = NULL;
	return superblocks_are_vacant(member) ? superblock_read_rescue_copy(member, found)
					      : -ENODATA;
}
