/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Failing a slot, and giving it a joiner: the steps that replace, re-add and spares share. Every
 * call needs the repair lock.
 */
#ifndef REPAIR_JOIN_H
#define REPAIR_JOIN_H

#include "meta/slots.h"
#include "repair/repair.h"

int repair_fail_slot(struct repair *repair, unsigned slot);

/* Makes a member the slot's joiner, to be rebuilt. The volume takes it over, even on failure. */
int join_begin(struct repair *repair, unsigned slot, struct member *member, enum join_kind kind);

/*
 * Answers a request to add a member that is in use already. If it is that slot's joiner, as after a
 * crash, the rebuild goes on.
 */
int join_again(struct repair *repair, const struct member *member, unsigned slot);

#endif
