/* SPDX-License-Identifier: BSD-3-Clause */
/* What every member's superblock says of the volume, as of one committed epoch. */
#ifndef FORMAT_STATE_H
#define FORMAT_STATE_H

#include <libpmraid.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/bits.h"
#include "base/ranges.h"
#include "format/feature.h"

#define MAX_SLOTS PMRAID_MAX_MEMBERS
#define MAX_HISTORY 256
#define MAX_MAP_RECORDS 128
#define UUID_BYTES 16

#define BLOCK_BYTES (4 * KIB)
#define MIN_MEMBER_BYTES (32 * MIB)
#define MAX_MEMBER_BYTES (UINT64_C(1) << 50)
#define MIN_CHUNK_BYTES BLOCK_BYTES
#define MAX_CHUNK_BYTES GIB
#define HUGE_PAGE_BYTES (2 * MIB)
#define MIN_PAGE_BYTES 512 /* of page strips */
#define MAX_PAGE_BYTES (64 * KIB)

/* The metadata at the start of each member. doc/format.md has the map. */
#define SUPERBLOCK_BYTES (64 * KIB)  /* room for each of the two copies */
#define CLAIM_OFFSET (192 * KIB)     /* a word that marks a member as being added to a volume */
#define TOKEN_OFFSET (196 * KIB)     /* a word that leads tools to a remote member's writer */
#define HEARTBEAT_OFFSET (200 * KIB) /* two words that count a writer's time in an epoch */
#define DIRTY_MAP_BYTES (64 * KIB)
#define LOG_CELLS 64
#define CELL_BYTES (68 * KIB)
#define LANES 8
#define LANE_BYTES (268 * KIB)
#define METADATA_BYTES (8 * MIB)
/* Where a new volume puts its checksum table, which may run on. */
#define SUMS_OFFSET (6752 * KIB)

enum layout {
	LAYOUT_PLAIN = 1,
	LAYOUT_MIRROR,
	LAYOUT_PARITY_LAST,
	LAYOUT_PARITY_ROTATING,
	LAYOUT_DOUBLE_ROTATING
};

struct level_rules {
	const char *name;
	enum layout layout;
	unsigned least_members; /* in a zone */
	unsigned width;		/* members in a group; 0 for the whole zone */
	unsigned parities;
	uint64_t default_chunk; /* 0 if the level has no chunks */
};

/* NULL if there is no such level. */
const struct level_rules *level_rules(enum pmraid_level level);

/* How many members a group may lose. */
unsigned level_tolerance(const struct level_rules *rules, unsigned width);

enum area_id {
	AREA_DIRTY_MAP,
	AREA_LOG,
	AREA_LANES,
	AREA_COUNT
};

struct area {
	uint64_t offset, bytes;
};

/* Where a new volume puts its areas. The sizes are the same in every volume. */
extern const struct area default_areas[AREA_COUNT];

struct zone_shape {
	enum layout layout;
	unsigned groups, width;
	uint64_t chunk_bytes;
	uint64_t data_offset, data_bytes; /* on each member */
	uint64_t sums_offset;		  /* of its checksum table; 0 without FEATURE_CHECKSUMS */
};

/* A member's modules and their unsafe-shutdown count, as of the epoch. */
struct baseline {
	uint64_t device_id; /* 0 if unknown */
	uint64_t shutdown_count;
};

/* What has gone wrong on a member since it joined. */
struct error_counts {
	uint64_t sectors, runs; /* that have failed their checksums, and in how many places */
	/* These two need FEATURE_FINDINGS. */
	uint64_t repaired_bytes; /* that had poison */
	uint64_t wrong_bytes;	 /* in which the others outvoted it */
};

/* The last scrub that ran to its end. It needs FEATURE_FINDINGS. */
struct scrub_record {
	uint64_t time; /* seconds since 1970 */
	uint64_t mismatched_bytes;
	uint64_t
		unrepaired_bytes; /* or what a later scrub that was stopped left, if that is more */
};

/* A slot's holder is the member that has its data. A joiner is being filled to take over. */
struct slot_state {
	uint8_t holder[UUID_BYTES];
	bool failed;
	/* The next three say when a failed holder left, so that a re-add can recognise it. */
	uint64_t
		left_id; /* an epoch that it took part in, since when the dirty map is kept; or 0 */
	uint32_t left_heartbeat; /* one more than its heartbeat in that epoch; 0 if unknown */
	uint64_t left_branch;	 /* the last branch epoch that it knows */
	struct baseline holder_baseline;
	struct error_counts holder_errors;

	bool joining; /* there is a joiner */
	bool partial; /* the joiner needs only what the dirty map names */
	uint8_t joiner[UUID_BYTES];
	uint64_t checkpoint; /* the member offset up to which the joiner is filled */
	struct baseline joiner_baseline;
};

/* One version of the state. The number orders epochs, and the random id exposes split brain. */
struct epoch {
	uint64_t number, id;
	bool branch; /* the epoch let go of a member, which might go on to be written alone */
};

/*
 * A range of a mirrored volume that is mapped for stores, or was and has not been resynced. Its
 * copies may differ where no log says so, and one of them, the primary, counts.
 */
struct map_record {
	uint64_t start, end; /* in the volume; whole blocks */
	uint64_t primaries;  /* a mask of slots, with one from each group */
};

/* In order, and without overlaps. */
struct map_records {
	unsigned count;
	struct map_record at[MAX_MAP_RECORDS];
};

struct state {
	uint8_t uuid[UUID_BYTES];
	char name[PMRAID_NAME_BYTES];
	struct features features;
	uint64_t created;
	uint64_t log_seed;
	enum pmraid_level level;
	enum pmraid_placement placement;
	uint64_t page_bytes; /* 0 without FEATURE_PAGE_STRIPS */
	struct area areas[AREA_COUNT];
	unsigned zone_count, slot_count;
	struct zone_shape zones[MAX_SLOTS];

	bool in_use; /* a writer has not closed the volume, so it may need recovery */
	struct slot_state slots[MAX_SLOTS];

	uint64_t epoch_number, epoch_id;
	uint64_t branch_id; /* of the last committed branch epoch */
	uint64_t horizon;   /* the history lacks no ancestor with this number or a higher one */
	unsigned history_count;
	struct epoch history[MAX_HISTORY]; /* ancestors, this epoch, and proposals */

	struct ranges lost; /* bytes of the volume with no copy left */
	struct map_records maps;
	struct scrub_record scrub;
};

static inline bool same_uuid(const uint8_t a[UUID_BYTES], const uint8_t b[UUID_BYTES])
{
	return !memcmp(a, b, UUID_BYTES);
}

static inline bool page_size_is_valid(uint64_t bytes)
{
	return is_power_of_two(bytes) && bytes >= MIN_PAGE_BYTES && bytes <= MAX_PAGE_BYTES;
}

/* With page strips: what a page takes on each member of a zone, and how many pages a row holds. */
uint64_t zone_fragment_bytes(const struct state *state, const struct zone_shape *zone);
uint64_t zone_pages_per_row(const struct state *state, const struct zone_shape *zone);

static inline bool state_has_findings(const struct state *state)
{
	return state->features.compatible & bit(FEATURE_FINDINGS);
}

static inline bool state_has_sums(const struct state *state)
{
	return state->features.incompatible & bit(FEATURE_CHECKSUMS);
}

/* With checksums and page strips: the table's entries for a fragment, and for a chunk. */
uint64_t zone_sums_per_fragment(const struct state *state, const struct zone_shape *zone);
uint64_t zone_sums_per_chunk(const struct state *state, const struct zone_shape *zone);

/* The size of the checksum table on a zone's members, or the largest in the volume; 0 for none. */
uint64_t zone_sums_bytes(const struct state *state, const struct zone_shape *zone);
uint64_t state_sums_bytes(const struct state *state);

/* How large a member of the zone must be. */
uint64_t zone_member_bytes(const struct state *state, const struct zone_shape *zone);

/* Whether a zone's checksum table lies wholly before its data, or wholly after. */
bool zone_sums_fit(const struct state *state, const struct zone_shape *zone);

/* The bytes of data that a zone, or the whole volume, holds. */
uint64_t zone_bytes(const struct state *state, const struct zone_shape *zone);
uint64_t state_bytes(const struct state *state);

unsigned zone_of_slot(const struct state *state, unsigned slot);

/* The slot whose holder is this member, failed or not; or PMRAID_NO_SLOT. */
unsigned slot_held_by(const struct state *state, const uint8_t uuid[UUID_BYTES]);

/* Whether a name is UTF-8 without control characters, and short enough. */
bool name_is_valid(const char *name);

/* Whether every field is in range and agrees with the others, so the state is safe to act on. */
bool state_is_valid(const struct state *state);

#endif
