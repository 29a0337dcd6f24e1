/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading and writing a member's two superblock copies, and the third that a rescue uses. */
#ifndef META_SUPERBLOCK_IO_H
#define META_SUPERBLOCK_IO_H

#include "format/superblock.h"
#include "member/media.h"

/*
 * Reads the newer valid copy, which the caller frees, and gives the member its UUID, sequence and
 * fingerprints. On any error `*found` is NULL, and there is a message.
 *
 * Return: the number of valid copies. For what the member holds: -ENODATA if it has no superblock,
 * -EBADMSG if both are damaged, -ENOTSUP for a newer format or an unknown feature. If that could
 * not be found out: -ENOMEM, or -ENXIO for a lost connection.
 */
int superblock_read(struct member *member, struct superblock **found);

/* Whether superblock_read() gave one of the errors that say nothing of what the member holds. */
static inline bool superblock_is_unknown(int rc)
{
	return rc == -ENOMEM || rc == -ENXIO;
}

/*
 * Whether the copy that superblock_read() did not choose has lost its magic. A torn write never
 * takes the magic away, so something else has written there.
 */
bool superblock_was_erased(struct member *member);

/*
 * Overwrites the older copy, or one that is bad. A state with no proposal goes to the rescue copy
 * too. `scratch` has SUPERBLOCK_BYTES.
 */
void superblock_write(struct member *member, const struct state *state, char *scratch,
		      struct pending *pending);

/* superblock_write() that leaves the rescue copy alone. Return: the length in `scratch`. */
size_t superblock_write_one(struct member *member, const struct state *state, char *scratch,
			    struct pending *pending);

/*
 * Writes the committed state over a verified member's bad copy, durably. Every member has that
 * epoch's proposal, so no new epoch is needed. Return: whether both copies are good.
 */
bool superblock_repair(struct member *member, const struct state *state, char *scratch);

/*
 * Has the next fence make the newer copy durable, even if an earlier process wrote it, over a link
 * of its own.
 */
void superblock_flush_found(struct member *member, struct pending *pending);

/*
 * Gives both copies of a wiped member the magic and no checksum. After the next fence, a torn
 * superblock cannot pass for other data, and one that an earlier rescue left cannot be finished.
 */
void superblocks_begin_anew(struct member *member, struct pending *pending);

/*
 * The rescue copy lies just before a member's data, far from what wipes the other two. Release 0.1
 * does not update it, so only a rescue reads it.
 */

/* The next offset beyond `after` that may hold a rescue copy, by its magic; or 0. */
uint64_t superblock_next_rescue_copy(struct member *member, uint64_t after);

/* Whether each of the two copies is zeros or has the magic, so that no other program wrote there.
 */
bool superblocks_are_vacant(struct member *member);

/* superblock_read() for the rescue copy, with no message. Return: 0, -ENODATA or -ENOMEM. */
int superblock_read_rescue_copy(struct member *member, struct superblock **found);

/* The same for a member with no valid superblock, if a rescue would believe the copy. */
int superblock_read_wiped(struct member *member, struct superblock **found);

/* What to say of such a member, after its path. */
#define RESCUABLE_TEXT                                                                             \
	"holds data: it has lost its superblocks, but 'pmraid recover --force' can bring its "     \
	"volume back"

/* Whether release 0.1 has neither closed nor recovered the volume since the rescue copy's state. */
bool superblock_is_sealed(struct member *member, const struct state *state);

#endif
