/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Simulated media, behind the persistence seam.
 *
 * The members' mappings hold what a load would see. A "run" is one process on one boot: it lists
 * the stores that are not yet durable. Runs nest, so that a crash can be explored from inside a
 * fence and then undone.
 */
#ifndef CRASH_RECORDER_H
#define CRASH_RECORDER_H

#include <stdint.h>

#include "format/state.h"
#include "kernel/persist.h"

#define DEVICES 8
#define DEVICE_BYTES MIN_MEMBER_BYTES

enum medium {
	MEDIUM_DAX, /* a store is durable after it is streamed or flushed, and that thread fences */
	MEDIUM_EADR, /* ...needs no flush */
	MEDIUM_PAGE, /* ...after an msync of its page */
	MEDIUM_COUNT
};

/* A store to one word that a power cut may or may not keep. */
struct store {
	uint64_t *word;
	uint64_t before, after;
	unsigned thread; /* whose fence will make it durable; 0 for nobody's */
};

struct run {
	struct run *outer;
	size_t journal_mark;
	bool listing;	 /* false if the run will not be cut, which is quicker */
	unsigned thread; /* that is running */
	size_t count, room;
	struct store *pending;
	uint64_t lines[512]; /* a filter of the lines with pending stores */
	/* Called before each fence, and after `countdown` more stores. */
	void (*on_point)(void *arg, bool at_fence);
	void *arg;
	uint64_t countdown;
};

void recorder_reset(enum medium medium, int disabled_site /* -1: none */);
enum medium recorder_medium(void);
char *device_base(unsigned device);
/* Maps part of a device a second time, and takes stores there for stores to the device. */
int device_alias(unsigned device, void *addr, uint64_t offset, size_t len);
/* Durably fills whole words with a pattern. */
void device_scribble(char *media, size_t len, uint64_t pattern);
/* Which device and which of its areas a word is in, as a small number. */
unsigned area_of(const uint64_t *word);

/* Starts a run after the current one, if any, was killed: its pending stores stay pending. */
void run_begin_after_kill(struct run *run);
/* Starts a run after a power cut that kept the current run's pending stores for which `kept` is
 * set. */
void run_begin_after_cut(struct run *run, const bool *kept);
/* Puts the media back as it was before the run began. */
void run_undo(struct run *run);

/* How often each site has fenced since the program began. */
extern uint64_t fences_seen[FENCE_SITE_COUNT];

#endif
