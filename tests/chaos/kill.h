/* SPDX-License-Identifier: BSD-3-Clause */
/* Killing the writer. A POSIX timer sends SIGKILL, so each thread may be at any instruction. */
#ifndef CHAOS_KILL_H
#define CHAOS_KILL_H

#include "shared.h"

/* Chooses the moment at which the timer is armed, with a short random delay. */
void kill_plan(enum moment moment);
/* Says that the writer has come to @moment, and arms the timer if that is the chosen one. */
void kill_point(enum moment moment);
/* Stops the timer, and lets it run again. These nest. */
void kill_hold(void);
void kill_release(void);
/* Arms the timer, if that is still to do, and waits for it. */
_Noreturn void await_kill(void);

#endif
