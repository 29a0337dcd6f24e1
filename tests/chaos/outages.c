/* SPDX-License-Identifier: BSD-3-Clause */
#include "outages.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "injury.h"
#include "kill.h"
#include "maps.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

/* The slots whose repair this writer has started. */
static uint64_t repairs_started;

bool is_planned(const struct accident *accident)
{
	return shared->plan.accidents[accident - accidents] && has_traits(accident->needs);
}

uint64_t slots_out(void)
{
	uint64_t mask = 0;

	for (unsigned slot = 0; slot < slot_count(); slot++)
		mask |= shared->outages[slot].phase ? SLOT(slot) : 0;
	return mask;
}

enum pmraid_member_state state_of(unsigned slot)
{
	return member_info(writer.vol, slot).state;
}

struct pmraid_progress await_idle(void)
{
	await(progress_of(writer.vol).activity == PMRAID_ACTIVITY_IDLE);
	take_all_events();
	return progress_of(writer.vol);
}

/*
 * Any request has the library check its members. A long run sometimes leaves that to the service
 * thread.
 */
void hasten_check(void)
{
	if (!test_is_long() || pick(8))
		must(pmraid_limit_rate(writer.vol, 0));
}

struct pmraid_progress await_scrub(void)
{
	struct pmraid_progress progress = await_idle();

	if (progress.error)
		report(FOUND_WRONG_RESULT, "a scrub stopped: %s", progress.message);
	shared->counts.scrubs++;
	return progress;
}

struct pmraid_progress scrub(unsigned flags)
{
	must(pmraid_scrub(writer.vol, flags));
	return await_scrub();
}

static void start_repair(struct outage *outage)
{
	bool was_cut_short = outage->phase == OUTAGE_REPAIRING;

	if (repairs_started & SLOT(outage->slot))
		return;
	repairs_started |= SLOT(outage->slot);
	note("repairing slot %u%s", outage->slot, was_cut_short ? " again" : "");
	/* A spare may be about to take the slot, and a rebuild that was cut short goes on. */
	if (was_cut_short)
		await_idle();
	outage->phase = OUTAGE_REPAIRING;
	kill_point(MOMENT_REPAIR);
	if (!is_remote(outage->slot) && state_of(outage->slot) == PMRAID_MEMBER_ACTIVE)
		return;
	if (!is_remote(outage->slot) && was_cut_short)
		replace_with_new_file(outage);
	else
		outage->accident->repair(outage);
}

static bool is_member(const char *path)
{
	for (unsigned slot = 0; slot < slot_count(); slot++)
		if (!strcmp(path_of(slot).text, path))
			return true;
	return false;
}

static void remove_leftovers(const char *directory)
{
	DIR *dir = opendir(directory);

	if (!dir)
		fail_test("cannot list %s", directory);
	for (const struct dirent *entry = readdir(dir); entry; entry = readdir(dir)) {
		struct path path = path_join(directory, entry->d_name);

		if (entry->d_name[0] != '.' && !is_member(path.text))
			assert_sys(unlink(path.text));
	}
	closedir(dir);
}

static void remove_spares(void)
{
	struct pmraid_member_info spare = { .sz = sizeof(spare) };

	while (!pmraid_spare_get_info(writer.vol, 0, &spare))
		must(pmraid_spare_remove(writer.vol, spare.path));
}

void make_whole(void)
{
	uint64_t out = slots_out();
	struct pmraid_info info;

	if (!out && !shared->needs_cleanup)
		return;
	for_each_bit (slot, out)
		start_repair(&shared->outages[slot]);
	kill_point(MOMENT_REBUILD);
	for_each_bit (slot, out)
		await(state_of(slot) == PMRAID_MEMBER_ACTIVE);
	await_idle();
	remove_spares();
	detach_extra_copy();
	remove_leftovers(shared->home.text);
	remove_leftovers(shared->away.text);

	info = volume_info(writer.vol);
	if (info.state != PMRAID_STATE_HEALTHY || info.tolerates_now != info.tolerates ||
	    info.lost_bytes)
		report(FOUND_WRONG_STATE, "every slot is repaired, but the volume is not healthy");
	for_each_bit (slot, out) {
		shared->outages[slot].phase = OUTAGE_NONE;
		shared->counts.repairs++;
	}
	repairs_started = 0;
	shared->needs_cleanup = false;
	note("the volume is whole");
	kill_point(MOMENT_TRAFFIC);
}

static bool is_of_kind(enum victim kind, unsigned slot)
{
	if (kind == PRIMARY_SLOT || kind == OTHER_COPY)
		return is_primary(slot) == (kind == PRIMARY_SLOT);
	if (kind == EARLY_SLOT && slot >= shape_width())
		return false;
	return kind == ANY_SLOT || is_remote(slot) == (kind == REMOTE_SLOT);
}

static bool may_be_victim(const struct accident *accident, unsigned slot)
{
	if (!is_of_kind(accident->victim, slot))
		return false;
	return !accident->repair ||
	       (!shared->outages[slot].phase && can_spare(slots_out() | SLOT(slot)));
}

static unsigned find_victim(const struct accident *accident)
{
	unsigned first = pick(slot_count());

	for (unsigned i = 0; i < slot_count(); i++)
		if (may_be_victim(accident, (first + i) % slot_count()))
			return (first + i) % slot_count();
	return PMRAID_NO_SLOT;
}

static void describe(struct outage *outage, const struct accident *accident, unsigned slot)
{
	outage->accident = accident;
	outage->slot = slot;
	memcpy(outage->uuid, member_info(writer.vol, slot).uuid, sizeof(outage->uuid));
	outage->path = path_of(slot);
}

void allow_outage(const struct accident *accident, unsigned slot)
{
	describe(&shared->outages[slot], accident, slot);
	shared->outages[slot].phase = OUTAGE_MAYBE;
}

static void inject(struct outage *outage)
{
	const struct accident *accident = outage->accident;

	note("accident: %s, slot %u (%s)", accident->name, outage->slot, outage->path.text);
	if (accident->repair)
		outage->phase = OUTAGE_MAYBE;
	if (!(accident->flags & KILLABLE))
		kill_hold();
	accident->inject(outage);
	if (accident->repair)
		outage->phase = OUTAGE_CERTAIN;
	if (!(accident->flags & KILLABLE))
		kill_release();
}

void cause_before_create(void)
{
	for (const struct accident *next = accidents; next < accidents + accident_count; next++) {
		unsigned slot;

		if (!(next->flags & AT_CREATE) || !is_planned(next))
			continue;
		slot = find_victim(next);
		shared->outages[slot].accident = next;
		shared->outages[slot].slot = slot;
		inject(&shared->outages[slot]);
		shared->counts.accidents[next - accidents]++;
	}
}

static void await_failure(unsigned slot)
{
	kill_point(MOMENT_AFTER_ACCIDENT);
	await_traffic();
	hasten_check();
	await(writer.failure_events & SLOT(slot));
}

void cause_on(const struct accident *accident, unsigned slot)
{
	struct outage unrecorded = { 0 };
	struct outage *outage =
		accident->repair || accident->flags & CLOSED ? &shared->outages[slot] : &unrecorded;

	describe(&unrecorded, accident, slot);
	if (accident->flags & ALONE)
		shared->needs_cleanup = true;
	if (accident->prepare)
		accident->prepare(&unrecorded);
	describe(outage, accident, slot);
	if (accident->flags & CLOSED) {
		shared->due = outage;
		return;
	}
	if (accident->flags & UNMAP_FIRST)
		unmap();
	writer.failure_events &= ~SLOT(slot);
	if (accident->repair) {
		endanger(SLOT(slot));
		workers_hurry(true);
	}
	kill_point(MOMENT_ACCIDENT);
	inject(outage);
	if (accident->repair) {
		workers_hurry(false);
		await_failure(slot);
	}
	check_revocation();
	take_all_events();
	writer.allowed_events = 0;
	shared->counts.accidents[accident - accidents]++;
}

/* The map is a new one, and so shows the copies that pmraid_locate() names. */
static void prepare_map(const struct accident *accident)
{
	bool maps = accident->flags & (READ_ONLY_MAP | WRITABLE_MAP);

	if (maps)
		unmap();
	if (maps || accident->flags & RESYNC_FIRST)
		resync();
	if (maps)
		map_as(accident->flags & WRITABLE_MAP ? PMRAID_MAP_WRITE : 0);
}

void cause(const struct accident *accident)
{
	unsigned slot;

	if (accident->flags & ALONE || find_victim(accident) == PMRAID_NO_SLOT)
		make_whole();
	prepare_map(accident);
	slot = find_victim(accident);
	if (slot == PMRAID_NO_SLOT)
		fail_test("no slot suits the accident \"%s\"", accident->name);
	cause_on(accident, slot);
	if (accident->flags & CLOSED)
		return;
	/* The next accident finds the volume whole, rebuilding or degraded. */
	if (accident->flags & ALONE || !pick(3))
		make_whole();
	else if (accident->repair && pick(2))
		start_repair(&shared->outages[slot]);
	map_somehow();
	await_traffic();
}

static void inject_while_closed(struct outage *outage)
{
	inject(outage);
	if (outage->accident->repair)
		must_give(try_open(0), -ENXIO);
	shared->counts.accidents[outage->accident - accidents]++;
}

static bool remove_duplicate(void)
{
	for_each_bit (slot, slots_out())
		if (shared->outages[slot].accident->flags & DUPLICATES)
			return !unlink(shared->outages[slot].path.text);
	return false;
}

static void check_slot(unsigned slot)
{
	const struct outage *outage = &shared->outages[slot];
	struct pmraid_member_info member = member_info(writer.vol, slot);
	bool active = member.state == PMRAID_MEMBER_ACTIVE;

	if (!outage->phase && !active)
		report(FOUND_WRONG_STATE, "nothing happened to slot %u, but it opens in state %d",
		       slot, member.state);
	if (outage->phase == OUTAGE_CERTAIN && active && !strcmp(member.uuid, outage->uuid))
		report(FOUND_WRONG_STATE, "slot %u opens as active after the accident \"%s\"", slot,
		       outage->accident->name);
}

void open_after_accidents(void)
{
	struct outage *due = atomic_exchange(&shared->due, NULL);
	uint64_t flags;
	int result;

	if (shared->full)
		make_room();
	shared->full = false;
	if (due)
		inject_while_closed(due);
	kill_point(MOMENT_OPEN);
	take_back_if_due();
	rescue_if_due();
	flags = slots_out() ? PMRAID_OPEN_DEGRADED : 0;
	note("opening%s", flags ? ", degraded" : "");
	result = try_open(flags);
	if (result == -ENOTUNIQ && remove_duplicate())
		result = try_open(flags);
	check_call(result, 0, "pmraid_open()");
	/* A copy that was being attached comes after the shape's own slots. */
	for (unsigned slot = 0; slot < slot_count(); slot++)
		if (slot != shape_width() || volume_info(writer.vol).member_count == slot_count())
			check_slot(slot);
}
