/* SPDX-License-Identifier: BSD-3-Clause */
/* Pausing all use of a volume, for a change of its shape. Every call needs the repair lock. */
#ifndef REPAIR_PAUSE_H
#define REPAIR_PAUSE_H

#include "format/shape_change.h"
#include "repair/repair.h"

/*
 * Closes the gate, finishes what is half done, and takes every lane and row's lock.
 * Return: 0, and pause_end() must follow; -EBUSY if some call runs for seconds; or another error.
 */
int pause_begin(struct repair *repair);
void pause_end(struct repair *repair);

/* meta_reshape() during a pause. It also gives the repair's own lists the slots' new numbers. */
int pause_reshape(struct repair *repair, const struct shape_change *change,
		  struct member *const members[]);

#endif
