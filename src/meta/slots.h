/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Changing who is in a slot: failing a holder, adding a joiner, and making the joiner the holder.
 * Each change is an epoch. It needs the repair lock and a writing handle, and the caller calls
 * meta_release_departed() afterwards.
 */
#ifndef META_SLOTS_H
#define META_SLOTS_H

#include "volume/volume.h"

/*
 * Fails the holder on request, unless the group needs it. If the holder has already failed, drops
 * the joiner.
 */
int meta_fail_slot(struct pmraid *vol, unsigned slot);

/* The remedy where a rebuild is in the way. It runs only while the volume is open for writing. */
#define FINISH_REBUILD_TEXT "wait for that to finish, or with no application run pmraid recover"

/* Refuses a slot that has a joiner, or whose holder a writable map shows. */
int meta_check_slot_is_open(struct pmraid *vol, unsigned slot);

enum join_kind {
	JOIN_NEW,	/* a replacement or a spare, whose metadata has been zeroed */
	JOIN_FULL_COPY, /* a re-added member that needs everything */
	JOIN_CATCH_UP	/* a re-added member that needs only what the dirty map names */
};

/* Makes a member the slot's joiner. The volume takes the member over, even on failure. */
int meta_add_joiner(struct pmraid *vol, unsigned slot, struct member *member, enum join_kind kind);

/* Records that the failed holder, if it is this member, can no longer catch up by the dirty map. */
int meta_require_full_copy(struct pmraid *vol, unsigned slot, const struct member *member);

/* The member offset up to which a slot's joiner is durably filled. These two take no lock. */
uint64_t meta_filled(const struct pmraid *vol, unsigned slot);
void meta_set_filled(struct pmraid *vol, unsigned slot, uint64_t offset);

/* Records how far the joiners are filled, so that a rebuild can go on from there after a crash. */
int meta_checkpoint(struct pmraid *vol);

/* Return: 0; -EIO, with the reason, if the member is dead or is no longer its slot's joiner. */
int check_joiner(const struct group *group, const struct member *joiner);

/* Makes a filled joiner its slot's holder. Needs all of the group's lanes and rows' locks. */
int meta_promote(struct pmraid *vol, struct member *joiner);

#endif
