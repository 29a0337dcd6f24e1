/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workloads for a mirror's write-intents. A write that is alone may fence fewer intents than
 * there are copies, so these crash it after every store, and re-add the copy that is lost.
 */
#ifndef CRASH_INTENTS_H
#define CRASH_INTENTS_H

#include "workloads.h"

void write_singly(struct life *life);
void write_singly_and_lose_a_log(struct life *life);

bool is_a_whole_local_mirror(const struct layout_case *layout, uint64_t away);

#endif
