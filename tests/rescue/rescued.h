/* SPDX-License-Identifier: BSD-3-Clause */
/* Rescuing a fixture's volume, and comparing all of it with the model. */
#ifndef RESCUE_RESCUED_H
#define RESCUE_RESCUED_H

#include "injury.h"

/* Closes the volume, and plans with the members that are not away. @winner may be NULL. */
int try_plan(struct fixture *fix, const char *winner, struct pmraid_rescue **plan);
struct pmraid_rescue *must_plan(struct fixture *fix);
struct pmraid_rescue_info plan_info(const struct pmraid_rescue *plan);
struct pmraid_rescue_member plan_member(const struct pmraid_rescue *plan, const char *path);
bool plan_loses(const struct pmraid_rescue *plan, uint64_t offset);

/*
 * Applies and frees a plan, and opens the volume. Exactly its ranges must then be lost, and all
 * other bytes read right.
 */
struct pmraid_rescue_info apply_and_check(struct fixture *fix, struct pmraid_rescue *plan);

/* Writes the lost ranges from the model, fills the empty slots, and calls assert_whole(). */
void restore(struct fixture *fix);

void wipe_slots(struct fixture *fix, uint64_t mask);

/* Closes the volume, copies a slot's member, and opens the volume again. */
struct path copy_while_closed(struct fixture *fix, unsigned slot);

#endif
