/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Giving a parity volume's maps their stand-ins, which io/stand_in.h describes. A chunk whose
 * member is lost or bad is covered, and the first load from each unit of it faults and makes a
 * stand-in. When all are in use the oldest is covered again, and reused.
 */
#ifndef MAP_STAND_INS_H
#define MAP_STAND_INS_H

#include "meta/observer.h"

/* Gives a handle its stand-ins, unless it has them. They take no DRAM until they are used. */
int stand_ins_open(const struct pinned *pin);

/* Accepts a handle that has none. */
void stand_ins_close(struct pmraid *vol);

/*
 * For the SIGBUS handler, after a fault at an address of a map, which is `offset` in the volume.
 * Takes the row's lock. Return: whether the address now shows its member or a stand-in.
 */
bool stand_ins_serve(struct pmraid *vol, const void *address, uint64_t offset);

/* Frees those whose member is back, or that no map covers. Takes the rows' locks. */
void stand_ins_trim(struct pmraid *vol);

#endif
