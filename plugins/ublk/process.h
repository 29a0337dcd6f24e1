/* SPDX-License-Identifier: BSD-3-Clause */
/* What a process that serves a block device needs of Linux, and owes to whoever started it. */
#ifndef PMRAID_UBLK_PROCESS_H
#define PMRAID_UBLK_PROCESS_H

#include <stdbool.h>

/*
 * Before any thread is made, so that all inherit it. Returns a descriptor that is readable once the
 * server is told to stop, or -1 when it has logged why.
 */
int process_prepare(void);

/*
 * Prints the device's name, ends standard output, and tells systemd. False when it has logged why.
 */
bool process_report_ready(const char *device);

#endif
