/* SPDX-License-Identifier: BSD-3-Clause */
/* What went wrong while a command held a volume itself, with no application to hear the events. */
#ifndef CLI_INCIDENT_H
#define CLI_INCIDENT_H

#include <libpmraid.h>
#include <stdbool.h>

/*
 * Warns of the bad news among the handle's events, except that the slots in the mask @known_out
 * have failed. Returns false if a member may have given wrong bytes, or will not keep its own.
 */
bool incidents_report(struct pmraid *vol, uint64_t known_out);

#endif
