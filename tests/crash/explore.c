/* SPDX-License-Identifier: BSD-3-Clause */
#include "explore.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/handle.h"
#include "images.h"
#include "links.h"
#include "members.h"
#include "meta/query.h"
#include "primaries.h"
#include "sectors.h"
#include "volume/map_list.h"

/* NOLINTBEGIN(misc-no-recursion): a recovery is crashed in its turn, to a fixed depth. */

#define DULL_THINNING 256
#define ALL_DEVICES low_bits(DEVICES)
#define ALL_BUT_SPARES(layout) low_bits((layout)->members)

bool layout_tolerates(const struct layout_case *layout, uint64_t lost)
{
	const struct level_rules *rules = level_rules(layout->level);
	unsigned width = rules->width ? rules->width : layout->members;

	for (unsigned first = 0; first < layout->members; first += width)
		if (count_bits(lost & low_bits(first + width) & ~low_bits(first)) >
		    level_tolerance(rules, width))
			return false;
	return true;
}

const char *life_device(const struct life *life, unsigned device)
{
	const struct transport *transport = life->world->transport;
	bool by_uri = life->world->layout.remote & bit(device) && !life->as_files;

	return by_uri && transport ? transport->uri(life, device) : device_name(device, by_uri);
}

static bool is_broken(const struct life *life)
{
	return life->world->broken[0];
}

bool life_expect(struct life *life, int rc, const char *what)
{
	if (rc)
		world_fail(life->world,
			   "after %u crashes, without devices %#" PRIx64 ", %s gave %d: %s",
			   life->depth, life->absent, what, rc, pmraid_errormsg());
	return !is_broken(life);
}

static int try_open(struct life *life, uint64_t flags)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts),
					 .flags = flags | PMRAID_OPEN_NO_THREAD,
					 .timeout_ms = TIMEOUT_MS };
	const char *names[DEVICES];
	size_t count = 0;

	/* With every member there, none may be taken for stale. */
	if (life->absent || life->world->creating)
		opts.flags |= PMRAID_OPEN_DEGRADED;
	for (unsigned device = 0; device <= life->world->layout.members; device++)
		if (!(life->absent & bit(device)))
			names[count++] = life_device(life, device);
	return pmraid_open(&life->vol, names, count, &opts);
}

void life_find_gone(struct life *life)
{
	life->gone = life->doomed ? 0 : life->corrupt;
	for (unsigned slot = 0; slot < life->vol->geometry->slot_count; slot++) {
		struct slot_summary now = meta_slot(life->vol, slot);
		const struct member *newest = now.joiner ? now.joiner : now.holder;

		life->gone |= now.holder && !now.holder->damage.listed ? 0 : bit(slot);
		if (newest && device_of(newest->path) == life->world->layout.members)
			life->replaced = bit(slot);
	}
}

bool life_open(struct life *life)
{
	bool link_had_died = links_have_died();
	int rc = try_open(life, 0);

	/* A member whose link dies in the open is missing, and is there for the next. */
	if (rc == -ENXIO && !link_had_died && links_have_died())
		rc = try_open(life, 0);
	if (!life_expect(life, rc, "open"))
		return false;
	life_find_gone(life);
	return true;
}

bool life_close(struct life *life)
{
	int rc = pmraid_close(life->vol);

	life->vol = NULL;
	memset(life->maps, 0, sizeof(life->maps));
	life->oracle.stale_count = life->oracle.past_count;
	return life_expect(life, rc, "close");
}

void life_take_off(struct life *life, const struct flight *flight, bool zeros_only)
{
	life->oracle.flight = *flight;
	for (unsigned i = 0; i < flight->count; i++) {
		uint8_t *bytes = life->oracle.new + flight->extents[i].at;

		if (zeros_only)
			memset(bytes, 0, flight->extents[i].len);
		else
			rng_fill(&life->world->rng, bytes, flight->extents[i].len);
	}
	life->run.thread++;
}

int life_send(struct life *life)
{
	const struct flight *flight = &life->oracle.flight;
	struct pmraid_iov iov[MAX_EXTENTS] = { { 0 } };
	void *buffers[MAX_EXTENTS];
	unsigned count = flight->count;
	int rc;

	for (unsigned i = 0; i < count; i++) {
		size_t at = flight->extents[i].at;
		size_t len = flight->extents[i].len;

		buffers[i] = malloc(len);
		if (!buffers[i])
			abort();
		memcpy(buffers[i], life->oracle.new + at, len);
		iov[i] = (struct pmraid_iov){ window_offset(&life->world->windows, at), buffers[i],
					      len };
	}
	rc = pmraid_writev(life->vol, iov, count, flight->flags);
	while (count--)
		free(buffers[count]);
	return rc;
}

bool life_write(struct life *life, const struct flight *flight, bool zeros_only)
{
	uint64_t offset = window_offset(&life->world->windows, flight->extents[0].at);
	int rc;

	life_take_off(life, flight, zeros_only);
	rc = zeros_only ? pmraid_zero(life->vol, flight->extents[0].len, offset, flight->flags)
			: life_send(life);
	oracle_resolve(&life->oracle, life->oracle.new);
	if (life_expect(life, rc, "write"))
		life_point(life);
	return !is_broken(life);
}

/* With `stable`, what is read now must stay so. */
static bool check_contents(struct life *life, bool stable)
{
	const struct windows *windows = &life->world->windows;
	uint8_t *found = malloc(windows->total);
	const char *broken;
	size_t at;

	if (!found)
		abort();
	if (life_expect(life,
			life->doomed ? read_around_harm(life, found)
				     : windows_read(windows, life->vol, found),
			"read")) {
		broken = oracle_judge(&life->oracle, found, &at);
		if (broken)
			world_fail(life->world,
				   "after %u crashes, without devices %#" PRIx64
				   ", at offset %" PRIu64 ": %s",
				   life->depth, life->absent, window_offset(windows, at), broken);
		else if (stable)
			oracle_resolve(&life->oracle, found);
		if (life->world->checksums)
			check_sums(life);
		if (life->world->maps)
			check_primaries(life, found, stable);
	}
	free(found);
	return !is_broken(life);
}

bool life_check(struct life *life)
{
	return check_contents(life, false);
}

bool life_check_for_good(struct life *life)
{
	return check_contents(life, true);
}

static void inherit(struct life *life, const struct life *parent, uint64_t absent)
{
	life->world = parent->world;
	life->depth = parent->depth + 1;
	life->absent = absent;
	life->dead = 0;
	life->rebuilding = life->resyncing = false;
	life->listed_at_point = life->pending_at_point = 0;
	memset(life->maps, 0, sizeof(life->maps));
	life->corrupt = parent->corrupt;
	life->doomed = parent->doomed;
	life->replaced = parent->replaced;
	life->as_files = parent->as_files;
	life->gone = parent->gone | (absent & ALL_BUT_SPARES(&life->world->layout));
	if (absent & ~ALL_BUT_SPARES(&life->world->layout))
		life->gone |= life->replaced;
	life->vol = NULL;
	oracle_init(&life->oracle, &life->world->windows, &parent->oracle);
}

void life_abandon(struct life *life)
{
	if (!life->vol)
		return;
	for_each_map (map, life->vol)
		map_release(map);
	handle_discard(life->vol);
}

static void end(struct life *life)
{
	life_abandon(life);
	oracle_free(&life->oracle);
	run_undo(&life->run);
}

void life_branch(const struct life *parent, void (*work)(struct life *life, void *arg), void *arg)
{
	struct life life;

	inherit(&life, parent, parent->absent);
	life.depth = parent->depth;
	run_begin(&life.run, NULL, 0);
	if (life_open(&life))
		work(&life, arg);
	end(&life);
}

/* Every further set of devices that may be lost, the empty one first. */
static bool next_loss(const struct life *life, uint64_t *loss)
{
	const struct layout_case *layout = &life->world->layout;

	while (++*loss <= ALL_BUT_SPARES(layout))
		if (!(*loss & life->gone) && layout_tolerates(layout, life->gone | *loss))
			return true;
	return false;
}

/* A slot's device, which is the spare one once that has replaced the original. */
static uint64_t devices_of(const struct life *life, uint64_t slots)
{
	return slots | (slots & life->replaced ? bit(life->world->layout.members) : 0);
}

static void reopen_without(const struct life *parent, const bool *kept, uint64_t loss)
{
	struct life life;

	inherit(&life, parent, parent->absent | devices_of(parent, loss));
	run_begin(&life.run, kept, 0);
	life.run.listing = false;
	life.world->tally->later_losses++;
	if (life.world->creating ? !try_open(&life, 0) : life_open(&life))
		check_contents(&life, false);
	end(&life);
}

/* What was read stays, through a close or a power cut, whichever members are lost next. */
static void check_stability(struct life *life)
{
	struct world *world = life->world;
	bool *kept;

	if (rng_below(&world->rng, 2) && !life_close(life))
		return;
	life_crashes(life, false);
	kept = image_choose(&life->run, &world->rng, rng_below(&world->rng, 2) * IMAGE_RANDOM);
	if (life->run.count)
		reopen_without(life, kept, 0);
	for (uint64_t loss = 0; !is_broken(life) && next_loss(life, &loss);)
		reopen_without(life, kept, loss);
	free(kept);
}

/* Writes over what was in flight, which a record that came back would undo. */
static void write_again(struct life *life, struct flight flight)
{
	struct flight other = { PMRAID_WRITE_ATOMIC,
				(unsigned)min64(flight.count, 4),
				{ { 0, 0 } } };

	if (!flight.count)
		return;
	flight.flags = 0;
	flight.count = 1;
	flight.extents[0].len = min64(flight.extents[0].len, 300);
	for (unsigned i = 0; i < other.count; i++) {
		other.extents[i].at = life->world->windows.len[0] + (size_t)64 * i;
		other.extents[i].len = 16;
	}
	if (life_write(life, &flight, false))
		life_write(life, &other, false);
}

/* As for run_begin(). */
struct outage {
	const bool *kept;
	uint64_t powered;
};

static void recover(const struct life *parent, struct outage outage, uint64_t absent)
{
	struct world *world = parent->world;
	uint64_t local = ALL_BUT_SPARES(&world->layout) & ~world->layout.remote;
	bool cut = outage.powered != ALL_DEVICES;
	bool deep = parent->depth == 0 &&
		    !rng_below(&world->rng, cut ? world->deepen : world->deepen / 4);
	/*
	 * Without a log, or a finished create, a power cut may still take back a killed process's
	 * work.
	 */
	bool unlogged =
		!layout_tolerates(&world->layout, 1) &&
		(parent->oracle.past_count ||
		 !(parent->oracle.flight.flags & (PMRAID_WRITE_ATOMIC | PMRAID_WRITE_ATOMIC_EACH)));
	bool stable = !world->creating && (cut || !unlogged);
	struct life life;

	inherit(&life, parent, absent);
	life.as_files = !(local & ~absent) && rng_below(&world->rng, 2);
	run_begin(&life.run, outage.kept, outage.powered);
	world->tally->states++;
	world->tally->kills += !cut;
	world->tally->primary_cuts += cut && outage.powered & world->layout.remote;
	world->tally->target_cuts += cut && outage.powered & ~world->layout.remote;
	world->tally->opened_as_files += life.as_files;
	world->tally->second_crashes += life.depth > 1;
	if (world->before_recovery && life.depth == 1)
		world->before_recovery(&life);
	life_crashes(&life, deep);
	if ((world->creating ? !try_open(&life, 0) : life_open(&life)) &&
	    check_contents(&life, stable)) {
		life_find_gone(&life);
		if (deep && stable)
			write_again(&life, parent->oracle.flight);
		if (world->resume && !is_broken(&life) &&
		    (deep || !rng_below(&world->rng, life.depth == 1 ? 2 : 8)))
			world->resume(&life);
		if (!is_broken(&life))
			check_stability(&life);
	}
	end(&life);
}

static void crash(const struct life *life, struct outage outage)
{
	struct world *world = life->world;
	uint64_t unreachable = life->gone & world->layout.remote &
			       ~(life->absent | life->replaced | life->corrupt);
	uint64_t absent = life->absent | (life->dead && rng_below(&world->rng, 2) ? life->dead : 0);
	uint64_t loss = 0;

	world->tally->images++;
	if (life->absent && !rng_below(&world->rng, 4))
		recover(life, outage, 0); /* the members that were away come back */
	if (unreachable && !rng_below(&world->rng, 2))
		recover(life, outage, life->absent | unreachable);
	/* Of a slot's two devices, only one is lost. */
	if (life->replaced && layout_tolerates(&world->layout, life->gone | life->replaced))
		recover(life, outage,
			life->absent | (rng_below(&world->rng, 2) ? life->replaced
								  : bit(world->layout.members)));
	do
		/* A second crash has a sample of the losses, or there would be no end of them. */
		if (!life->depth || !loss || !rng_below(&world->rng, 3))
			recover(life, outage, absent | devices_of(life, loss));
	while (!is_broken(life) && next_loss(life, &loss));
}

/* The servers live on, with whichever requests had reached them, after a cut or a kill here. */
static void crash_the_primary(const struct life *life)
{
	struct world *world = life->world;
	bool *kept = image_choose(&life->run, &world->rng, IMAGE_ALL + rng_below(&world->rng, 3));
	bool killed = !rng_below(&world->rng, 3);

	for (size_t i = 0; killed && i < life->run.count; i++)
		kept[i] |= !life->run.pending[i].ticket;
	crash(life, (struct outage){ kept, killed ? ALL_DEVICES : world->layout.remote });
	free(kept);
}

/* The targets' hosts lose their power, and the primary is killed before it finds out. */
static void cut_the_targets(const struct life *life)
{
	uint64_t local = ALL_DEVICES & ~life->world->layout.remote;
	bool *kept = image_choose(&life->run, &life->world->rng, IMAGE_RANDOM);

	for (size_t i = 0; i < life->run.count; i++)
		kept[i] |= (local & bit(device_at(life->run.pending[i].word))) != 0;
	crash(life, (struct outage){ kept, local });
	free(kept);
}

static void crash_in_one_way(const struct life *life)
{
	struct world *world = life->world;
	bool *kept;

	if (world->layout.remote && !rng_below(&world->rng, 4)) {
		crash_the_primary(life);
	} else if (!rng_below(&world->rng, 4)) {
		crash(life, (struct outage){ NULL, ALL_DEVICES });
	} else {
		kept = image_choose(&life->run, &world->rng,
				    rng_below(&world->rng, 3 * IMAGE_RANDOM));
		crash(life, (struct outage){ kept, 0 });
		free(kept);
	}
}

static void crash_in_many_ways(const struct life *life, bool at_fence)
{
	struct world *world = life->world;
	bool exhaustive = at_fence && !life->depth && life->run.count <= IMAGE_EXHAUSTIVE_STORES;
	uint64_t images = exhaustive		     ? bit((unsigned)life->run.count)
			  : at_fence && !life->depth ? world->samples
						     : 1;

	world->tally->exhausted_points += exhaustive;
	for (uint64_t index = 0; index < images && !is_broken(life); index++) {
		bool *kept = exhaustive ? image_numbered(&life->run, index)
					: image_choose(&life->run, &world->rng,
						       images > 1 ? index : IMAGE_RANDOM);

		crash(life, (struct outage){ kept, 0 });
		free(kept);
	}
	/* A kill. A recovery is killed only at its fences, where the most is left not durable. */
	if (life->run.count && life->depth <= at_fence && !is_broken(life))
		crash(life, (struct outage){ NULL, ALL_DEVICES });
	if (world->layout.remote && life->run.count && !is_broken(life) &&
	    (!life->depth || !rng_below(&world->rng, 3)))
		crash_the_primary(life);
	if (world->transport && life->run.count && !life->depth && !is_broken(life))
		cut_the_targets(life);
}

/* Outside the windows a rebuild copies zeros, which changes nothing but sums, row after row. */
static bool is_dull(const struct life *life)
{
	for (size_t i = 0; life->rebuilding && i < life->run.count; i++)
		if (!is_in_a_table(life->run.pending[i].word))
			return false;
	return life->rebuilding && life->run.count;
}

/*
 * A resync fences each row, and a target each request. Where nothing was stored, a crash leaves
 * what it left before.
 */
static bool repeats_a_point(struct life *life, bool at_fence)
{
	bool repeats = (life->resyncing || is_far_thread(life->run.thread)) &&
		       life->run.listed == life->listed_at_point &&
		       life->run.count == life->pending_at_point;

	if (life->world->transport && !at_fence)
		return false;
	life->listed_at_point = life->run.listed;
	life->pending_at_point = life->run.count;
	return repeats;
}

static void on_point(void *arg, bool at_fence)
{
	struct life *life = arg;
	struct world *world = life->world;

	if (repeats_a_point(life, at_fence) ||
	    (is_dull(life) && rng_below(&world->rng, DULL_THINNING)))
		return;
	if (!world->thinning || life->depth)
		crash_in_many_ways(life, at_fence);
	else if (!is_broken(life) && !rng_below(&world->rng, world->thinning))
		crash_in_one_way(life);
	life->run.countdown = world->every_store && !life->depth
				      ? 1
				      : 1 + rng_below(&world->rng, at_fence ? 200 : 2000);
}

void life_crashes(struct life *life, bool crashes)
{
	life->run.on_point = crashes ? on_point : NULL;
	life->run.arg = life;
}

void life_point(struct life *life)
{
	if (life->run.on_point)
		on_point(life, true);
}

bool life_check_copies(struct life *life)
{
	bool *kept = image_choose(&life->run, &life->world->rng, IMAGE_NONE);

	for (uint64_t loss = 0; !is_broken(life) && next_loss(life, &loss);)
		reopen_without(life, kept, loss);
	free(kept);
	return !is_broken(life);
}

bool life_check_clean(struct life *parent)
{
	bool *kept = image_choose(&parent->run, &parent->world->rng, IMAGE_NONE);
	struct life life;

	inherit(&life, parent, parent->absent);
	run_begin(&life.run, kept, 0);
	if (life_expect(&life, try_open(&life, PMRAID_OPEN_READONLY), "a read-only open"))
		check_contents(&life, false);
	end(&life);
	free(kept);
	return !is_broken(parent);
}

/* NOLINTEND(misc-no-recursion) */
