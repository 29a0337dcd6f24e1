/* SPDX-License-Identifier: BSD-3-Clause */
/* A progress bar on standard error, drawn only on a terminal and only for long work. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

void progress_start(const char *label);

/* @total_bytes is 0 if it is unknown. */
void progress_update(uint64_t done_bytes, uint64_t total_bytes);

/* Takes the bar off the screen, until the next update. */
void progress_clear(void);

#endif
