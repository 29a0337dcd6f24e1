/* SPDX-License-Identifier: BSD-3-Clause */
/* The ancestry of epochs, and what it says about two members. */
#ifndef META_HISTORY_H
#define META_HISTORY_H

#include "format/state.h"

bool history_has(const struct state *state, uint64_t id);

/* Whether `other` went on from the epoch `id` to one that `head` does not know. */
bool history_went_on(const struct state *head, const struct state *other, uint64_t id);

/* A number above every epoch and proposal in the history. */
uint64_t history_next_number(const struct state *state);

/* Adds an epoch, unless it is there, and forgets the least useful if there is no room. */
void history_add(struct state *state, struct epoch epoch);

/* Adds the proposals that another member holds: one that is absent may have committed them. */
void history_carry_proposals(struct state *state, const struct state *other);

/* Whether `other` is from before all the branches that `head` remembers, but for those it must. */
bool history_forgot(const struct state *head, const struct state *other);

/* Whether `other`, which is not ahead of `head`, was committed in a run that `head` had no part in.
 */
bool history_diverges(const struct state *head, const struct state *other);

#endif
