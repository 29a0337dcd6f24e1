/* SPDX-License-Identifier: BSD-3-Clause */
/* The shape of a new volume: which member takes which slot, and how much of it is used. */
#ifndef ASSEMBLE_PLAN_H
#define ASSEMBLE_PLAN_H

#include "format/state.h"
#include "member/member.h"

/* Refuses the options that are wrong whatever the members are. */
int plan_check_options(const struct pmraid_create_opts *opts, size_t count);

/*
 * Puts the members in slot order, and fills in the level, the areas and the zones. A NULL member is
 * an empty slot.
 */
int plan_shape(const struct pmraid_create_opts *opts, struct member *members[], unsigned count,
	       struct state *state);

#endif
