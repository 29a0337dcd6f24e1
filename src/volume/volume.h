/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The handle of an open volume: what every layer may read, and a pointer to what each keeps to
 * itself.
 *
 * Lock order: the repair lock, atomic lanes, rows' locks, then the mutex of meta/. So a thread that
 * still holds the lock of the row in which it found a fault can have the member recorded as failed.
 */
#ifndef VOLUME_VOLUME_H
#define VOLUME_VOLUME_H

#include <errno.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/system.h"
#include "volume/changes.h"
#include "volume/event.h"
#include "volume/geometry.h"
#include "volume/grace.h"
#include "volume/no_space.h"
#include "volume/traffic.h"

#define LOST_MAP_WORDS 512

/*
 * The lost map: the volume in equal regions, each with a bit that is set if a lost range touches
 * it.
 */
struct lost_map {
	unsigned shift; /* log2 of a region's size */
	_Atomic uint64_t words[LOST_MAP_WORDS];
};

enum {
	ALLOW_READS = 1,
	ALLOW_WRITES = 2 /* an epoch of this handle says that the volume is in use */
};

/* What I/O must know of the metadata without taking a lock. Only meta/ stores to it. */
struct published {
	atomic_uint allows;
	atomic_bool has_remote; /* some group has a member that is not mapped */
	atomic_bool has_lost;	/* some bit of `lost` is set */
	atomic_bool
		suspended; /* no I/O may start: an atomic write is half done, or see superseded.h */
	bool unrecovered;  /* salvaged after a crash, so parity may not agree with the data */
	struct lost_map lost;
};

struct pmraid {
	const struct geometry *_Atomic geometry; /* replaced by meta_reshape() */

	/* Fixed once the handle is open. */
	unsigned generation; /* the fork_generation that opened it */
	enum member_access access;
	const struct kernel *kernel;
	uint64_t flags, timeout_ms;
	uint64_t serial; /* tells it from an earlier handle at the same address */

	struct published published;

	/* Each of these is thread-safe, through the calls of its own header. */
	struct traffic traffic;
	struct topology topology;
	struct changes changes;
	struct grace grace;
	struct events events;
	struct no_space no_space;

	/* Private to the layers above. */
	struct meta *meta;
	struct address_table *addresses;
	struct stand_ins *_Atomic stand_ins; /* NULL until a parity volume is mapped */
	struct repair *repair;
	struct service *service;       /* NULL without a service thread */
	struct control_client *client; /* set if calls go to a writer in another process */
	pmraid_veto_fn *veto;	       /* may be NULL */
	void *veto_arg;
	uint64_t opened_epoch;
};

/* Makes a handle that has its vector loops chosen, and no geometry or members yet. */
int volume_new(enum member_access access, uint64_t flags, uint64_t timeout_ms,
	       struct pmraid **made);

/* Gives a new handle the geometry that a state describes. */
int volume_set_geometry(struct pmraid *vol, const struct state *state);

/* Frees the handle, once the layers above have freed their parts. */
void volume_free(struct pmraid *vol);

static inline struct place volume_place(const struct pmraid *vol, uint64_t offset)
{
	return geometry_place(vol->geometry, offset);
}

static inline uint64_t volume_offset(const struct pmraid *vol, const struct group *group,
				     uint64_t offset)
{
	return geometry_offset(vol->geometry, group, offset);
}

static inline struct group *group_of_slot(const struct pmraid *vol, unsigned slot)
{
	return geometry_group(vol->geometry, slot);
}

/* A node's bit in a node mask; 0 for a node that is unknown or above 63. */
static inline uint64_t node_bit(int node)
{
	return node >= 0 && node < 64 ? bit((unsigned)node) : 0;
}

struct member_list {
	unsigned count;
	struct member *at[2 * MAX_SLOTS];
};

/* The holders and joiners that the groups are using. */
void volume_list_members(const struct pmraid *vol, struct member_list *list);

/* Gives an open member the slot that it is about to take, and reads its device's health. */
void volume_adopt(const struct pmraid *vol, struct member *member, unsigned slot);

/* volume_adopt() for a slot of a geometry that the volume is yet to have. */
void volume_adopt_into(const struct pmraid *vol, const struct geometry *geometry,
		       struct member *member, unsigned slot);

/* Refuses a member that cannot be mapped, unless the level is a mirror. */
int check_remote_level(const char *path, enum pmraid_level level);

/* Whether this process is a forked child of the one that opened the handle. */
static inline bool volume_is_inherited(const struct pmraid *vol)
{
	return vol->generation != fork_generation;
}

/* Refuses NULL, and a handle that came through fork(). */
int volume_check_handle(const struct pmraid *vol);
/* volume_check_handle() that also refuses a handle not opened for `need`, an ALLOW_* bit. */
int volume_check_access(const struct pmraid *vol, unsigned need);
int volume_check_range(const struct pmraid *vol, uint64_t offset, uint64_t len);
/* The -ERANGE of volume_check_range(), for an extent of a batch. */
int volume_refuse_extent(const struct pmraid *vol, size_t index, uint64_t offset, uint64_t len);
int volume_check_slot(const struct pmraid *vol, unsigned slot);

/*
 * Whether I/O that needs an ALLOW_* bit may start at once. If not, meta_admit() prepares for it or
 * says why it cannot.
 */
static inline bool volume_allows(const struct pmraid *vol, unsigned need)
{
	return likely(vol && !volume_is_inherited(vol) &&
		      atomic_load_explicit(&vol->published.allows, memory_order_acquire) & need);
}

#endif
