/* SPDX-License-Identifier: BSD-3-Clause */
/* What a writer does from its start to its end. A run has these stages, in this order. */
#ifndef CHAOS_STAGES_H
#define CHAOS_STAGES_H

/* Creates the volume and fills it. */
void stage_create(void);
/* Starts to fill the slots that were made empty, and is killed. */
void stage_fill(void);
/* Causes the plan's accidents on one handle, and checks that nothing leaks. */
void stage_leaks(void);
/* Repeated: checks what the last writer left, causes an accident or two, and is usually killed. */
void stage_kill(void);
/* Makes the volume whole, and checks every byte of it without each member. */
void stage_final(void);

#endif
