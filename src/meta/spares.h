/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The list of hot spares. Every call needs the repair lock, so the list does not change under it.
 */
#ifndef META_SPARES_H
#define META_SPARES_H

#include "meta/membership.h"

struct spare_list meta_spares(struct pmraid *vol);

/*
 * Writes a spare's superblocks on a zeroed member, and lists it. On failure the member stays the
 * caller's.
 */
int meta_add_spare(struct pmraid *vol, struct member *member);

/* Takes a spare off the list, and gives it to the caller. */
void meta_take_spare(struct pmraid *vol, const struct member *spare);

#endif
