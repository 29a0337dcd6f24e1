/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parent and the writers share. A kill loses none of it. */
#ifndef CHAOS_SHARED_H
#define CHAOS_SHARED_H

#include <stdatomic.h>

#include "chaos.h"

#define WRITE_WORKERS 3
#define READ_WORKERS 2
/* Each worker that writes has a flight. One more has the stores that are never persisted. */
#define LOOSE_FLIGHT WRITE_WORKERS
#define FLIGHTS (WRITE_WORKERS + 1)
#define MOST_EXTENTS 192       /* more than a lane holds */
#define MOST_BYTES (256 * KIB) /* in one read or write */
#define HOT_SPOTS 4
#define HOT_BYTES (512 * KIB)
#define LARGEST_MEMBER_BYTES (MEMBER_BYTES + 8 * MIB) /* that grows may lead to */
#define TMPFS_BYTES (2048 * MIB)
#define MOST_LOST_RANGES 1024
#define JOURNAL_EXTENTS (1024 * 1024)
#define TRACE_LINES 256
#define TRACE_WRITES 65536

struct range {
	uint64_t offset, len;
};

enum flight_state {
	FLIGHT_IDLE,
	FLIGHT_UNDER_WAY,
	FLIGHT_ACKNOWLEDGED /* The call has returned 0, and the model is about to follow. */
};

/* One worker's write in flight. Its bytes follow from its serial number: see payload_make(). */
struct flight {
	_Atomic enum flight_state state;
	const struct write_kind *kind;
	uint32_t serial;
	bool may_tear; /* A rescue has followed it, which may have lacked its record. */
	unsigned count;
	struct range extents[MOST_EXTENTS];
};

enum outage_phase {
	OUTAGE_NONE,
	OUTAGE_MAYBE,	/* The accident may or may not have happened. */
	OUTAGE_CERTAIN, /* The member must not be in use. */
	OUTAGE_REPAIRING
};

/* An accident's victim, and why its slot is allowed to be out of use. */
struct outage {
	_Atomic enum outage_phase phase;
	const struct accident *accident;
	unsigned slot;
	char uuid[PMRAID_UUID_BYTES];
	struct path path;
};

enum server_state {
	SERVER_UP,
	SERVER_DOWN,
	SERVER_FROZEN
};

/* The points at which a writer can arm the timer that kills it. */
enum moment {
	MOMENT_OPEN,
	MOMENT_TRAFFIC,
	MOMENT_ACCIDENT,
	MOMENT_AFTER_ACCIDENT,
	MOMENT_REPAIR,
	MOMENT_REBUILD,
	MOMENT_CLOSE,
	MOMENT_COUNT
};

struct counts {
	atomic_uint accidents[MOST_TABLE_ROWS], writes[MOST_TABLE_ROWS];
	atomic_uint reads, map_reads, racing_reads, refusals;
	atomic_uint kills, kills_at[MOMENT_COUNT], kills_while_degraded;
	atomic_uint cut_writes, cut_atomic_writes, torn_writes;
	atomic_uint repairs, scrubs, flat_checks, revocations, resyncs;
};

struct trace {
	uint64_t began_ns;
	atomic_uint line_count, write_count;
	char lines[TRACE_LINES][256];
	struct traced_write {
		const struct write_kind *kind;
		uint32_t serial, writer_number;
		struct range extent;
	} writes[TRACE_WRITES];
};

struct identity {
	char name[PMRAID_NAME_BYTES], uuid[PMRAID_UUID_BYTES];
};

/* A call of pmraid_rename(). */
struct renaming {
	atomic_bool under_way;
	char name[PMRAID_NAME_BYTES]; /* That the volume is to have, which may be its old one. */
	unsigned flags;
};

/* What an image is judged by: the model as it was before the backup, and the writes since. */
struct journal {
	atomic_bool is_kept;
	uint8_t *model;
	struct journal_entry {
		struct range extent;
		uint32_t serial;
		uint32_t returned; /* The newest serial number once it had; else UINT32_MAX. */
		bool zeros, loose;
	} *entries;
	atomic_uint count;
	uint32_t began; /* The newest serial number when the backup was called. */
};

enum rescue_phase {
	RESCUE_NONE,
	RESCUE_DUE,
	RESCUE_PLANNED, /* The plan may have been applied, in part or whole. */
	RESCUE_APPLIED	/* Its ranges have yet to be written again. */
};

struct rescue {
	_Atomic enum rescue_phase phase;
	const struct accident *accident;
	unsigned count;
	struct range lost[MOST_LOST_RANGES]; /* As the plan showed them. */
};

struct shared {
	struct plan plan;
	unsigned traits;
	struct path top;    /* The directory that holds all the files. */
	struct path home;   /* The directory by whose name the volume is opened. */
	struct path away;   /* A directory for members that are away. */
	struct path backup; /* A file for a copy of a member. */
	struct path images; /* A directory for an image of the volume. */
	struct path uris[MOST_SLOTS], exports[MOST_SLOTS];
	uint8_t *model; /* Every byte that the volume should hold, but for writes in flight. */
	uint64_t size, row_bytes;
	uint64_t grown_bytes;	 /* Of each member of the last zone, beyond MEMBER_BYTES. */
	atomic_bool growing;	 /* The volume may be larger than `size`. */
	unsigned added_slots;	 /* By a grow: none, or as many as the shape has. */
	uint64_t hot[HOT_SPOTS]; /* Most I/O goes to HOT_BYTES from each of these. */

	unsigned writer_number; /* It counts from 1. */
	bool crashed;		/* The last writer was killed. */
	atomic_bool kill_armed;
	atomic_bool full;	    /* The file system may be full, so -ENOSPC is allowed. */
	_Atomic enum moment moment; /* The last moment that the writer passed. */
	atomic_uint serial, files_made;
	struct flight flights[FLIGHTS];
	struct outage outages[MOST_SLOTS];
	atomic_bool needs_cleanup;  /* An accident that is ALONE has not been cleaned up after. */
	struct outage *_Atomic due; /* Its accident happens before the next open. */
	_Atomic enum server_state servers[MOST_SLOTS]; /* As the writer wants them. */
	atomic_bool taken_over; /* The far copies may be reserved for another initiator. */
	struct identity identity;
	struct renaming renaming;
	struct journal journal;
	struct rescue rescue;

	struct counts counts;
	struct trace trace;
	_Atomic enum finding finding;
	char message[2048];
};

extern struct shared *shared;

static inline uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t end_of(struct range range)
{
	return range.offset + range.len;
}

static inline bool overlap(struct range a, struct range b)
{
	return a.len && b.len && a.offset < end_of(b) && b.offset < end_of(a);
}

static inline bool has_traits(unsigned needs)
{
	return !(needs & ~shared->traits);
}

/* How many slots the volume was made with. Any later ones are a further set of the same shape. */
static inline unsigned shape_width(void)
{
	return shared->plan.shape->shape.members;
}

static inline unsigned slot_count(void)
{
	return shape_width() + shared->added_slots;
}

/* Of page strips; 0 without them. */
static inline uint64_t strip_page_bytes(void)
{
	return shared->plan.shape->shape.page_bytes;
}

static inline bool is_remote(unsigned slot)
{
	return shared->plan.shape->remote & SLOT(slot);
}

static inline bool can_spare(uint64_t slots)
{
	const struct shape *shape = &shared->plan.shape->shape;

	return shape_survives(shape, slots % SLOT(shape_width())) &&
	       shape_survives(shape, slots >> shape_width());
}

#endif
