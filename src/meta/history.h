/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The ancestry of epochs, and what it says about two members. A branch is an epoch that let go of a
 * member, which might then be written apart. `head` is the state that describes the volume.
 */
#ifndef META_HISTORY_H
#define META_HISTORY_H

#include "format/state.h"

bool history_has(const struct state *state, uint64_t id);

/* Whether `other` went on from the epoch `id` to one that `head` does not know. */
bool history_went_on(const struct state *head, const struct state *other, uint64_t id);

/* Whether one member has committed an epoch of which the other has only the proposal. */
bool are_within_one_epoch(const struct state *a, const struct state *b);

/* Whether two members are of one volume. Such an epoch may be the one that changes its UUID. */
bool are_of_one_volume(const struct state *a, const struct state *b);

/* A number above every epoch and proposal in the history. */
uint64_t history_next_number(const struct state *state);

/* Adds an epoch that the history lacks, and forgets the least useful one if there is no room. */
void history_add(struct state *state, struct epoch epoch);

/* Adds the proposals that another member holds, since an absent member may have committed them. */
void history_carry_proposals(struct state *state, const struct state *other);

/*
 * Whether `other` is too old to be placed: `head` has forgotten every branch up to `other`'s,
 * except those that a slot still relies on.
 */
bool history_forgot(const struct state *head, const struct state *other);

/* Whether `other`, which is not ahead of `head`, was written apart from it: a split brain. */
bool history_diverges(const struct state *head, const struct state *other);

#endif
