/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The owner of a volume's epochs and membership. Each call in this folder's headers takes the mutex
 * of meta/ itself, and no code outside the folder can take it. Callers may hold lanes and rows'
 * locks.
 */
#ifndef META_META_H
#define META_META_H

#include "meta/membership.h"

/* Gives a new handle its `meta`, with no members yet. */
int meta_new(struct pmraid *vol);

/* Takes over a membership, even on failure, and gives the groups their first member sets. */
int meta_open(struct pmraid *vol, struct membership *membership);

/* Writes the superblocks of a new volume, whose members have been zeroed. */
int meta_write_first_epoch(struct pmraid *vol);

/* Records that the volume is no longer in use. No I/O may be running or left half done. */
int meta_mark_clean(struct pmraid *vol);

/* Closes the members, storing nothing. Accepts a handle at any stage of its opening. */
void meta_close(struct pmraid *vol);

int meta_admit_slowly(struct pmraid *vol, unsigned need);

/* Lets I/O start, or says why it cannot. A handle's first write starts an epoch here. */
static inline int meta_admit(struct pmraid *vol, unsigned need)
{
	return volume_allows(vol, need) ? 0 : meta_admit_slowly(vol, need);
}

/*
 * Refuses all further I/O, because an atomic write is half done. If that write only
 * `waits_for_space`, meta_resume_io() may follow once it is finished; otherwise it is left to
 * recovery.
 */
void meta_suspend_io(struct pmraid *vol, bool waits_for_space);
void meta_resume_io(struct pmraid *vol);

/*
 * Takes a group's dead members out of its member set. A writing handle first records them, and any
 * that are absent, as failed. Return: 0; -EIO if that leaves a writing handle's group blocked.
 */
int meta_record_failures(struct pmraid *vol, struct group *group);

/* Writes the committed state over a member's bad superblock. Return: whether both are now good. */
bool meta_repair_superblock(struct pmraid *vol, struct member *member);

/* Has the members, and those that join later, advertise the token of the control socket. */
void meta_advertise(struct pmraid *vol, uint64_t token);

/* Notes that the caller has named a member that can come back by itself. */
void meta_expect_reconnects(struct pmraid *vol);

/* What the open's recovery did, for pmraid_get_info(). */
struct recovery_report {
	bool done;
	unsigned records, batches;
	uint64_t ns, dropped_slots;
};

void meta_note_recovery(struct pmraid *vol, struct recovery_report report);

#endif
