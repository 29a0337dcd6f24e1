/* SPDX-License-Identifier: BSD-3-Clause */
#include "stages.h"

#include <inttypes.h>
#include <string.h>

#include "kill.h"
#include "leaks.h"
#include "maps.h"
#include "oracle.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

#define MIRROR_ROW_BYTES (64 * KIB)

void stage_create(void)
{
	uint64_t row_bytes;

	cause_before_create();
	create_volume(slots_out());
	memcpy(shared->identity.uuid, volume_info(writer.vol).uuid, PMRAID_UUID_BYTES);
	row_bytes = zone_info(writer.vol, 0).row_bytes;
	shared->row_bytes = row_bytes ? row_bytes : MIRROR_ROW_BYTES;
	shared->size = pmraid_size(writer.vol);
	/* The middle of a linear volume is where its members meet. */
	shared->hot[1] = shared->size / 2 - HOT_BYTES / 2;
	shared->hot[2] = shared->size - HOT_BYTES;
	shared->hot[3] = pick(shared->size - HOT_BYTES);

	payload_make(shared->model, (struct range){ 0, shared->size }, ++shared->serial);
	must(pmraid_write(writer.vol, shared->model, shared->size, 0, PMRAID_WRITE_FRESH));
	close_volume();
	/* An empty slot counts as failed, and not as missing. */
	if (slots_out()) {
		must(try_open(0));
		close_volume();
	}
}

/* The slot, and as many others as the level can do without besides. */
static uint64_t worst_loss_with(unsigned slot)
{
	uint64_t away = SLOT(slot);

	for (unsigned i = 0; i < slot_count(); i++) {
		uint64_t more = away | SLOT(pick(slot_count()));

		away = can_spare(more) ? more : away;
	}
	return away;
}

/* Closes a whole volume, which must then read the same whichever members are lost. */
static void check_without_each_member(void (*check)(const char *who))
{
	struct member_paths members = list_members();

	close_volume();
	for (unsigned slot = 0; has_traits(REDUNDANT) && slot < slot_count(); slot++) {
		uint64_t away = worst_loss_with(slot);

		note("reading without slots %#" PRIx64, away);
		must(try_open_without(&members, away, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED));
		check_identity();
		check("without some members");
		close_volume();
	}
}

static void open_and_check(void)
{
	open_after_accidents();
	kill_hold();
	check_identity();
	check_image();
	follow_a_grow();
	restore_after_a_rescue();
	oracle_resolve_flights();
	oracle_check_all(shared->crashed ? "after a kill" : "after a close");
	/* Once the workers start, they soon overwrite what the kill left. */
	if (shared->crashed && !slots_out() && !shared->needs_cleanup && pick(2)) {
		check_without_each_member(oracle_check_hot_spots);
		must(try_open(0));
	}
	kill_release();
}

static void start_work(void)
{
	workers_start();
	await_traffic();
	if (shared->needs_cleanup)
		make_whole();
	map_somehow();
}

static void stop_work(void)
{
	make_whole();
	unmap();
	resync();
	workers_stop();
}

void stage_fill(void)
{
	kill_plan(pick(2) ? MOMENT_REPAIR : MOMENT_REBUILD);
	open_and_check();
	start_work();
	make_whole();
	await_kill();
}

static void cause_each(void)
{
	unsigned order[MOST_TABLE_ROWS] = { 0 };

	for (unsigned i = 0; i < accident_count; i++) {
		unsigned other = pick(i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (unsigned i = 0; i < accident_count; i++)
		if (is_planned(&accidents[order[i]]) &&
		    !(accidents[order[i]].flags & (CLOSED | ENLARGES | AT_CREATE)))
			cause(&accidents[order[i]]);
}

static void churn(unsigned times)
{
	while (times--)
		cause(accident_named(has_traits(REDUNDANT) ? "failed" : "scrub"));
}

/* What a process or a handle loads or allocates once, on first use, is no leak. */
static void warm_up(void)
{
	uint8_t byte;

	open_and_check();
	must(pmraid_read(writer.vol, &byte, 1, 0));
	must(pmraid_write(writer.vol, &byte, 1, 0, 0));
	start_work();
	churn(1);
	workers_cancel_one();
	stop_work();
	call_off_a_backup();
}

void stage_leaks(void)
{
	struct usage closed, open;

	warm_up();
	close_volume();
	closed = usage_now();
	warm_up();
	open = usage_now();

	start_work();
	for (unsigned round = 0; round < shared->plan.leak_rounds; round++) {
		cause_each();
		/* This makes a small leak stand out, but takes a remote member seconds. */
		churn(has_traits(REDUNDANT | ALL_LOCAL) ? 4 : 0);
	}
	stop_work();
	check_flat(&open, true);
	close_volume();
	check_flat(&closed, false);
}

/* An accident that has not yet happened comes first. Return: NULL if none is planned. */
static const struct accident *pick_accident(void)
{
	const struct accident *picked = NULL;
	unsigned total = 0;

	for (const struct accident *next = accidents; next < accidents + accident_count; next++) {
		unsigned weight = next->flags & COMMON ? 32 : next->flags & SLOW ? 1 : 8;

		if (!is_planned(next) || next->flags & AT_CREATE)
			continue;
		if (!shared->counts.accidents[next - accidents])
			return next;
		total += weight;
		picked = pick(total) < weight ? next : picked;
	}
	return picked;
}

void stage_kill(void)
{
	static const enum moment moments[] = { MOMENT_OPEN,	      MOMENT_TRAFFIC,
					       MOMENT_TRAFFIC,	      MOMENT_ACCIDENT,
					       MOMENT_AFTER_ACCIDENT, MOMENT_REPAIR,
					       MOMENT_REBUILD,	      MOMENT_CLOSE };
	enum moment moment = moments[pick(COUNT_OF(moments))];

	/* Cleaning up after the last writer passes most moments too, and must often get done. */
	if (moment == MOMENT_OPEN || !pick(4))
		kill_plan(moment);
	open_and_check();
	start_work();
	kill_plan(moment);
	for (unsigned left = moment == MOMENT_TRAFFIC ? 1 : 2; left && !shared->due; left--) {
		const struct accident *accident = pick_accident();

		if (accident)
			cause(accident);
	}
	if (moment != MOMENT_CLOSE) {
		kill_point(MOMENT_TRAFFIC);
		await_kill();
	}
	workers_stop();
	note("closing");
	if (pick(2))
		kill_point(MOMENT_CLOSE);
	close_volume();
}

void stage_final(void)
{
	open_and_check();
	start_work();
	stop_work();
	scrub(0);
	oracle_check_all("at the end");
	check_without_each_member(oracle_check_all);
}
