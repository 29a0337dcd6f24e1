/* SPDX-License-Identifier: BSD-3-Clause */
/* A progress bar on standard error, drawn only on a terminal and only for long work. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <libpmraid.h>
#include <stdint.h>

/* The time on a clock that never steps. */
double now_seconds(void);

void progress_start(const char *label);

/* @total_bytes is 0 if it is unknown. */
void progress_update(uint64_t done_bytes, uint64_t total_bytes);

/* An update for a rebuild, resync or scrub, which knows its own rate and time left. */
void progress_show_job(const struct pmraid_progress *job);

struct pace_text {
	char text[128];
};

/* "40% of 1 GiB, 300 MiB/s, 0:02 left", without the parts that cannot be told yet. */
struct pace_text progress_pace(const struct pmraid_progress *job);

/* Takes the bar off the screen, until the next update. */
void progress_clear(void);

#endif
