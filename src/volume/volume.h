/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An open volume: a run of zones, each striped over its groups.
 *
 * Lock order: atomic lanes, rows, then `membership`. So a member can be failed, and that recorded,
 * by a thread that still holds the row in which it found the fault.
 */
#ifndef VOLUME_VOLUME_H
#define VOLUME_VOLUME_H

#include <errno.h>

#include "base/error.h"
#include "base/system.h"
#include "format/superblock.h"
#include "group/group.h"
#include "volume/event.h"
#include "volume/grace.h"
#include "volume/traffic.h"

#define MAX_SPARES 8

struct zone {
	uint64_t offset, end;
	struct group *groups;
	unsigned group_count;
	unsigned chunk_shift; /* if there are several groups */
	struct divisor by_groups;
};

/* Who is in a slot. */
struct seat {
	struct member *holder, *joiner;
	bool stale;		 /* an old copy was offered for it */
	bool loser;		 /* ...or one that diverged from the winner */
	bool lagging;		 /* ...or one whose heartbeat is behind */
	uint32_t heartbeat;	 /* that one's count */
	bool cut;		 /* its holder has been seen cut short, and so needs a full copy */
	bool announced;		 /* that the holder has failed */
	char *last_path;	 /* of a holder that is not seated, for reports */
	char *rejoin_path;	 /* of one that the open failed, though it can be filled again */
	_Atomic uint64_t filled; /* the joiner is durably so up to this member offset */
};

#define LOST_MAP_WORDS 512

/* The volume in equal regions, each with a bit that is set if a lost range touches it. */
struct lost_map {
	unsigned shift; /* of a region's size */
	_Atomic uint64_t words[LOST_MAP_WORDS];
};

struct heartbeat {
	uint64_t epoch_id;
	uint32_t count;	 /* the highest that a member may have in that epoch */
	bool uneven;	 /* some member lacks it, so it is to be stored again */
	bool owed;	 /* a pair of beats is due, or half done */
	bool mapped;	 /* a writable map has been made since the last pair began */
	uint64_t writes; /* that had been counted then */
};

enum {
	ALLOW_READS = 1,
	ALLOW_WRITES = 2 /* an epoch of this handle says that the volume is in use */
};

struct pmraid {
	atomic_uint allows;
	unsigned generation; /* the fork_generation that opened it */
	uint64_t size;
	atomic_bool remote;   /* some group has a remote member */
	atomic_bool has_lost; /* some bit of `lost` is set */
	const struct kernel *kernel;
	enum member_access access;
	unsigned zone_count, group_count, slot_count;
	struct group *groups;
	struct traffic traffic;
	struct zone zones[MAX_SLOTS];
	struct topology topology;
	struct grace grace;

	uint64_t flags, timeout_ms;
	unsigned loser_count; /* of a split brain's epochs, which the next one is to supersede */
	struct epoch losers[MAX_SLOTS];
	struct {
		bool done;
		unsigned records, batches;
		uint64_t ns, dropped_slots;
	} recovery;
	bool unrecovered;	 /* salvaged after a crash, so parity may not agree with the data */
	atomic_bool given_uri;	 /* so a member that is away may come back by itself */
	bool held_elsewhere;	 /* when inspecting */
	atomic_bool interrupted; /* an atomic batch is half written */
	struct {
		_Atomic uint64_t met_ns,
			told_ns; /* when space last ran out, and an event said so */
	} shortage;

	struct lost_map lost;
	uint64_t token; /* that members advertise, or 0 */
	struct events events;
	struct address_table *address_table;
	struct repair *repair; /* these two belong to the layer above */
	struct control_client *client;

	pthread_mutex_t membership; /* for all that follows */
	unsigned waiting_batches;   /* those interrupted that lack only space */
	bool beyond_resuming;	    /* some other batch is interrupted */
	bool superblocks_durable;   /* those that were found at open */
	struct seat seats[MAX_SLOTS];
	struct member *departed;
	unsigned spare_count;
	struct member *spares[MAX_SPARES];
	struct member_set *reserves[MAX_SLOTS]; /* one for each group's next change */
	struct heartbeat heartbeat;
	struct state state, next;
	struct pending pending; /* stores that the next epoch's first fence makes durable */
	char encoded[SUPERBLOCK_BYTES];
};

/* Where a byte of the volume is in a group, and how far the two run together. */
struct place {
	struct group *group;
	uint64_t offset, len;
};

static inline struct place volume_place(const struct pmraid *vol, uint64_t offset)
{
	const struct zone *zone = vol->zones;
	uint64_t chunk;
	uint64_t turn;
	uint64_t column;

	/* A search without a branch on the offset, which would be mispredicted. */
	for (unsigned left = vol->zone_count; left > 1; left -= left / 2)
		zone += (size_t)(left / 2) * (offset >= zone[left / 2].offset);
	if (zone->group_count == 1)
		return (struct place){ zone->groups, offset - zone->offset, zone->end - offset };
	chunk = (offset - zone->offset) >> zone->chunk_shift;
	column = (offset - zone->offset) & (bit(zone->chunk_shift) - 1);
	turn = divide(chunk, zone->by_groups);
	return (struct place){ &zone->groups[chunk - turn * zone->group_count],
			       (turn << zone->chunk_shift) + column,
			       bit(zone->chunk_shift) - column };
}

/* For a node mask, which has no room for unknown nodes or those above 63. */
static inline uint64_t node_bit(int node)
{
	return node >= 0 && node < 64 ? bit((unsigned)node) : 0;
}

/* The reverse of volume_place(). */
uint64_t volume_offset(const struct pmraid *vol, const struct group *group, uint64_t offset);

struct group *group_of_slot(const struct pmraid *vol, unsigned slot);

/* An empty volume, with its kernel chosen. */
int volume_new(enum member_access access, uint64_t flags, uint64_t timeout_ms,
	       struct pmraid **made);

/* Refuses a URI where the level is not a mirror. */
int check_remote_level(const char *path, enum pmraid_level level);

/* Readies an open member to sit in a slot. */
void volume_adopt(struct pmraid *vol, struct member *member, unsigned slot);

/* Sets up the zones and groups from `state` and `seats`. */
int volume_build(struct pmraid *vol);

/* Closes the members and frees it all, storing nothing. */
void volume_free(struct pmraid *vol);

/* Removes the files that the volume's creation made. */
void volume_unmake(struct pmraid *vol);

/* Lets go of the files of members that have left. The caller holds no lock of the volume's. */
void meta_release_departed(struct pmraid *vol);

/* Refuses NULL, and a handle that came through fork(). */
int volume_check_handle(const struct pmraid *vol);
int volume_check_range(const struct pmraid *vol, uint64_t offset, uint64_t len);

int volume_check_slot(const struct pmraid *vol, unsigned slot);

/* Whether a handle may read or write. The first write starts an epoch. */
int meta_admit_slowly(struct pmraid *vol, unsigned need);
/* The same, but it starts nothing. */
int volume_check_access(const struct pmraid *vol, unsigned need);

static inline bool volume_allows(const struct pmraid *vol, unsigned need)
{
	return likely(vol && vol->generation == fork_generation &&
		      atomic_load_explicit(&vol->allows, memory_order_acquire) & need);
}

static inline int meta_admit(struct pmraid *vol, unsigned need)
{
	return volume_allows(vol, need) ? 0 : meta_admit_slowly(vol, need);
}

int volume_create(const char *const names[], size_t count, const struct pmraid_create_opts *opts,
		  struct pmraid **made);
int volume_assemble(const char *const names[], size_t count, const struct pmraid_open_opts *opts,
		    struct pmraid **made);

/* Brings a volume just opened for writing to a state that keeps the promises, if it is not. */
int volume_recover(struct pmraid *vol);

/* Marks the volume clean, if this handle wrote to it. */
int volume_finish(struct pmraid *vol);

#endif
