/* SPDX-License-Identifier: BSD-3-Clause */
#include "backup/source.h"

#include <stdlib.h>

#include "backup/doubt.h"
#include "backup/fetch.h"
#include "backup/pace.h"
#include "base/system.h"
#include "io/atomic.h"
#include "meta/maps.h"
#include "repair/repair.h"
#include "volume/gate.h"

/* One read, between two looks at the clock. */
#define READ_EXTENTS 16
#define READ_BYTES (256 * KIB)

/* How long a step may read. A last pass counts from when the gate has closed. */
#define STEP_NS UINT64_C(15000000)

struct source {
	struct pmraid *vol;
	uint64_t size;
	bool running; /* it has the volume's claim */
	bool skips;

	uint64_t cursor;   /* where this pass looks for the next region */
	struct range rest; /* of regions that are no longer noted, and not yet read */
	struct pace pace;
	struct doubt doubt;
	uint64_t longest_pause_ns;
	struct ranges skipped;
};

/* A parcel that is being filled. Its memory may be a tool's too, so nothing is read back. */
struct packing {
	struct parcel *parcel;
	uint64_t count, bytes;
	uint64_t most_bytes, deadline_ns;
	bool at_end; /* of the pass */
};

static bool has_writers(const struct source *source)
{
	return source->vol->access == MEMBER_WRITE;
}

static void stop(struct source *source)
{
	if (!source->running)
		return;
	source->running = false;
	changes_stop(&source->vol->changes);
	atomic_store(&source->vol->changes.claimed, false);
}

/* A map looks at the claim under the mutex of meta/, so one of the two sees the other. */
static int start(struct source *source)
{
	struct pmraid *vol = source->vol;
	int rc;

	if (atomic_exchange(&vol->changes.claimed, true))
		return refuse(-EBUSY,
			      "another backup of the volume is running; wait for it to end");
	source->running = true;
	if (meta_has_holds(vol))
		return refuse(-EBUSY,
			      "the application has the volume mapped for stores, which a backup "
			      "would miss; have it unmap the volume, or stop it");
	doubt_init(&source->doubt, vol);
	pace_init(&source->pace, &vol->changes, source->size);
	rc = changes_start(&vol->changes, source->size);
	/* From here on, a write has either stored its bytes or will note them. */
	if (!rc && has_writers(source) && !grace_barrier())
		rc = refuse(
			-EPERM,
			"the process that holds the volume may not call membarrier(), so its "
			"writes cannot be paused; allow that in its seccomp filter, or stop it");
	return rc;
}

int source_open(struct pmraid *vol, uint64_t flags, struct source **source, uint64_t *size)
{
	struct source *made;
	int rc = io_admit(vol);

	if (!rc && flags & ~(uint64_t)PMRAID_BACKUP_SKIP_LOST)
		rc = refuse(-EINVAL, "flags %#llx are unknown, or not for this call",
			    (unsigned long long)(flags & ~(uint64_t)PMRAID_BACKUP_SKIP_LOST));
	if (!rc && vol->published.unrecovered)
		rc = refuse(-EUCLEAN, "the volume needs recovery, so it shows no one instant; open "
				      "it for writing first");
	if (!rc)
		rc = fetch_check(vol, flags & PMRAID_BACKUP_SKIP_LOST);
	if (rc)
		return rc;
	made = calloc(1, sizeof(*made));
	if (!made)
		return no_memory();
	made->vol = vol;
	made->size = *size = vol->geometry->size;
	made->skips = flags & PMRAID_BACKUP_SKIP_LOST;
	rc = start(made);
	if (rc)
		source_close(made);
	else
		*source = made;
	return rc;
}

void source_close(struct source *source)
{
	if (source && !volume_is_inherited(source->vol))
		stop(source);
	free(source);
}

static uint64_t left_bytes(const struct source *source)
{
	int64_t regions = atomic_load(&source->vol->changes.count);

	return min64((regions > 0 ? (uint64_t)regions << source->pace.shift : 0) +
			     (source->rest.end - source->rest.start),
		     source->size);
}

/* Adds the pass's next extent to the parcel. Return: false if it has no room, or there is none. */
static bool pack_extent(struct source *source, struct packing *packing, uint64_t most,
			struct pmraid_read_iov *extent)
{
	struct range *rest = &source->rest;

	most = round_down(min64(most, packing->most_bytes - packing->bytes), PARCEL_UNIT);
	if (!most || packing->count == PARCEL_EXTENTS)
		return false;
	if (range_is_empty(*rest)) {
		*rest = changes_take(&source->vol->changes, source->cursor, most);
		packing->at_end = range_is_empty(*rest);
		source->cursor = rest->end;
	}
	if (packing->at_end)
		return false;
	*extent = (struct pmraid_read_iov){ rest->start, packing->parcel->data + packing->bytes,
					    min64(rest->end - rest->start, most) };
	rest->start += extent->len;
	packing->parcel->extents[packing->count++] = (struct range){ extent->offset, rest->start };
	packing->bytes += extent->len;
	return true;
}

/* Reads until the pass ends, the parcel is full, or there is more to read after the deadline. */
static int pack(struct source *source, struct packing *packing)
{
	for (;;) {
		struct pmraid_read_iov extents[READ_EXTENTS];
		uint64_t end = packing->bytes + READ_BYTES;
		size_t count = 0;
		int rc;

		while (count < READ_EXTENTS &&
		       pack_extent(source, packing, end - packing->bytes, &extents[count]))
			count++;
		if (!count)
			return 0;
		rc = fetch_extents(source->vol, extents, count,
				   source->skips ? &source->skipped : NULL);
		if (rc || packing->at_end || monotonic_ns() >= packing->deadline_ns)
			return rc;
	}
}

static int check_size(const struct source *source)
{
	if (source->vol->geometry->size == source->size)
		return 0;
	return refuse(-ESTALE, "the volume has grown during the backup; start it again");
}

/* With the gate closed. The pass is whole if it leaves `packing->at_end` set. */
static int read_last_pass(struct source *source, struct packing *packing, enum miss *miss)
{
	/* An atomic write that is half done must be finished first, or fail the backup. */
	int rc = io_admit(source->vol);

	*miss = left_bytes(source) >= PARCEL_BYTES ? MISS_TOO_MUCH : MISS_TOO_SLOW;
	if (rc || *miss == MISS_TOO_MUCH)
		return rc;
	packing->parcel->time_ns = realtime_ns();
	packing->most_bytes = PARCEL_BYTES;
	packing->deadline_ns = monotonic_ns() + STEP_NS;
	source->cursor = 0;
	return pack(source, packing);
}

/* Needs the repair lock. What a try that misses has read is as good as any other step's. */
static int try_last_pass(struct source *source, struct packing *packing)
{
	struct pmraid *vol = source->vol;
	enum miss miss = MISS_BUSY;
	uint64_t began_ns = monotonic_ns(), held_ns = 0;
	int rc = check_size(source);

	if (!rc && !has_writers(source)) {
		rc = read_last_pass(source, packing, &miss);
	} else if (!rc) {
		rc = gate_close(vol, pace_patience_ns(&source->pace));
		if (!rc) {
			rc = read_last_pass(source, packing, &miss);
			gate_open(vol);
		} else if (rc == -EBUSY) {
			rc = 0;
		}
		held_ns = monotonic_ns() - began_ns;
	}
	source->longest_pause_ns = max64(source->longest_pause_ns, held_ns);
	if (rc || !packing->at_end)
		return rc ? rc : pace_missed(&source->pace, miss, held_ns);
	/* A check may have to wait for a server, and the writers need not. */
	changes_stop_slowing(&vol->changes);
	doubt_check_members(&source->doubt, vol);
	return fetch_check(vol, true);
}

static int step_to_end(struct source *source, struct packing *packing, bool *is_last)
{
	int rc;

	/* The parcel's page faults are taken now, while no writer waits. */
	memset(packing->parcel->data, 0, left_bytes(source) % PARCEL_BYTES);
	repair_enter(source->vol->repair);
	rc = try_last_pass(source, packing);
	repair_leave(source->vol->repair);
	*is_last = !rc && packing->at_end && !source->doubt.raised;
	return rc;
}

static int step(struct source *source, struct packing *packing, bool *is_last)
{
	struct changes *changes = &source->vol->changes;
	int rc = check_size(source);

	doubt_follow(&source->doubt, source->vol);
	if (source->doubt.raised)
		(void)changes_note(changes, &(struct pmraid_iov){ .len = source->size }, 1);
	source->doubt.raised = false;
	if (rc)
		return rc;
	if (pace_may_try(&source->pace, left_bytes(source)))
		return step_to_end(source, packing, is_last);
	/* Only now, so that writers that wait cannot spoil a try by what they write next. */
	if (source->pace.setbacks)
		changes_wake_writers(changes);
	return pack(source, packing);
}

static void describe_end(const struct source *source, struct parcel *parcel)
{
	parcel->left_bytes = 0;
	parcel->pause_ns = source->longest_pause_ns;
	parcel->slowed_ns =
		source->pace.setbacks ? monotonic_ns() - source->pace.slowed_since_ns : 0;
	parcel->lost_count = source->skipped.count;
	memcpy(parcel->lost, source->skipped.at, source->skipped.count * sizeof(struct range));
}

int source_step(struct source *source, struct parcel *parcel, uint64_t most_bytes)
{
	struct packing packing = { .parcel = parcel,
				   .most_bytes =
					   min64(max64(most_bytes, PARCEL_UNIT), PARCEL_BYTES),
				   .deadline_ns = monotonic_ns() + STEP_NS };
	bool is_last = false;
	int rc = source->running ? step(source, &packing, &is_last)
				 : refuse(-EINVAL, "the backup has ended; start another");

	parcel->count = packing.count;
	parcel->left_bytes = left_bytes(source);
	parcel->is_last = is_last;
	if (is_last) {
		describe_end(source, parcel);
	} else if (!rc) {
		pace_copied(&source->pace, packing.bytes);
		if (packing.at_end)
			rc = pace_end_pass(&source->pace, left_bytes(source));
	}
	if (rc || is_last)
		stop(source);
	return rc;
}
