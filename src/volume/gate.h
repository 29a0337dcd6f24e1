/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The gate, which stops a handle's reads, writes and persists for a moment. Row locks cannot do
 * that: plain groups and healthy reads take none, and a long write drops them between rows.
 *
 * It does not stop loads and stores through a map, the faults that those raise, or a repair. Only a
 * thread that holds the repair lock, and no other, may close it.
 */
#ifndef VOLUME_GATE_H
#define VOLUME_GATE_H

#include "volume/volume.h"

/*
 * Holds off other threads' calls, and waits until those that were running have returned.
 *
 * Return: 0; -EBUSY if one still runs after `patience_ns`, or -ENOTSUP if Linux refuses
 * membarrier(). The gate is then open again.
 */
int gate_close(struct pmraid *vol, uint64_t patience_ns);

void gate_open(struct pmraid *vol);

#endif
