/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing, among the members found, the one whose superblock describes the volume. */
#ifndef ASSEMBLE_FRESHEST_H
#define ASSEMBLE_FRESHEST_H

#include "assemble/scan.h"

static inline const struct state *state_of(const struct candidate *candidate)
{
	return &candidate->superblock->state;
}

static inline bool describes_volume(const struct candidate *candidate)
{
	return candidate->superblock && !candidate->superblock->owner.spare;
}

/*
 * Finds the member with the newest committed epoch. If a split brain's winner is named, only its
 * side counts.
 */
int choose_freshest(const struct scan *scan, const char *winner_name,
		    const struct candidate **found);

/* Whether each of two members was written without the other: a split brain. */
bool have_diverged(const struct candidate *a, const struct candidate *b);

#endif
