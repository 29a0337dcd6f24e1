/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/findings.h"

#include <time.h>

#include "meta/private.h"

static int record_scrub(struct meta *meta, struct state *next, void *arg)
{
	(void)meta;
	next->scrub = *(const struct scrub_record *)arg;
	next->features.compatible |= bit(FEATURE_FINDINGS);
	return 0;
}

int meta_record_scrub(struct pmraid *vol, bool finished, uint64_t mismatched_bytes,
		      uint64_t unrepaired_bytes)
{
	struct scrub_record record = { (uint64_t)time(NULL), mismatched_bytes, unrepaired_bytes };
	struct meta *meta = vol->meta;
	const struct scrub_record *last = &meta->now->state.scrub;
	int rc = 0;

	meta_lock(meta);
	if (!finished) {
		record.time = last->time;
		record.mismatched_bytes = last->mismatched_bytes;
	}
	if (finished || unrepaired_bytes > last->unrepaired_bytes)
		rc = epoch_commit(meta, record_scrub, &record);
	meta_unlock(meta);
	return rc;
}

int meta_record_errors(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	const struct membership *now = meta->now;
	bool changed = false;
	int rc;

	meta_lock(meta);
	for (unsigned slot = 0; slot < now->state.slot_count; slot++) {
		struct member *holder = now->slots[slot].holder;
		struct error_counts errors;

		if (!is_alive(holder))
			continue;
		errors = damage_errors(&holder->damage);
		changed |=
			memcmp(&errors, &now->state.slots[slot].holder_errors, sizeof(errors)) != 0;
	}
	rc = changed ? epoch_commit(meta, NULL, NULL) : 0;
	meta_unlock(meta);
	return rc;
}
