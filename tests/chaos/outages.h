/* SPDX-License-Identifier: BSD-3-Clause */
/* Causing accidents, never more than the level tolerates, and making the volume whole again. */
#ifndef CHAOS_OUTAGES_H
#define CHAOS_OUTAGES_H

#include "accidents.h"

/* Whether the accident is in the plan, and suits its shape. */
bool is_planned(const struct accident *accident);
/* The mask of the slots that may be out of use. */
uint64_t slots_out(void);

/* Causes an accident while the workers run. One that is CLOSED waits for the next open. */
void cause(const struct accident *accident);
/* cause() on a given slot, which the volume must be able to spare. It starts no repair. */
void cause_on(const struct accident *accident, unsigned slot);
/* Causes the accidents that are AT_CREATE. */
void cause_before_create(void);
/* Lets a slot be out of use, until make_whole() has used the repair of that accident. */
void allow_outage(const struct accident *accident, unsigned slot);
/* Causes the CLOSED accident that is due, if any, opens the volume, and checks its slots. */
void open_after_accidents(void);

/* Brings every slot back, and removes the spares and the files that are of no more use. */
void make_whole(void);
/* Waits until no rebuild or scrub is left. */
struct pmraid_progress await_idle(void);
/* Has the library check its members now, as it otherwise does within a second. */
void hasten_check(void);
struct pmraid_progress scrub(unsigned flags);
/* Waits for a scrub, which must run to its end. */
struct pmraid_progress await_scrub(void);
enum pmraid_member_state state_of(unsigned slot);

#endif
