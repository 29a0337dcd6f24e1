/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing, among the members found, the one whose superblock describes the volume. */
#ifndef ASSEMBLE_FRESHEST_H
#define ASSEMBLE_FRESHEST_H

#include "assemble/scan.h"

static inline const struct state *state_of(const struct candidate *candidate)
{
	return &candidate->superblock->state;
}

static inline bool has_a_say(const struct candidate *candidate)
{
	return candidate->superblock && !candidate->superblock->owner.spare;
}

/* The member with the newest committed epoch; of those on the side of the winner, if one is named.
 */
int choose_freshest(const struct scan *scan, const char *winner_name,
		    const struct candidate **found);

/* Whether each was written without the other. */
bool have_diverged(const struct candidate *a, const struct candidate *b);

#endif
