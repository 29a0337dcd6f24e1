/* SPDX-License-Identifier: BSD-3-Clause */
/* Child processes, and what this process holds. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include <sys/types.h>

/* Runs @body in a child, which exits with its result. An assertion that fails aborts the child. */
pid_t child_start(int (*body)(void *arg), void *arg);
/* The child's exit status, or minus the signal that killed it. */
int child_wait(pid_t child);
int child_run(int (*body)(void *arg), void *arg);

unsigned count_descriptors(void);
/* Mappings whose line in /proc/self/maps has @text: a directory, say, or "" for all. */
unsigned count_mappings(const char *text);

#endif
