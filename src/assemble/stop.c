/* SPDX-License-Identifier: BSD-3-Clause */
/* Stopping a volume, and freeing its handle. */
#include "assemble/assemble.h"
#include "io/atomic.h"
#include "io/heal.h"
#include "meta/maps.h"

int volume_stop(struct pmraid *vol)
{
	(void)resume_batches(vol);
	/* Either the handle never wrote, or an atomic write is half done, which is an error. */
	if (!volume_allows(vol, ALLOW_WRITES))
		return atomic_load(&vol->published.suspended) ? meta_admit_slowly(vol, ALLOW_READS)
							      : 0;

	/* If a row stays half repaired, or in a bounce page, the volume is left for recovery. */
	for_each_group (group, vol->geometry) {
		int rc = heal_unfinished(vol, group);

		if (rc)
			return rc;
	}
	/* This keeps what a resync has done since its last epoch. */
	(void)meta_trim_records(vol);
	return meta_mark_clean(vol);
}

void volume_discard(struct pmraid *vol)
{
	if (!vol)
		return;
	meta_close(vol);
	volume_free(vol);
}
