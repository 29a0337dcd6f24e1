/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening and closing the metadata, letting I/O in, and recording failures. */
#include <stdlib.h>

#include "base/cancel.h"
#include "group/log.h"
#include "meta/map_records.h"
#include "meta/private.h"
#include "meta/superblock_io.h"
#include "meta/superseded.h"

int meta_new(struct pmraid *vol)
{
	struct meta *meta = malloc(sizeof(*meta));

	if (!meta)
		return no_memory();
	memset(meta, 0, offsetof(struct meta, next));
	meta->vol = vol;
	/* EDEADLK tells a SIGBUS handler that the thread that it interrupted holds the mutex. */
	meta->mutex = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	vol->meta = meta;
	return 0;
}

int meta_open(struct pmraid *vol, struct membership *membership)
{
	struct meta *meta = vol->meta;
	int rc = publish_reserve(meta);

	meta->now = membership;
	if (rc)
		return rc;
	publish_size(meta);
	vol->published.unrecovered = membership->unrecovered;
	for_each_record (record, &membership->state.maps)
		if (!membership->held_elsewhere || !membership->state.in_use)
			stale_add(meta, record_range(record));
	publish(meta, false);
	if (vol->access == MEMBER_INSPECT)
		return 0;
	atomic_store(&vol->published.allows, ALLOW_READS);
	for (unsigned slot = 0; vol->flags & PMRAID_OPEN_PREFAULT && slot < MAX_SLOTS; slot++)
		if (membership->slots[slot].holder)
			member_prefault(membership->slots[slot].holder);
	return 0;
}

int meta_write_first_epoch(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	rc = epoch_first(meta);
	meta_unlock(meta);
	return rc;
}

static int mark_clean(struct meta *meta, struct state *next, void *arg)
{
	(void)arg;
	next->in_use = false;
	/*
	 * Another program may change a closed volume, and old log records would then no longer be
	 * harmless.
	 */
	for_each_group (group, meta->vol->geometry) {
		const struct member_set *set = group_members(group);

		for (unsigned i = 0; group->tolerance && !set->blocked && i < set->count; i++)
			log_retire_all(group, set->all[i], &meta->pending);
	}
	return 0;
}

int meta_mark_clean(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	int rc;

	meta_lock(meta);
	/* If a member dies during the epoch, a further one records that and says "in use" again. */
	do
		rc = epoch_commit(meta, mark_clean, NULL);
	while (!rc && meta->now->state.in_use);
	meta_unlock(meta);
	return rc;
}

void meta_close(struct pmraid *vol)
{
	struct meta *meta = vol->meta;

	if (!meta)
		return;
	membership_free(meta->now);
	for (unsigned i = 0; i < MAX_SLOTS; i++)
		free(meta->reserves[i]);
	if (!volume_is_inherited(vol))
		pthread_mutex_destroy(&meta->mutex);
	free(meta);
	vol->meta = NULL;
}

int meta_admit_slowly(struct pmraid *vol, unsigned need)
{
	DEFER_CANCELLATION();
	int rc = volume_check_access(vol, need);
	struct meta *meta;

	if (rc)
		return rc;
	meta = vol->meta;
	meta_lock(meta);
	if (meta->superseded)
		rc = check_not_superseded(meta);
	else if (meta->waiting_batches && !meta->beyond_resuming)
		rc = refuse(-ENOSPC,
			    "an atomic write is half done, as there is no space on a member's "
			    "file system; free some, and the next read or write finishes it");
	else if (atomic_load(&vol->published.suspended))
		rc = refuse(-EIO, "an atomic write could not be finished; close the volume, bring "
				  "its members back and open it again");
	else if (!(atomic_load(&vol->published.allows) & need))
		rc = epoch_commit(meta, NULL, NULL);
	meta_unlock(meta);
	return rc;
}

void meta_suspend_io(struct pmraid *vol, bool waits_for_space)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	meta->waiting_batches += waits_for_space;
	meta->beyond_resuming |= !waits_for_space;
	atomic_store(&vol->published.suspended, true);
	atomic_store(&vol->published.allows, 0);
	meta_unlock(meta);
}

void meta_resume_io(struct pmraid *vol)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	if (!--meta->waiting_batches && !meta->beyond_resuming) {
		atomic_store(&vol->published.suspended, false);
		atomic_store(&vol->published.allows, ALLOW_READS | ALLOW_WRITES);
	}
	meta_unlock(meta);
}

static bool has_unrecorded_loss(const struct group *group)
{
	const struct member_set *set = group_members(group);

	return set->blocked || member_set_has_dead(set);
}

/*
 * The caller is about to drop its row's lock without marking in the dirty map what the dead members
 * missed.
 */
static void require_full_copies(const struct member_set *set)
{
	for (unsigned i = 0; i < set->count; i++)
		if (damage_is_fatal(&set->all[i]->damage))
			atomic_store(&set->all[i]->needs_full_copy, true);
}

int meta_record_failures(struct pmraid *vol, struct group *group)
{
	DEFER_CANCELLATION();
	struct meta *meta = vol->meta;
	int rc = 0;

	if (!has_unrecorded_loss(group))
		return 0;
	meta_lock(meta);
	if (vol->access != MEMBER_WRITE) {
		rc = check_not_superseded(meta);
		if (!rc)
			rc = publish_reserve(meta);
		if (!rc)
			publish(meta, true);
	} else if (has_unrecorded_loss(group)) { /* unless another thread has recorded it */
		rc = epoch_commit(meta, NULL, NULL);
		if (rc)
			require_full_copies(group_members(group));
	}
	meta_unlock(meta);
	return rc;
}

bool meta_repair_superblock(struct pmraid *vol, struct member *member)
{
	struct meta *meta = vol->meta;
	bool repaired;

	meta_lock(meta);
	repaired = superblock_repair(member, &meta->now->state, meta->encoded);
	meta_unlock(meta);
	return repaired;
}

void meta_advertise(struct pmraid *vol, uint64_t token)
{
	struct meta *meta = vol->meta;
	struct member_list members;

	meta_lock(meta);
	meta->token = token;
	volume_list_members(vol, &members);
	for (unsigned i = 0; i < members.count; i++)
		(void)member_advertise(members.at[i], token); /* any one member will do */
	meta_unlock(meta);
}

void meta_expect_reconnects(struct pmraid *vol)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	meta->now->may_reconnect = true;
	meta_unlock(meta);
}

void meta_note_recovery(struct pmraid *vol, struct recovery_report report)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	meta->recovery = report;
	meta_unlock(meta);
}
