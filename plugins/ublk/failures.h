/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Failed requests, on their way from the queues to the log. A queue must not wait for whoever reads
 * the log, who may be waiting for the device; nor may a failed volume flood the log.
 */
#ifndef PMRAID_UBLK_FAILURES_H
#define PMRAID_UBLK_FAILURES_H

#include <stdint.h>

/* Counts a failure. The first since the last failures_log() is kept, with its @reason. */
void failures_add(const char *request, uint64_t len, uint64_t offset, const char *reason);

/* Logs one line for those that were added since the last call, if any were. */
void failures_log(void);

#endif
