/* SPDX-License-Identifier: BSD-3-Clause */
/* The process that holds the volume: its handle, its events, and waiting for what must come. */
#ifndef CHAOS_WRITER_H
#define CHAOS_WRITER_H

#include "shared.h"

/* Only a hang takes this long, however busy the machine is. */
#define HANG_MS 120000
/* At this rate a rebuild or a scrub takes longer than HANG_MS. */
#define SLOW_BYTES_PER_SECOND (64 * KIB)
#define EVENT(name) (1U << PMRAID_EVENT_##name)

/* TSan takes a map's move to another copy for a store, and is slow in tight loops. */
#define NO_TSAN __attribute__((no_sanitize("thread")))

/* Takes the handle's events until the condition is true. */
#define await(condition)                                                                           \
	for (uint64_t await_began_ns = now_ns(); !(condition);)                                    \
	keep_waiting(await_began_ns, #condition)

struct writer {
	struct pmraid *vol;
	uint64_t *map; /* Of the whole volume, or NULL. */
	bool map_is_writable;
	atomic_bool revocation_due;  /* An accident is hitting the map's primary, or has. */
	bool loose_stores_must_stay; /* No kill, and no accident of a primary, has followed them. */
	atomic_bool takeover_due;    /* The handle may stop, and each worker with it. */
	int parent_socket;
	struct rng rng;
	unsigned allowed_events; /* A mask of the events that would otherwise be a fault. */
	unsigned seen_events;	 /* A mask that whoever waits for one clears first. */
	uint64_t failure_events; /* The mask of the slots whose failure was announced. */
};

struct member_paths {
	struct path paths[MOST_SLOTS];
};

extern struct writer writer;

/* A random number below @bound. Like all that follows, it is for the main thread only. */
unsigned pick(uint64_t bound);
void keep_waiting(uint64_t began_ns, const char *condition);
/* Puts the events in the trace, and reports one that nothing accounts for. */
void take_all_events(void);

struct path path_of(unsigned slot);
struct member_paths list_members(void);
struct member_paths list_closed_members(void);

/* Leaves the slots in the mask @empty without a member. */
void create_volume(uint64_t empty);
/* Opens what is in the volume's directory, and the remote members. */
int try_open(uint64_t flags);
/* Likewise, but a remote member has only so long to answer. */
int try_open_in_haste(uint64_t flags, uint64_t timeout_ms);
/* Likewise, for a second handle. */
int try_open_another(struct pmraid **vol, uint64_t flags);
/* Opens only those of @members whose slots are not in the mask @away. */
int try_open_without(const struct member_paths *members, uint64_t away, uint64_t flags);
void close_volume(void);
/* The close must return @expected. */
void close_volume_with(int expected);

/* Has the parent start, kill or freeze a remote member's server. */
void set_server(unsigned slot, enum server_state state);
/* A name that has not been used, in the volume's directory. */
struct path new_member_path(void);

#endif
