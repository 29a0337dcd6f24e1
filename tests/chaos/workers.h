/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads that read and write while everything else goes on. */
#ifndef CHAOS_WORKERS_H
#define CHAOS_WORKERS_H

#include "shared.h"

void workers_start(void);
void workers_stop(void);
/* Workers nap between calls, to leave time for repairs, unless told to hurry. This nests. */
void workers_hurry(bool hurry);
/* Waits for some dozens of reads and writes. */
void await_traffic(void);

/* Waits until each worker has ended on -ESTALE, which leaves its write in flight. */
void workers_await_takeover(void);

/* Keeps the running workers off a range, until it is called with an empty one. */
void workers_avoid(struct range range);
/* Cancels a worker, which must not end within a call, and starts another. */
void workers_cancel_one(void);

#endif
