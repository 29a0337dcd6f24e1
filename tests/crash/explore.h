/* SPDX-License-Identifier: BSD-3-Clause */
/* Crashing a process at each point of its work, and checking what the next one finds. */
#ifndef CRASH_EXPLORE_H
#define CRASH_EXPLORE_H

#include "oracle.h"
#include "recorder.h"
#include "rng.h"

/* Under a sanitizer the run looks for memory errors, and a few states do. */
#ifdef CRASH_SANITIZED
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* Images are drawn at random, so a missing fence gets this many draws to break a promise in. */
#define PROOF_ROUNDS 30

struct layout_case {
	enum pmraid_level level;
	unsigned members;
	uint64_t chunk_bytes;
	/* A mask of the remote devices, which may include the one after the last member. */
	uint64_t remote;
	uint64_t page_bytes; /* of page strips; 0 for md's layout */
};

struct tally {
	uint64_t images; /* of the media, after a power cut or a kill */
	uint64_t states; /* images with a loss of members, each recovered and checked */
	uint64_t exhausted_points, kills, second_crashes, later_losses;
	uint64_t primary_cuts, opened_as_files, link_deaths, partial_returns;
	uint64_t deaths, poisonings, shortages, unreadable_logs;
	uint64_t corruptions, mendings, restorations;
	uint64_t unequal_copies, resyncs, revocations;
	uint64_t target_cuts, takeovers, undecided_takeovers;
};

/* The member offsets of a group where a workload has corrupted bytes or sums. */
struct harm {
	uint64_t slots;	     /* that may be blamed for it */
	unsigned first_slot; /* of the group */
	uint64_t offset, len;
};

struct life;

/* So long that no crash that is explored meanwhile makes a request late. */
#define TIMEOUT_MS (24 * 3600 * 1000)

/* A way to reach the remote devices, other than by NBD. */
struct transport {
	const char *name;
	const char *(*uri)(const struct life *life, unsigned device);
};

/* One case: a volume, a medium and a workload. */
struct world {
	struct layout_case layout;
	const struct transport *transport; /* NULL for NBD */
	bool checksums;
	bool maps; /* its workload stores through maps */
	struct harm harm;
	struct windows windows;
	/* Window 0 is three rows. The others are rows that share its first row's cell. */
	size_t row;
	size_t chunk; /* the bytes before the next member's; with page strips, a fragment */
	struct rng rng;
	unsigned samples; /* images at a point with too many to try all */
	unsigned deepen;  /* one recovery in so many is itself crashed, and followed by writes */
	/* If not 0, only one point in so many is crashed, with one image. */
	unsigned thinning;
	bool every_store;		   /* there is a point after each store, not after a few */
	bool creating;			   /* a create is under way, so there may be no volume */
	void (*resume)(struct life *life); /* work that a recovered volume should finish; or NULL */
	void (*before_recovery)(
		struct life *life);	/* more harm, done in the first crash; or NULL */
	int (*send)(struct life *life); /* what a member faults in, if not life_send() */
	struct tally *tally;
	char broken[1536]; /* the first promise that was broken */
};

/* One process's time with the volume. */
struct life {
	struct world *world;
	struct run run;
	unsigned depth;	  /* how many crashes came before it */
	uint64_t absent;  /* devices that it is not given */
	uint64_t gone;	  /* slots that are absent, failed, poisoned, corrupt or half built */
	uint64_t corrupt; /* slots that may still fail in the world's harm */
	bool doomed;	  /* too many may, so the bytes there may give -EIO */
	uint64_t dead; /* devices that died under it, and may or may not be there after a crash */
	/* The slot, as a mask, that the device after the last member has or may take. */
	uint64_t replaced;
	bool rebuilding; /* it is in a slice of a rebuild */
	bool as_files;	 /* it runs where the far devices are, and opens them without a server */
	bool resyncing;	 /* it is in a slice of a resync */
	uint64_t listed_at_point, pending_at_point; /* the run's, at the last point of that */
	char *maps[WINDOWS];			    /* the writable map of each window, or NULL */
	struct oracle oracle;
	struct pmraid *vol;
};

#define world_fail(world, ...)                                                                     \
	((world)->broken[0] ? 0 : snprintf((world)->broken, sizeof((world)->broken), __VA_ARGS__))

bool layout_tolerates(const struct layout_case *layout, uint64_t lost);

const char *life_device(const struct life *life, unsigned device);

/* Frees the handle, storing nothing. */
void life_abandon(struct life *life);

/* Sets `gone` from the handle. */
void life_find_gone(struct life *life);

/*
 * Has another process open the closed volume and do some work, and then undoes all that it did, so
 * that the next can start from the same state.
 */
void life_branch(const struct life *parent, void (*work)(struct life *life, void *arg), void *arg);

/* From now on, crash at each fence and between them; or stop doing so. */
void life_crashes(struct life *life, bool crashes);
/* Crashes here, as between two calls. */
void life_point(struct life *life);

/* These note a failure in the world, and return whether there is still none. */
bool life_expect(struct life *life, int rc, const char *what);
bool life_check(struct life *life);
/* The same, and what is read must stay, unless it was never persisted and has a map record. */
bool life_check_for_good(struct life *life);
bool life_open(struct life *life);
bool life_close(struct life *life);
/* After a power cut, the volume needs no recovery and holds what it should. */
bool life_check_clean(struct life *life);
/* After a power cut, the volume holds what it should whichever members are lost. */
bool life_check_copies(struct life *life);
/* Writes random bytes, or zeros, from a thread that has not written before. */
bool life_write(struct life *life, const struct flight *flight, bool zeros);
/* Writes what is in flight, each extent from a buffer of its own. Return: the library's result. */
int life_send(struct life *life);
/* Makes `new` differ from `old` in the flight's extents. */
void life_take_off(struct life *life, const struct flight *flight, bool zeros);

#endif
