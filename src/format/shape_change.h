/* SPDX-License-Identifier: BSD-3-Clause */
/* A change of a volume's shape: a longer last zone, further zones, or a mirror's copy more or less.
 */
#ifndef FORMAT_SHAPE_CHANGE_H
#define FORMAT_SHAPE_CHANGE_H

#include "format/state.h"

/* Slots are numbered without gaps, so those after one that comes or goes get other numbers. */
struct renumbering {
	unsigned slot;
	unsigned added; /* how many slots are put in before `slot` */
	bool removed;	/* or else `slot` itself is taken out */
};

/* A slot's new number; PMRAID_NO_SLOT for that, and for the slot that is removed. */
unsigned renumber_slot(struct renumbering renumbering, unsigned slot);

/* The same for a mask of slots. */
uint64_t renumber_slots(struct renumbering renumbering, uint64_t slots);

/* The same for an array with an entry for each of MAX_SLOTS. Vacated entries become zeros. */
void renumber_array(struct renumbering renumbering, void *array, size_t entry_bytes);

struct shape_change {
	unsigned zone_count;
	struct zone_shape zones[MAX_SLOTS]; /* all of them, as they are to be */
	struct renumbering renumbering;
	struct slot_state added[MAX_SLOTS];
};

/* Starts a change that leaves a state's shape as it is. */
void shape_change_init(struct shape_change *change, const struct state *state);

/* A slot that is removed must not be a map record's primary. */
void shape_change_apply(const struct shape_change *change, struct state *state);

#endif
