/* SPDX-License-Identifier: BSD-3-Clause */
/* Encoding and decoding a superblock. doc/format.md has the offsets. */
#include "format/superblock.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <stdio.h>

#include "format/bytes.h"

enum header_offset {
	AT_CRC = SUPERBLOCK_CRC_OFFSET,
	AT_LENGTH = 12,
	AT_VERSION = 16,
	AT_ROLE = 20,
	AT_COMPATIBLE = 24,
	AT_INCOMPATIBLE = 32,
	AT_SEQUENCE = 40,
	AT_MEMBER_UUID = SUPERBLOCK_MEMBER_UUID_OFFSET,
	AT_VOLUME_UUID = 64,
	AT_NAME = 80,
	AT_CREATED = 144,
	AT_LOG_SEED = 152,
	AT_LEVEL = 160,
	AT_PLACEMENT = 164,
	AT_IN_USE = 168,
	AT_PAGE_BYTES = 172,
	AT_EPOCH_NUMBER = 176,
	AT_EPOCH_ID = 184,
	AT_BRANCH_ID = 192,
	AT_HORIZON = 200,
	AT_ZONE_COUNT = 208,
	AT_SLOT_COUNT = 212,
	AT_HISTORY_COUNT = 216,
	AT_LOST_COUNT = 220,
	AT_AREAS = 224,
	AT_MAP_COUNT = 272,
	AT_SCRUB = 280,
	HEADER_BYTES = 512
};

#define ZONE_BYTES ((size_t)64)
#define SLOT_BYTES ((size_t)96)
#define MAP_RECORD_BYTES ((size_t)24)
#define PAIR_BYTES ((size_t)16) /* an area, an epoch, a lost range or a slot's errors */

#define SLOT_FAILED 1U
#define SLOT_JOINING 2U
#define SLOT_PARTIAL 4U
#define EPOCH_BRANCH bit(63)

/* How many slots have their checksum errors listed. */
static unsigned counted_slots(const struct state *state)
{
	return state_has_sums(state) ? state->slot_count : 0;
}

/* And how many their other errors. */
static unsigned slots_with_findings(const struct state *state)
{
	return state_has_findings(state) ? state->slot_count : 0;
}

/* Epochs do not reach a spare, so a record there would keep older libraries out for good. */
static unsigned listed_maps(const struct superblock_owner *owner, const struct state *state)
{
	return owner->spare ? 0 : state->maps.count;
}

static uint64_t incompatible_of(const struct superblock_owner *owner, const struct state *state)
{
	return state->features.incompatible |
	       (listed_maps(owner, state) ? bit(FEATURE_MIRROR_MAPS) : 0);
}

static size_t encoded_bytes(const struct superblock_owner *owner, const struct state *state)
{
	return round_up(HEADER_BYTES + state->zone_count * ZONE_BYTES +
				state->slot_count * SLOT_BYTES +
				(state->history_count + state->lost.count + counted_slots(state) +
				 slots_with_findings(state)) *
					PAIR_BYTES +
				listed_maps(owner, state) * MAP_RECORD_BYTES +
				feature_names_bytes(incompatible_of(owner, state)),
			256);
}

uint32_t superblock_checksum(uint32_t so_far, const char *part, size_t offset, size_t len)
{
	size_t skipped = offset ? 0 : AT_LENGTH;

	return ~crc32_iscsi((unsigned char *)part + skipped, (int)(len - skipped), ~so_far);
}

static uint32_t checksum(const char *bytes, size_t len)
{
	return superblock_checksum(0, bytes, 0, len);
}

void superblock_seal(char *bytes, size_t len)
{
	put32(bytes + AT_CRC, checksum(bytes, len));
}

static char *put_pair(char *at, uint64_t first, uint64_t second)
{
	put64(at, first);
	put64(at + 8, second);
	return at + PAIR_BYTES;
}

static void encode_header(char *bytes, const struct superblock_owner *owner,
			  const struct state *state)
{
	memcpy(bytes, SUPERBLOCK_MAGIC, sizeof(SUPERBLOCK_MAGIC) - 1);
	put32(bytes + AT_VERSION, FORMAT_VERSION);
	put32(bytes + AT_ROLE, owner->spare);
	/* This library does not keep an unknown feature's data up to date, so the bit must go. */
	put64(bytes + AT_COMPATIBLE, state->features.compatible & features_known().compatible);
	put64(bytes + AT_INCOMPATIBLE, incompatible_of(owner, state));
	put64(bytes + AT_SEQUENCE, owner->sequence);
	memcpy(bytes + AT_MEMBER_UUID, owner->uuid, UUID_BYTES);
	memcpy(bytes + AT_VOLUME_UUID, state->uuid, UUID_BYTES);
	memcpy(bytes + AT_NAME, state->name, PMRAID_NAME_BYTES);
	put64(bytes + AT_CREATED, state->created);
	put64(bytes + AT_LOG_SEED, state->log_seed);
	put32(bytes + AT_LEVEL, state->level);
	put32(bytes + AT_PLACEMENT, state->placement);
	put32(bytes + AT_IN_USE, state->in_use);
	put32(bytes + AT_PAGE_BYTES, (uint32_t)state->page_bytes);
	put64(bytes + AT_EPOCH_NUMBER, state->epoch_number);
	put64(bytes + AT_EPOCH_ID, state->epoch_id);
	put64(bytes + AT_BRANCH_ID, state->branch_id);
	put64(bytes + AT_HORIZON, state->horizon);
	put32(bytes + AT_ZONE_COUNT, state->zone_count);
	put32(bytes + AT_SLOT_COUNT, state->slot_count);
	put32(bytes + AT_HISTORY_COUNT, state->history_count);
	put32(bytes + AT_LOST_COUNT, state->lost.count);
	put32(bytes + AT_MAP_COUNT, listed_maps(owner, state));
	if (state_has_findings(state))
		put64(put_pair(bytes + AT_SCRUB, state->scrub.time, state->scrub.mismatched_bytes),
		      state->scrub.unrepaired_bytes);
	for (unsigned id = 0; id < AREA_COUNT; id++)
		put_pair(bytes + AT_AREAS + id * PAIR_BYTES, state->areas[id].offset,
			 state->areas[id].bytes);
}

static void decode_header(const char *bytes, struct superblock_owner *owner, struct state *state)
{
	owner->spare = get32(bytes + AT_ROLE);
	owner->sequence = get64(bytes + AT_SEQUENCE);
	memcpy(owner->uuid, bytes + AT_MEMBER_UUID, UUID_BYTES);
	memcpy(state->uuid, bytes + AT_VOLUME_UUID, UUID_BYTES);
	memcpy(state->name, bytes + AT_NAME, PMRAID_NAME_BYTES);
	state->features.compatible = get64(bytes + AT_COMPATIBLE);
	state->features.incompatible = get64(bytes + AT_INCOMPATIBLE) & ~bit(FEATURE_MIRROR_MAPS);
	state->maps.count =
		!owner->spare && get64(bytes + AT_INCOMPATIBLE) & bit(FEATURE_MIRROR_MAPS)
			? get32(bytes + AT_MAP_COUNT)
			: 0;
	state->scrub = state_has_findings(state)
			       ? (struct scrub_record){ get64(bytes + AT_SCRUB),
							get64(bytes + AT_SCRUB + 8),
							get64(bytes + AT_SCRUB + 16) }
			       : (struct scrub_record){ .time = 0 };
	state->created = get64(bytes + AT_CREATED);
	state->log_seed = get64(bytes + AT_LOG_SEED);
	state->level = (enum pmraid_level)get32(bytes + AT_LEVEL);
	state->placement = (enum pmraid_placement)get32(bytes + AT_PLACEMENT);
	state->in_use = get32(bytes + AT_IN_USE);
	state->page_bytes = state->features.incompatible & bit(FEATURE_PAGE_STRIPS)
				    ? get32(bytes + AT_PAGE_BYTES)
				    : 0;
	state->epoch_number = get64(bytes + AT_EPOCH_NUMBER);
	state->epoch_id = get64(bytes + AT_EPOCH_ID);
	state->branch_id = get64(bytes + AT_BRANCH_ID);
	state->horizon = get64(bytes + AT_HORIZON);
	state->zone_count = get32(bytes + AT_ZONE_COUNT);
	state->slot_count = get32(bytes + AT_SLOT_COUNT);
	state->history_count = get32(bytes + AT_HISTORY_COUNT);
	state->lost.count = get32(bytes + AT_LOST_COUNT);
	for (unsigned id = 0; id < AREA_COUNT; id++) {
		state->areas[id].offset = get64(bytes + AT_AREAS + id * PAIR_BYTES);
		state->areas[id].bytes = get64(bytes + AT_AREAS + id * PAIR_BYTES + 8);
	}
}

static void encode_zone(char *at, const struct zone_shape *zone)
{
	put32(at, zone->layout);
	put32(at + 4, zone->groups);
	put32(at + 8, zone->width);
	put64(at + 16, zone->chunk_bytes);
	put64(at + 24, zone->data_offset);
	put64(at + 32, zone->data_bytes);
	put64(at + 40, zone->sums_offset);
}

static struct zone_shape decode_zone(const char *at, bool has_sums)
{
	return (struct zone_shape){ .layout = (enum layout)get32(at),
				    .groups = get32(at + 4),
				    .width = get32(at + 8),
				    .chunk_bytes = get64(at + 16),
				    .data_offset = get64(at + 24),
				    .data_bytes = get64(at + 32),
				    .sums_offset = has_sums ? get64(at + 40) : 0 };
}

static void encode_slot(char *at, const struct slot_state *slot)
{
	memcpy(at, slot->holder, UUID_BYTES);
	memcpy(at + 16, slot->joiner, UUID_BYTES);
	put32(at + 32, (slot->failed ? SLOT_FAILED : 0) | (slot->joining ? SLOT_JOINING : 0) |
			       (slot->partial ? SLOT_PARTIAL : 0));
	put32(at + 36, slot->left_heartbeat);
	put64(at + 40, slot->left_id);
	put64(at + 48, slot->checkpoint);
	put_pair(at + 56, slot->holder_baseline.device_id, slot->holder_baseline.shutdown_count);
	put64(at + 72, slot->left_branch);
	put_pair(at + 80, slot->joiner_baseline.device_id, slot->joiner_baseline.shutdown_count);
}

static struct slot_state decode_slot(const char *at)
{
	uint32_t flags = get32(at + 32);
	struct slot_state slot = { .failed = flags & SLOT_FAILED,
				   .joining = flags & SLOT_JOINING,
				   .partial = flags & SLOT_PARTIAL,
				   .left_heartbeat = get32(at + 36),
				   .left_id = get64(at + 40),
				   .checkpoint = get64(at + 48),
				   .holder_baseline = { get64(at + 56), get64(at + 64) },
				   .left_branch = get64(at + 72),
				   .joiner_baseline = { get64(at + 80), get64(at + 88) } };

	memcpy(slot.holder, at, UUID_BYTES);
	memcpy(slot.joiner, at + 16, UUID_BYTES);
	return slot;
}

size_t superblock_encode(char *bytes, const struct superblock_owner *owner,
			 const struct state *state)
{
	size_t len = encoded_bytes(owner, state);
	uint64_t incompatible = incompatible_of(owner, state);
	char *at = bytes + HEADER_BYTES;

	memset(bytes, 0, len);
	encode_header(bytes, owner, state);
	for (unsigned i = 0; i < state->zone_count; i++, at += ZONE_BYTES)
		encode_zone(at, &state->zones[i]);
	for (unsigned i = 0; i < state->slot_count; i++, at += SLOT_BYTES)
		encode_slot(at, &state->slots[i]);
	for (unsigned i = 0; i < state->history_count; i++) {
		const struct epoch *epoch = &state->history[i];

		at = put_pair(at, epoch->id, epoch->number | (epoch->branch ? EPOCH_BRANCH : 0));
	}
	for (unsigned i = 0; i < state->lost.count; i++)
		at = put_pair(at, state->lost.at[i].start, state->lost.at[i].end);
	for (unsigned i = 0; i < counted_slots(state); i++)
		at = put_pair(at, state->slots[i].holder_errors.sectors,
			      state->slots[i].holder_errors.runs);
	for (unsigned i = 0; i < listed_maps(owner, state); i++, at += MAP_RECORD_BYTES) {
		const struct map_record *record = &state->maps.at[i];

		put64(put_pair(at, record->start, record->end), record->primaries);
	}
	for (unsigned i = 0; i < slots_with_findings(state); i++)
		at = put_pair(at, state->slots[i].holder_errors.repaired_bytes,
			      state->slots[i].holder_errors.wrong_bytes);
	feature_names_encode(bytes + len - feature_names_bytes(incompatible), incompatible);
	put32(bytes + AT_LENGTH, (uint32_t)len);
	superblock_seal(bytes, len);
	return len;
}

int superblock_length(const char prefix[SUPERBLOCK_PREFIX_BYTES], size_t *len)
{
	if (memcmp(prefix, SUPERBLOCK_MAGIC, sizeof(SUPERBLOCK_MAGIC) - 1) != 0)
		return -ENODATA;
	*len = get32(prefix + AT_LENGTH);
	return *len >= HEADER_BYTES && *len <= SUPERBLOCK_BYTES ? 0 : -EBADMSG;
}

static void decode_tables(const char *at, struct state *state)
{
	for (unsigned i = 0; i < state->zone_count; i++, at += ZONE_BYTES)
		state->zones[i] = decode_zone(at, state_has_sums(state));
	for (unsigned i = 0; i < state->slot_count; i++, at += SLOT_BYTES)
		state->slots[i] = decode_slot(at);
	for (unsigned i = 0; i < state->history_count; i++, at += PAIR_BYTES)
		state->history[i] = (struct epoch){ .id = get64(at),
						    .number = get64(at + 8) & ~EPOCH_BRANCH,
						    .branch = get64(at + 8) & EPOCH_BRANCH };
	for (unsigned i = 0; i < state->lost.count; i++, at += PAIR_BYTES)
		state->lost.at[i] = (struct range){ get64(at), get64(at + 8) };
	for (unsigned i = 0; i < counted_slots(state); i++, at += PAIR_BYTES)
		state->slots[i].holder_errors =
			(struct error_counts){ .sectors = get64(at), .runs = get64(at + 8) };
	for (unsigned i = 0; i < state->maps.count; i++, at += MAP_RECORD_BYTES)
		state->maps.at[i] = (struct map_record){ get64(at), get64(at + 8), get64(at + 16) };
	for (unsigned i = 0; i < slots_with_findings(state); i++, at += PAIR_BYTES) {
		state->slots[i].holder_errors.repaired_bytes = get64(at);
		state->slots[i].holder_errors.wrong_bytes = get64(at + 8);
	}
}

int superblock_decode(const char *bytes, size_t len, struct superblock *superblock)
{
	struct state *state = &superblock->state;
	size_t claimed;
	int rc;

	if (len < SUPERBLOCK_PREFIX_BYTES)
		return -ENODATA;
	rc = superblock_length(bytes, &claimed);
	if (rc)
		return rc;
	if (claimed > len || get32(bytes + AT_CRC) != checksum(bytes, claimed))
		return -EBADMSG;
	if (get32(bytes + AT_VERSION) != FORMAT_VERSION ||
	    get64(bytes + AT_INCOMPATIBLE) & ~features_known().incompatible)
		return -ENOTSUP;

	decode_header(bytes, &superblock->owner, state);
	if (state->zone_count > MAX_SLOTS || state->slot_count > MAX_SLOTS ||
	    state->history_count > MAX_HISTORY || state->lost.count > MAX_RANGES ||
	    state->maps.count > MAX_MAP_RECORDS ||
	    encoded_bytes(&superblock->owner, state) > claimed ||
	    superblock->owner.sequence >= bit(62))
		return -EBADMSG;
	decode_tables(bytes + HEADER_BYTES, state);
	return state_is_valid(state) ? 0 : -EBADMSG;
}

void superblock_describe_unsupported(const char *bytes, size_t len, char *text, size_t room)
{
	char list[FEATURE_LIST_BYTES];
	uint64_t incompatible;
	size_t names_bytes;
	size_t end;

	if (get32(bytes + AT_VERSION) != FORMAT_VERSION) {
		snprintf(text, room,
			 "is in a newer format than libpmraid " PMRAID_VERSION " reads");
		return;
	}
	incompatible = get64(bytes + AT_INCOMPATIBLE);
	names_bytes = feature_names_bytes(incompatible);
	end = min64(get32(bytes + AT_LENGTH), len);
	features_list_unknown(incompatible,
			      HEADER_BYTES + names_bytes <= end ? bytes + end - names_bytes : NULL,
			      list);
	snprintf(text, room,
		 "uses the %s, and so is in a newer format than libpmraid " PMRAID_VERSION " reads",
		 list);
}
