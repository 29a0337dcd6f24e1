/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Rebuild, scrub and changes of members, for one handle.
 *
 * One of them runs at a time, under `admin`, which is taken before any of the volume's locks. Long
 * work goes in short slices, so that a call from the application or a tool never waits for long.
 */
#ifndef REPAIR_REPAIR_H
#define REPAIR_REPAIR_H

#include "volume/volume.h"

#define SECOND_NS UINT64_C(1000000000)

/* So that a member that is wrong throughout does not push the other events out. */
#define MOST_MISMATCH_EVENTS 32

struct repair {
	struct pmraid *vol;
	pthread_mutex_t admin;
	atomic_uint callers; /* waiting for `admin`, to whom the service thread gives way */
	struct service *service;

	/* The findings, the rate limit and the last error. */
	struct pmraid_progress report;
	/* For the speed: since when the current job has run, and from where. */
	uint64_t began_ns, began_bytes;
	uint64_t resume_ns; /* when the rate limit allows more */

	struct {
		const struct member *joiner; /* that is being filled, or NULL */
		uint64_t checkpoint;
		uint64_t corrected_bytes; /* that the other holders proved wrong */
		bool partial;
		bool halted;	   /* by an error that trying again would not cure */
		bool lacked_space; /* that error was a full file system */
	} rebuild;

	struct {
		bool running, repairs;
		unsigned group, events;
		uint64_t offset, done_bytes;
	} scrub;

	struct {
		bool waiting; /* for the grace period that began when these were the newest */
		const struct member *members;
		struct member_set *sets[MAX_SLOTS];
	} reclaim;

	struct endpoint *endpoints; /* the URIs that it has been given */
	uint64_t joins;		    /* that have been tried */
	uint64_t dismissed;	    /* slots that were failed on request, and are not reconnected */

	atomic_bool displaced; /* the SIGBUS handler was not ours at the last look */
	uint64_t watched_ns;
	bool beats_again;		/* before the next look */
	uint64_t fault_seqs[MAX_SLOTS]; /* each group's word, when it was last dealt with */
};

/* Sets up a handle's repair, and starts what is due. `names` are those that it was opened with. */
int repair_open(struct pmraid *vol, const char *const names[], size_t count);
void repair_close(struct pmraid *vol);

void repair_lock(struct repair *repair);
/* Also has the service thread look for work. */
void repair_unlock(struct repair *repair);

/* Does one slice of whatever is due. Return: how many milliseconds until there may be more. */
int repair_work(struct repair *repair);

/* Raises an event each time that the SIGBUS handler is found to have become another's. */
void repair_check_handler(struct repair *repair);

/* These need `admin`. */
void repair_report(struct repair *repair, struct pmraid_progress *progress);
/* Brings the membership up to date with the files, before a decision that rests on it. */
void repair_look(struct repair *repair);
/* Starts the clock for a job. */
void repair_begin(struct repair *repair, uint64_t done_bytes);
/* Keeps this thread's error as the job's; 0 forgets the last. */
void repair_keep_error(struct repair *repair, int rc);

#endif
