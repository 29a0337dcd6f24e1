/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults.h"

#include <stdio.h>
#include <stdlib.h>

#include "images.h"
#include "member/guard.h"
#include "members.h"
#include "shortages.h"

/* The write that is being watched. Recoveries are runs of their own, which do not see it. */
static struct {
	struct life *life;
	uint64_t tick;
	struct script *script;
	struct open_run {
		struct moment *moment;
		const char *last_store;
	} runs[DEVICES]; /* the latest on each device since a fence */
	struct mishap mishap;
	bool crashes, happened;
} watch;

/*
 * The moment that a store carries on, if any. With page strips the members' stores take turns, so
 * there a run may go on after stores to other devices.
 */
static struct moment *run_before(const char *media)
{
	unsigned device = device_at(media);
	struct moment *run = watch.runs[device].moment;

	if (!run || (uintptr_t)media - (uintptr_t)watch.runs[device].last_store > LINE_BYTES)
		return NULL;
	if (!watch.life->world->layout.page_bytes && run->tick + run->ticks != watch.tick)
		return NULL;
	return run;
}

static void note(const char *media, bool is_fence)
{
	struct script *script = watch.script;
	struct moment *moment = is_fence ? NULL : run_before(media);

	if (!moment) {
		if (script->count == MOST_MOMENTS)
			abort();
		moment = &script->moments[script->count++];
		*moment = (struct moment){ watch.tick, 0, (char *)media, is_fence };
	}
	moment->ticks++;
	if (is_fence)
		memset(watch.runs, 0, sizeof(watch.runs));
	else
		watch.runs[device_at(media)] = (struct open_run){ moment, media };
	watch.tick++;
}

static void note_store(const char *media)
{
	note(media, false);
}

static int note_fence(const char *media)
{
	note(media, true);
	return 0;
}

static int send_watched(struct life *life, void (*before_store)(const char *media),
			int (*before_fence)(const char *media))
{
	int rc;

	watch.life = life;
	watch.tick = 0;
	life->run.before_store = before_store;
	life->run.before_fence = before_fence;
	rc = life->world->send ? life->world->send(life) : life_send(life);
	life->run.before_store = NULL;
	life->run.before_fence = NULL;
	watch.life = NULL;
	return rc;
}

int send_and_note(struct life *life, struct script *script)
{
	int rc;

	script->count = 0;
	watch.script = script;
	memset(watch.runs, 0, sizeof(watch.runs));
	rc = send_watched(life, note_store, note_fence);
	watch.script = NULL;
	return rc;
}

static bool is_joiner(const struct life *life, unsigned device)
{
	return device == life->world->layout.members;
}

bool can_spare_device(const struct life *life, unsigned device)
{
	return is_joiner(life, device) ||
	       layout_tolerates(&life->world->layout, life->gone | bit(device));
}

/* A device that dies in a store or an msync may drop the stores that it had not made durable. */
static void die(struct life *life, unsigned device, bool at_sfence)
{
	bool *kept = image_choose(&life->run, &life->world->rng,
				  at_sfence ? IMAGE_ALL
					    : rng_below(&life->world->rng, 2 * IMAGE_RANDOM));

	server_cut(device, kept);
	free(kept);
	life->dead = can_spare_device(life, device) ? bit(device) : 0;
	/* SFENCE cannot fail, so there it is another thread that finds the member dead. */
	if (at_sfence)
		damage_kill(&member_on(life->vol, device)->damage, "went away");
}

static void happen(bool at_sfence)
{
	struct life *life = watch.life;
	enum mishap_kind kind = watch.mishap.kind;
	unsigned device = device_at(watch.mishap.block);
	uint64_t offset = (uint64_t)(watch.mishap.block - device_base(device));
	bool spared = can_spare_device(life, device);

	watch.happened = true;
	life_crashes(life, watch.crashes);
	if (kind == MISHAP_DEATH)
		die(life, device, at_sfence);
	else if (kind == MISHAP_POISON)
		device_set_trap(watch.mishap.block);
	else if (kind == MISHAP_FULL_PAGE)
		shortage_begin(life, bit(device), (struct range){ offset, offset + BLOCK_BYTES });
	else
		shortage_begin(life, bit(device), (struct range){ 0, DEVICE_BYTES });
	if ((kind <= MISHAP_POISON || kind == MISHAP_FULL_LOG) && spared)
		life->gone |= is_joiner(life, device) ? life->replaced : bit(device);
}

/* Return: whether the store or the fence is one that finds its device dead. */
static bool tick_finds_death(const char *media)
{
	if (watch.tick++ == watch.mishap.tick)
		happen(!media);
	return media && watch.happened && watch.mishap.kind == MISHAP_DEATH &&
	       device_at(media) == device_at(watch.mishap.block);
}

static void fault_in_store(const char *media)
{
	struct life *life = watch.life;

	if (tick_finds_death(media)) {
		struct member *member = member_on(life->vol, device_at(media));

		damage_kill(&member->damage, "went away");
		guard_escape(&(struct fault){ member, (uint64_t)(media - member->base), 0 });
	}
	/* A shortage has put its own check in the place of this one. */
	if (life->run.before_store != fault_in_store)
		life->run.before_store(media);
	else if (is_in_a_table(media) && watch.mishap.kind != MISHAP_FULL_LOG)
		shortage_spare(media);
}

static int fault_in_fence(const char *media)
{
	return tick_finds_death(media) ? -EIO : 0;
}

int send_with_mishap(struct life *life, struct mishap mishap, bool crashes)
{
	int rc;

	watch.mishap = mishap;
	watch.crashes = crashes;
	watch.happened = false;
	rc = send_watched(life, fault_in_store, fault_in_fence);
	shortage_end(life);
	if (!watch.happened)
		world_fail(life->world,
			   "the write ended before the store or fence that was to fault");
	return rc;
}
