/* SPDX-License-Identifier: BSD-3-Clause */
#include "takeovers.h"

#include <stdio.h>

#include "../batches.h"
#include "../members.h"
#include "../repairs.h"
#include "check.h"
#include "format/bytes.h"
#include "network.h"

#define NEAR 0
#define FAR 1
#define GENERATION_AT 24
#define NO_WORD SIZE_MAX
#define LOCAL_SAMPLES 100 /* of images at a fence, as few of them tear both copies */

static const char *const initiators[] = { "near", "other" };

/* The initiators that may hold the reservation after a crash now, as a mask. */
static unsigned rightful;

static int try_writing(const struct life *life, unsigned initiator)
{
	struct member *member = NULL;
	int rc = member_open(host_uri(life, FAR, initiators[initiator]), MEMBER_WRITE,
			     &(struct connect_opts){ .timeout_ms = TIMEOUT_MS }, &member);

	member_close(rc ? NULL : member);
	return rc;
}

/* Each open asks the target who may write, and is then made by that initiator. */
static const char *uri_of_holder(const struct life *life, unsigned device)
{
	struct world *world = life->world;
	unsigned admitted = 0;

	network_seed(world->rng);
	for (unsigned i = 0; i < COUNT_OF(initiators); i++) {
		int rc = try_writing(life, i);

		admitted |= rc ? 0 : 1U << i;
		if (rc && rc != -ESTALE)
			world_fail(world, "after %u crashes, a login gave %d: %s", life->depth, rc,
				   pmraid_errormsg());
	}
	if (count_bits(admitted) != 1)
		world_fail(world, "after %u crashes, %s may write", life->depth,
			   admitted ? "anybody" : "nobody");
	else if (!(admitted & rightful))
		world_fail(world, "after %u crashes, the reservation has gone back to %s",
			   life->depth, initiators[lowest_bit(admitted)]);
	world->tally->undecided_takeovers += count_bits(rightful) > 1;
	return host_uri(life, device, initiators[admitted >> 1]);
}

static void watch_the_holder(struct life *life)
{
	static struct transport transport;

	transport = (struct transport){ life->world->transport->name, uri_of_holder };
	life->world->transport = &transport;
	rightful = 1;
}

static bool take_over_by(struct life *life, const char *member, unsigned initiator)
{
	const struct pmraid_takeover_opts opts = { .sz = sizeof(opts), .timeout_ms = TIMEOUT_MS };

	rightful |= 1U << initiator;
	if (!life_expect(life, pmraid_takeover(member, &opts), "the takeover"))
		return false;
	rightful = 1U << initiator;
	life->world->tally->takeovers++;
	life_point(life);
	return !life->world->broken[0];
}

static bool take_over(struct life *life, unsigned initiator)
{
	return take_over_by(life, host_uri(life, FAR, initiators[initiator]), initiator);
}

/* The primary is killed. The other host writes to the far copy alone, and then gives it back. */
static void fail_over_and_take_back(struct life *life)
{
	watch_the_holder(life);
	life_crashes(life, false);
	if (!write_one(life, 8, 24, 0))
		return;
	life_abandon(life);
	life->vol = NULL;
	life_crashes(life, true);
	if (!take_over(life, 1))
		return;
	life->absent = life->gone = bit(NEAR);
	if (!life_open(life) || !write_one(life, 16, 40, 0))
		return;
	life_crashes(life, false);
	if (!life_close(life))
		return;
	life_crashes(life, true);
	if (!take_over(life, 0))
		return;
	life_crashes(life, false);
	if (life_open(life))
		make_whole(life);
}

static char *reservation_on_media(unsigned copy)
{
	return device_base(FAR) + RESERVATION_OFFSET + copy * RESERVATION_SPACING;
}

/* A power cut has left one copy of the reservation torn, so the other is all that there is. */
static bool tear_a_copy(struct life *life, unsigned copy)
{
	if (!life_close(life))
		return false;
	device_scribble(reservation_on_media(copy) + 32, 8, UINT64_MAX);
	host_cut(FAR, &life->world->rng);
	return true;
}

static void take_over_torn_copy(struct life *life, void *arg)
{
	if (!tear_a_copy(life, *(const unsigned *)arg))
		return;
	life_crashes(life, true);
	take_over(life, 1);
}

/* `work` is given the number of a copy of the reservation. */
static void with_each_copy(struct life *life, void (*work)(struct life *life, void *arg))
{
	watch_the_holder(life);
	life_crashes(life, false);
	for (unsigned copy = 0; copy < 2 && life_close(life); copy++) {
		rightful = 1;
		life_branch(life, work, &copy);
	}
}

static void take_over_torn_copies(struct life *life)
{
	with_each_copy(life, take_over_torn_copy);
}

/* The far host, which is the other initiator, takes its own device while its target is down. */
static bool take_over_locally(struct life *life, unsigned samples)
{
	life->world->samples = samples;
	life->run.thread++;
	life_crashes(life, true);
	return take_over_by(life, device_name(FAR, false), 1);
}

static void fail_over_locally(struct life *life)
{
	watch_the_holder(life);
	life_crashes(life, false);
	if (!write_one(life, 8, 24, 0))
		return;
	life_abandon(life);
	life->vol = NULL;
	host_cut(FAR, &life->world->rng);
	if (!take_over_locally(life, LOCAL_SAMPLES))
		return;
	life_crashes(life, false);
	life->absent = life->gone = bit(NEAR);
	if (life_open(life) && life_check_for_good(life) && write_one(life, 16, 40, 0))
		make_whole(life);
}

static void take_over_torn_copy_locally(struct life *life, void *arg)
{
	if (tear_a_copy(life, *(const unsigned *)arg))
		take_over_locally(life, LOCAL_SAMPLES);
}

static void take_over_torn_copies_locally(struct life *life)
{
	with_each_copy(life, take_over_torn_copy_locally);
}

/* Gives a copy to a third initiator, but for the word at `missed`. */
static void leave_a_stranger(unsigned copy, size_t missed)
{
	char *media = reservation_on_media(copy);
	struct reservation stranger;
	char bytes[RESERVATION_BYTES];

	assert_true(reservation_decode(media, &stranger));
	stranger.tenure.generation++;
	memcpy(stranger.initiator, "third", sizeof("third"));
	reservation_encode(bytes, &stranger);
	for (size_t at = 0; at < sizeof(bytes); at += sizeof(uint64_t))
		if (at != missed)
			device_scribble(media + at, sizeof(uint64_t), get64(bytes + at));
}

/* A cut has left a takeover without its generation, which the next one shares. */
static void take_over_after_a_torn_takeover(struct life *life, void *arg)
{
	if (!life_close(life))
		return;
	leave_a_stranger(*(const unsigned *)arg, GENERATION_AT);
	host_cut(FAR, &life->world->rng);
	take_over_locally(life, 5 * LOCAL_SAMPLES);
}

/*
 * A takeover has ended before copy 0 was durable: a third initiator's, cut once it had copy 1; or
 * the holder's own, killed with copy 0 in the caches.
 */
static void take_over_after_half_a_takeover(struct life *life, void *arg)
{
	if (*(const unsigned *)arg == 1 && life_close(life)) {
		leave_a_stranger(1, NO_WORD);
		host_cut(FAR, &life->world->rng);
	} else if (tear_a_copy(life, 0)) {
		recorder_plain_store(reservation_on_media(0), reservation_on_media(1), LINE_BYTES);
	}
	take_over_locally(life, LOCAL_SAMPLES);
}

static void take_over_after_half_takeovers(struct life *life)
{
	with_each_copy(life, take_over_after_half_a_takeover);
}

static void take_over_after_torn_takeovers(struct life *life)
{
	with_each_copy(life, take_over_after_a_torn_takeover);
}

/* One try of a takeover in the middle of the old primary's write. */
struct race {
	struct life *life;
	struct flight flight;
	uint64_t step;
	bool reconnects, crashes;
	bool taken;
	uint64_t stores; /* the far host's, when the takeover returned */
};

static void interrupt(void *arg)
{
	struct race *race = arg;

	life_crashes(race->life, race->crashes);
	race->taken = take_over(race->life, 1);
	race->stores = host_stores(FAR);
}

static void expect_stale(struct life *life, int rc, const char *what)
{
	if (rc != -ESTALE)
		world_fail(life->world, "after a takeover, the old primary's %s gave %d", what, rc);
}

static void check_old_primary(struct race *race)
{
	struct life *life = race->life;

	if (!life->oracle.flight.count) {
		life_take_off(life, &race->flight, false);
		expect_stale(life, life_send(life), "next write");
	}
	life_point(life);
	expect_stale(life, pmraid_close(life->vol), "close");
	life->vol = NULL;
	if (host_stores(FAR) != race->stores)
		world_fail(life->world, "a write of the old primary landed after the takeover");
	life_point(life);
}

static void run_race(struct life *life, void *arg)
{
	struct race *race = arg;
	int rc;

	race->life = life;
	/* This changes which session has the first turn: the writer's, or the takeover's. */
	if ((race->reconnects && !(life_close(life) && life_open(life))) || !begin_writing(life))
		return;
	network.interruption = (struct interruption){ &life->run, race->step, interrupt, race };
	life_take_off(life, &race->flight, false);
	rc = life_send(life);
	network.interruption.run = NULL;
	if (!race->taken) {
		life_expect(life, rc, "write");
		return;
	}
	if (rc)
		expect_stale(life, rc, "write");
	else
		oracle_resolve(&life->oracle, life->oracle.new);
	check_old_primary(race);
	/* The new primary, on the same target or a restarted one, has all that was acknowledged. */
	life_crashes(life, false);
	if (rng_below(&life->world->rng, 2))
		host_cut(FAR, &life->world->rng);
	life->absent = life->gone = bit(NEAR);
	if (life_open(life) && life_check_for_good(life) && write_one(life, 24, 16, 0))
		make_whole(life);
}

/* The takeover comes before each step of the write. Some of those races are then crashed too. */
static void race_with(struct life *life, struct flight flight)
{
	struct world *world = life->world;
	struct race race;
	uint64_t tries = 0;

	watch_the_holder(life);
	life_crashes(life, false);
	if (!life_close(life))
		return;
	do {
		race = (struct race){ .flight = flight,
				      .step = 1 + tries / 2,
				      .reconnects = tries % 2,
				      .crashes = test_is_long() || tries % 3 == 0 };
		rightful = 1;
		life_branch(life, run_race, &race);
	} while ((++tries % 2 || race.taken) && !world->broken[0]);
	if (tries <= 2)
		world_fail(world, "no takeover came in the middle of the write");
}

static void race_with_a_write(struct life *life)
{
	race_with(life, (struct flight){ 0, 1, { { 77, 300 } } });
}

static struct flight batch(const struct life *life, unsigned flags)
{
	size_t row = life->world->row;

	return (struct flight){ flags, 3, { { 16, 24 }, { row - 20, 44 }, { 3 * row + 8, 16 } } };
}

static void race_with_a_batch(struct life *life)
{
	race_with(life, batch(life, 0));
}

static void race_with_an_atomic_batch(struct life *life)
{
	race_with(life, batch(life, PMRAID_WRITE_ATOMIC));
}

static bool is_a_whole_pair(const struct layout_case *layout, uint64_t away)
{
	return layout->members == 2 && layout->remote == bit(FAR) && !away;
}

const struct workload takeover_workloads[] = {
	{ "takeover and back", fail_over_and_take_back, is_a_whole_pair, true },
	{ "takeover of a torn reservation", take_over_torn_copies, is_a_whole_pair, false },
	{ "takeover in a write", race_with_a_write, is_a_whole_pair, true },
	{ "takeover in a batch", race_with_a_batch, is_a_whole_pair, true },
	{ "takeover in an atomic batch", race_with_an_atomic_batch, is_a_whole_pair, true },
};
const size_t takeover_workload_count = COUNT_OF(takeover_workloads);

const struct workload local_takeover_workloads[] = {
	{ "local takeover", fail_over_locally, is_a_whole_pair, true },
	{ "local takeover of a torn reservation", take_over_torn_copies_locally, is_a_whole_pair,
	  false },
	{ "local takeover after a torn one", take_over_after_torn_takeovers, is_a_whole_pair,
	  false },
	{ "local takeover after half a one", take_over_after_half_takeovers, is_a_whole_pair,
	  false },
};
const size_t local_takeover_workload_count = COUNT_OF(local_takeover_workloads);
