/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Simulated media, behind the persistence seam.
 *
 * The members' mappings hold what a load would see. A "run" is one process on one boot: it lists
 * the stores that are not yet durable. Runs nest, so that a crash can be explored from inside a
 * fence and then undone.
 *
 * A device may be far: a file on another host, whose page cache outlives a power cut of this one.
 * An RDMA target's device is not far, but is stored to by threads of its own host.
 */
#ifndef CRASH_RECORDER_H
#define CRASH_RECORDER_H

#include <stdint.h>

#include "cpu/persist.h"
#include "format/state.h"

#define DEVICES 8
#define DEVICE_BYTES MIN_MEMBER_BYTES

enum medium {
	MEDIUM_DAX, /* a store is durable after it is streamed or flushed, and that thread fences */
	MEDIUM_EADR, /* as for DAX, but it needs no flush */
	MEDIUM_PAGE, /* a store is durable after an msync of its page */
	MEDIUM_COUNT
};

/* Takes one from @left, unless it is 0 already. Returns whether that was the last. */
static inline bool runs_out(uint64_t *left)
{
	if (!*left)
		return false;
	return --*left == 0;
}

/*
 * Threads from here on are another host's, so no fence of this host's covers their stores, nor the
 * reverse. What they have streamed or flushed becomes durable if that host keeps its power.
 */
#define FAR_THREAD (1U << 30)
/* It has been killed, though its code runs on: its stores, flushes and fences do nothing. */
#define DEAD_THREAD 0

static inline bool is_far_thread(unsigned thread)
{
	return thread / FAR_THREAD == 1;
}

/* A store to one word that a power cut may or may not keep. */
struct store {
	uint64_t *word;
	uint64_t before, after;
	unsigned thread; /* whose fence will make it durable; 0 for nobody's */
	uint64_t ticket; /* of the request that brought it over a link; else 0 */
};

struct run {
	struct run *outer;
	char *outer_scratch; /* the write that a run interrupts still needs the thread's scratch */
	char *outer_flushes; /* and its flushes, which die with the process that made them */
	size_t journal_mark, alias_mark;
	bool listing;	 /* false if the run will not be cut, which is quicker */
	unsigned thread; /* the one that is running */
	size_t count, room;
	struct store *pending;
	uint64_t listed;     /* how many stores have ever been pending */
	uint64_t lines[512]; /* a filter of the lines with pending stores */
	size_t late_count;
	struct store *late; /* sent over a link that has died, and yet to land */
	/* Called before each fence, and after `countdown` more stores. */
	void (*on_point)(void *arg, bool at_fence);
	void *arg;
	uint64_t countdown;
	void (*before_store)(const char *media); /* may fault */
	/* `media` is NULL for SFENCE. Returns 0, or the -errno with which an msync fails. */
	int (*before_fence)(const char *media);
	void (*before_undo)(void);
	struct cover *covers;
	char *trap; /* the block that raises SIGBUS, or NULL */
};

/* A fence site to take away. Either half is taken from the first run only, not from recoveries. */
struct omission {
	enum fence_site site;
	enum {
		OMIT_NOTHING,
		OMIT_LOCAL,
		OMIT_REMOTE,
		OMIT_BOTH
	} part;
};

void recorder_reset(enum medium medium, uint64_t far_devices, struct omission omission);
struct run *recorder_run(void);
/* Makes what a thread has streamed or flushed durable, without a fence of the library's. */
void recorder_drain(unsigned thread);
enum medium device_medium(unsigned device);
char *device_base(unsigned device);
unsigned device_at(const void *media);
/* Maps part of a device a second time. For this run, stores there are stores to the device. */
int device_alias(unsigned device, void *addr, uint64_t offset, size_t len);
/*
 * A program's own store through such a mapping, within one line. It stays in the cache, where other
 * threads see it, so with eADR any thread's fence makes it durable.
 */
void recorder_plain_store(void *addr, const void *src, size_t len);
/* Durably fills whole words with a pattern. */
void device_scribble(char *media, size_t len, uint64_t pattern);
/*
 * Poisons a block, so that any load or store there raises SIGBUS, also after a crash, until
 * device_scribble() clears it. One block at a time.
 */
void device_set_trap(char *block);
/* Puts DRAM with these bytes in the place of a block, until device_uncover() or a crash. */
void device_cover(char *block, const void *bytes);
void device_uncover(const char *block);
bool device_is_covered(const char *media);
#define DEVICE_AREAS 9
/* Which device and which of its areas a word is in, as a small number. */
unsigned area_of(const uint64_t *word);
bool is_in_a_table(const void *media);

/*
 * Starts a run after the current one, if any, has crashed. Of its pending stores, those for which
 * `kept` is set are there, or all for NULL. On the `powered` devices they are still pending.
 */
void run_begin(struct run *run, const bool *kept, uint64_t powered);
/* Puts the media back as it was before the run began. */
void run_undo(struct run *run);

/* A run as it once was, for code that cannot be entered again from inside its own fence. */
struct bookmark {
	size_t journal_count;
	size_t count;
	struct store *pending;
};

/* Notes the current run, which has no trap, cover or link. The caller frees `pending`. */
struct bookmark run_bookmark(void);
/*
 * Takes the media and the current run back to a bookmark, so that it can be crashed there. Its
 * process must have ended. Later bookmarks are then of no use.
 */
void run_rewind(const struct bookmark *bookmark);

/* A far device's server. `src` may be NULL for zeros. */
void server_write(char *media, const void *src, size_t len, uint64_t ticket);
/* Makes the stores with these tickets durable, both ends included. */
void server_flush(unsigned device, uint64_t first, uint64_t last, enum fence_site site);
/* A server, or a local device, loses power while the run goes on. */
void server_cut(unsigned device, const bool *kept);
/* Of the stores with later tickets than `opened`, only the `kept` arrive: now, or `late`. */
void server_disconnect(unsigned device, uint64_t opened, const bool *kept, bool late);
/* The late stores land. */
void server_catch_up(unsigned device);

/* How often each site has fenced since the program began. */
extern uint64_t fences_seen[FENCE_SITE_COUNT];

#endif
