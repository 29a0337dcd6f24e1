/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Crashing a storage engine. An engine holds locks while the library fences, so it cannot recover
 * from inside a fence. It runs to its end instead, and the media are then rewound to each point.
 */
#ifndef CRASH_ENGINES_BOOTS_H
#define CRASH_ENGINES_BOOTS_H

#include "engine.h"
#include "explore.h"

/* A bug that is put between an engine and the library. */
enum plant {
	PLANT_NOTHING,
	PLANT_NOT_ATOMIC,    /* atomic writes are plain */
	PLANT_SPLIT,	     /* each extent of an atomic batch is atomic, but not the batch */
	PLANT_FRESH,	     /* every write is FRESH */
	PLANT_NO_ZEROS,	     /* zeroing does nothing */
	PLANT_LATE_DATA,     /* a FRESH write lands after the next write */
	PLANT_LATE_COMMIT,   /* any other lands just before the next write */
	PLANT_LATE_RECOVERY, /* in a recovery, an atomic write lands after the next write */
};

struct volume_kind {
	struct layout_case layout;
	bool checksums;
};

struct counts {
	uint64_t trials, states, kills, losses, second_crashes;
	uint64_t found_old, found_new; /* of the states that could be either */
	uint64_t repairs;	       /* recoveries in which the engine wrote */
	uint64_t crashed_repairs;      /* states that are from inside one of those */
};

/* One story on one volume. */
struct trial {
	uint64_t number; /* seeds its choices */
	const struct volume_kind *kind;
	enum medium medium;
	uint64_t away;	     /* devices that are absent from the start */
	uint64_t data_bytes; /* of each member; boot_grow() adds 2 MiB */
	/* Each opens the engine and closes it. `recover` calls boot_found(). */
	void (*story)(struct boot *boot);
	void (*recover)(struct boot *boot);
	const void *script; /* for those two */
	bool fills;	    /* the story leaves no room */
	char name[160];
	enum plant plant;
	/*
	 * The library's own tests try every fence of a write. What an engine adds is its order of
	 * writes, so the end of each is a point, and so many of the points inside it.
	 */
	unsigned points_in_a_write;
	bool thorough;	 /* several images at a point of a story, and every loss */
	bool only_kills; /* the story is killed, and only what follows meets a power cut */
	unsigned deepen; /* one recovery in so many goes on to write, and is itself crashed */

	struct rng rng;
	struct counts *counts;
	unsigned broken_depth;
	char broken[1536]; /* the first promise that was broken */
};

struct boot {
	struct trial *trial;
	struct brief brief;
	struct run run;
	unsigned depth;		/* how many crashes came before it */
	uint64_t absent;	/* devices that it is not given */
	const char *crashed_in; /* the step of the boot before */
	bool found;		/* its recovery is over */
	bool repaired;		/* the engine wrote before that */
	size_t digest_count, acknowledged;
	uint64_t *digests;
	size_t point_count;
	struct point *points;
	size_t sample_start, sample_seen; /* of the points in the write that is under way */
};

/* The boot that is running. */
extern struct boot *this_boot;

/* A write of the engine's begins, or has returned. */
void boot_enter_write(struct boot *boot);
void boot_leave_write(struct boot *boot);

/* Makes the volume, tells the story and crashes it. Return: whether every promise held. */
bool trial_run(struct trial *trial);

#endif
