/* SPDX-License-Identifier: BSD-3-Clause */
#include "map_trials.h"

#include <inttypes.h>
#include <stdio.h>

#include "check.h"
#include "faults.h"
#include "links.h"
#include "maps.h"
#include "members.h"
#include "primaries.h"
#include "volume/volume.h"

/* A trial is crashed at one point in so many. */
#define THINNING (test_is_long() ? 1 : 8)
/* A resync sends each of its rows, and the first few will do. */
#define MOST_LINK_STEPS 6

struct trial {
	struct script script;
	uint64_t primaries; /* a mask of devices */
	char *shown;	    /* a block of a primary that has a store which is not persisted */
	struct mishap mishap;
	struct doom doom;
	bool link_died;
};

static int drain_stores(struct life *life)
{
	size_t row = life->world->row;
	struct flight flight = { 0, 3, { { 72, 16 }, { row - 8, 80 }, { 4 * row + 8, 8 } } };

	for (unsigned i = 0; i < flight.count; i++)
		map_store(life, flight.extents[i].at, flight.extents[i].len);
	return map_try_drain(life, &flight);
}

static int copy_over_an_edge(struct life *life)
{
	return map_try_copy(life, life->world->row - 203, 400);
}

static int resync_a_slice(struct life *life)
{
	int rc;

	life->resyncing = true;
	rc = pmraid_wait(life->vol, 0);
	life->resyncing = false;
	return rc == -ETIMEDOUT ? 0 : rc;
}

/* The volume was closed under a map. Unless the resync is on trial, it must not hide a fault. */
static bool set_the_scene(struct life *life)
{
	size_t row = life->world->row;

	return map_windows(life, ALL_WINDOWS) &&
	       (life->world->send == resync_a_slice || resync_fully(life)) &&
	       map_store(life, row - 208, 8) && map_store(life, row + 640, 8);
}

static void rehearse(struct life *life, void *arg)
{
	const struct world *world = life->world;
	struct trial *trial = arg;
	struct place place = volume_place(life->vol, window_offset(&world->windows, world->row));

	if (!set_the_scene(life))
		return;
	trial->primaries = bit(primary_slot(life, 0)) | bit(primary_slot(life, world->chunk));
	trial->shown = device_base(primary_slot(life, world->row)) + place.group->data_offset +
		       place.offset;
	life_expect(life, send_and_note(life, &trial->script), "the rehearsal");
}

/* What was persisted must be on a member that has come back, before an unmap starts a resync. */
static void end_trial(struct life *life, uint64_t revoked)
{
	if (!life_check(life) || !(revoked ? expect_revocation(life, revoked) : check_view(life)))
		return;
	life_point(life);
	life_crashes(life, false);
	if (readd_the_missing(life) && resync_fully(life) && life_check_copies(life) && !revoked)
		(void)(unmap_windows(life) && resync_fully(life));
}

static void run_mishap(struct life *life, void *arg)
{
	const struct trial *trial = arg;
	struct world *world = life->world;
	const char *block = trial->mishap.block;
	enum mishap_kind kind = trial->mishap.kind;
	bool in_data = block >= device_base(device_at(block)) + METADATA_BYTES;
	/* The windows whose maps must be revoked. All poison on a primary is in the first. */
	uint64_t revoked = !(trial->primaries & bit(device_at(block))) ? 0
			   : kind == MISHAP_DEATH		       ? ALL_WINDOWS
								       : in_data;
	int rc;

	if (!set_the_scene(life))
		return;
	rc = send_with_mishap(life, trial->mishap, true);
	world->tally->deaths += kind == MISHAP_DEATH;
	world->tally->poisonings += kind == MISHAP_POISON;
	if (kind == MISHAP_FULL_PAGE && rc == -ENOSPC) {
		world->tally->shortages++;
		life_point(life);
		life_crashes(life, false);
		rc = world->send(life);
		life_crashes(life, true);
	}
	if (life_expect(life, revoked && rc == -EIO ? 0 : rc, "the call"))
		end_trial(life, revoked);
}

static void try_mishap(struct life *life, struct trial *trial, enum mishap_kind kind, uint64_t tick,
		       char *media)
{
	struct world *world = life->world;
	unsigned device = device_at(media);
	size_t len;

	if (world->broken[0] || !can_spare_device(life, device))
		return;
	trial->mishap = (struct mishap){ kind, tick, media - (uintptr_t)media % BLOCK_BYTES };
	life_branch(life, run_mishap, trial);
	len = strlen(world->broken);
	if (len)
		(void)snprintf(world->broken + len, sizeof(world->broken) - len,
			       " (after mishap %d at tick %" PRIu64 ", on device %u at %#tx)", kind,
			       tick, device, media - device_base(device));
}

/* A persist stores nothing on the primary, so its faults come at the other copies' moments. */
static void try_moment(struct life *life, struct trial *trial, const struct moment *moment)
{
	uint64_t tick = moment->tick + rng_below(&life->world->rng, min64(moment->ticks, 2));

	try_mishap(life, trial, MISHAP_DEATH, tick, moment->media ? moment->media : trial->shown);
	try_mishap(life, trial, MISHAP_POISON, moment->tick, trial->shown);
	if (moment->is_fence)
		return;
	try_mishap(life, trial, MISHAP_POISON, moment->tick, moment->media);
	/* A resync that has no space waits for the clock. */
	if (!(trial->primaries & bit(device_at(moment->media))) &&
	    life->world->send != resync_a_slice)
		try_mishap(life, trial, MISHAP_FULL_PAGE, tick, moment->media);
}

static void run_doom(struct life *life, void *arg)
{
	struct trial *trial = arg;
	int rc;

	if (!set_the_scene(life))
		return;
	trial->doom.gone = &life->gone;
	links_doom(trial->doom);
	life_crashes(life, true);
	rc = life->world->send(life);
	trial->link_died = links_doom((struct doom){ 0 });
	life->world->tally->link_deaths += trial->link_died;
	if (life_expect(life, rc, "the call"))
		end_trial(life, 0);
}

static void try_link_deaths(struct life *life, struct trial *trial, unsigned device)
{
	trial->link_died = true;
	for (unsigned death = 0;
	     trial->link_died && death < MOST_LINK_STEPS * END_COUNT && !life->world->broken[0];
	     death++) {
		trial->doom = (struct doom){ device, 1 + death / END_COUNT,
					     (enum link_end)(death % END_COUNT), &life->world->rng,
					     NULL };
		life_branch(life, run_doom, trial);
	}
}

static void try_every_fault_in(struct life *life, int (*send)(struct life *life))
{
	static struct trial trial;
	const struct moment *moments = trial.script.moments;
	struct world *world = life->world;
	unsigned idle = 0;
	unsigned device;

	if (!begin_mapped(life, ALL_WINDOWS))
		return;
	life_crashes(life, false);
	if (!life_close(life))
		return;
	world->thinning = THINNING;
	world->send = send;
	trial.script.count = 0;
	life_branch(life, rehearse, &trial);
	/* Of a resync's many fences with no store before them, a few will do. */
	for (unsigned i = 0; i < trial.script.count; i++) {
		idle = moments[i].is_fence ? idle + 1 : 0;
		if (idle <= world->layout.members)
			try_moment(life, &trial, &moments[i]);
	}
	for_each_bit (device, world->layout.remote & low_bits(world->layout.members) & ~life->gone)
		try_link_deaths(life, &trial, device);
}

void fault_in_a_drain(struct life *life)
{
	try_every_fault_in(life, drain_stores);
}

void fault_in_a_copy(struct life *life)
{
	try_every_fault_in(life, copy_over_an_edge);
}

void fault_in_a_resync(struct life *life)
{
	try_every_fault_in(life, resync_a_slice);
}
