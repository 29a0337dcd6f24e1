/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Rebuild, scrub and changes of members, for one handle.
 *
 * One of them runs at a time, under the repair lock, which is taken before any other lock. Long
 * work goes in short slices, so that a call from the program or a tool never waits for long.
 */
#ifndef REPAIR_REPAIR_H
#define REPAIR_REPAIR_H

#include "volume/volume.h"

/* Sets up a handle's repair, and starts what is due. `names` are those that the caller opened. */
int repair_open(struct pmraid *vol, const char *const names[], size_t count);

/* The service thread must have ended. Accepts a handle that repair_open() was never called on. */
void repair_close(struct pmraid *vol);

/* Says that a service thread is about to call repair_work(), and which eventfd wakes it. */
void repair_use_thread(struct repair *repair, int wake_fd);

/* Does one slice of whatever is due. Return: how many milliseconds until there may be more. */
int repair_work(struct repair *repair);

void repair_get_progress(struct repair *repair, struct pmraid_progress *progress);
int repair_get_mismatch(struct repair *repair, unsigned index, struct pmraid_mismatch *mismatch);

/*
 * These two take and drop the repair lock around a change that was asked for. The calls in this
 * folder's other headers need that lock, unless they say otherwise.
 */
void repair_enter(struct repair *repair);
void repair_leave(struct repair *repair);

/* Needs the repair lock. 0 is no limit. */
void repair_limit_rate(struct repair *repair, uint64_t bytes_per_second);

#endif
