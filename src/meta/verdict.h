/* SPDX-License-Identifier: BSD-3-Clause */
/* Judging a member that is offered to an open volume, by its superblock and heartbeat. */
#ifndef META_VERDICT_H
#define META_VERDICT_H

#include "format/superblock.h"
#include "volume/volume.h"

/* What is known of a member that is offered for a re-add. */
struct verdict {
	unsigned slot; /* PMRAID_NO_SLOT if it has none to go back to */
	bool diverged; /* it was written apart from the members in use */
	bool ahead;    /* it was written for longer than the members in use */
	bool partial;  /* it needs only what the dirty map names */
};

/* `theirs` is the state in the member's own superblock. */
struct verdict meta_judge_readd(struct pmraid *vol, struct member *member,
				const struct state *theirs);

/*
 * Notes that a slot's failed holder is too short, and so needs a full copy even if it grows again.
 */
void meta_note_cut(struct pmraid *vol, unsigned slot);

/* What overwriting a member with this superblock would destroy. */
enum origin {
	ORIGIN_OURS, /* nothing: a spare or a former member of this volume */
	ORIGIN_OTHER_VOLUME,
	ORIGIN_DIVERGED,
	ORIGIN_CLONE /* a copy of a holder that works, so part of a clone or a backup */
};

enum origin meta_judge_origin(struct pmraid *vol, const struct superblock *superblock);

/*
 * The holder, joiner or spare that has this member's UUID, or NULL. Only pairs that no lock would
 * have shown to be one member under two names are compared.
 */
const struct member *meta_find_alias(struct pmraid *vol, const struct member *member);

#endif
