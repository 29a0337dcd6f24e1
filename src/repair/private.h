/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of repair/ share, and no other file may include. */
#ifndef REPAIR_PRIVATE_H
#define REPAIR_PRIVATE_H

#include <pthread.h>

#include "base/system.h"
#include "repair/repair.h"

/*
 * A limit for each job, so that a member that is wrong throughout does not push other events out.
 */
#define MOST_MISMATCH_EVENTS 32

struct repair {
	struct pmraid *vol;
	pthread_mutex_t mutex; /* the repair lock, which guards all below but the atomics */
	atomic_uint callers;   /* threads waiting for it; the service thread gives way to them */
	int wake_fd;	       /* of the service thread; -1 if there is none */
	int near_node;	       /* the node that the service thread was last bound to */

	/* The findings, the rate limit and the last error. */
	struct pmraid_progress report;
	/* When the current job started and how much was done then, to work out its speed. */
	uint64_t began_ns, began_bytes;
	uint64_t resume_ns; /* when the rate limit allows more */

	struct {
		const struct member *joiner; /* the one being filled, or NULL */
		uint64_t checkpoint;
		uint64_t corrected_bytes; /* that the other holders proved wrong */
		bool partial;
		bool halted;	   /* by an error that trying again would not cure */
		bool lacked_space; /* that error was a full file system */
	} rebuild;

	struct {
		uint64_t began_ns; /* of this pass; 0 between passes */
		uint64_t offset;   /* in the volume */
		uint64_t done_bytes, checkpoint;
		uint64_t retry_ns, checked_ns;
		bool pass_failed;  /* somewhere */
		bool error_stands; /* in `report` */
		bool had_turn;	   /* it had the last slice, so a scrub has the next */
	} resync;

	struct {
		bool running, repairs;
		bool lacked_a_member; /* so it cannot say that nothing is wrong */
		bool awaits_resync;   /* which leaves it less to pass over */
		unsigned group, events;
		uint64_t offset, done_bytes;
		uint64_t trusted; /* mask of the slots that the caller knows to be right */
	} scrub;
	struct pmraid_mismatch mismatches[PMRAID_MAX_MISMATCHES]; /* `report` has their count */

	struct growth *growth;	/* NULL unless the volume is growing */
	uint64_t grow_began_ns; /* 0 until it has been planned */
	unsigned paused_groups; /* how many a pause has locked */

	struct endpoint *endpoints; /* the URIs that the handle was given */
	uint64_t joins;		    /* how many joins have been tried */
	uint64_t dismissed;	    /* slots that were failed on request, and are not reconnected */

	atomic_bool displaced; /* the SIGBUS handler was not ours at the last check */
	uint64_t watched_ns, errors_recorded_ns;
	bool beats_again;		/* a pair's second beat is due before the next check */
	uint64_t fault_seqs[MAX_SLOTS]; /* each group's fault sequence at the last check */
};

static inline bool has_service_thread(const struct repair *repair)
{
	return repair->wake_fd >= 0;
}

/* job.c. A job is a rebuild, a resync or a scrub. All but job_wake() need the repair lock. */

/* Starts the clock for a job. */
void job_begin(struct repair *repair, uint64_t done_bytes);

/* Keeps this thread's error message as the job's; 0 forgets the last. */
void job_keep_error(struct repair *repair, int rc);

/*
 * Binds the service thread near a node. Does nothing without one: the program's threads stay put.
 */
void job_bind_near(struct repair *repair, int node);

/* Has the service thread, if there is one, look for work. */
void job_wake(const struct repair *repair);

/* Whether the handle may change the volume without being asked to. */
bool may_change_unasked(const struct pmraid *vol);

#endif
