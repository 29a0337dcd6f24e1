/* SPDX-License-Identifier: BSD-3-Clause */
#include "maps.h"

#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "meta/query.h"
#include "primaries.h"
#include "repairs.h"
#include "volume/volume.h"

/* When the members that a crash has lost come back, from the resync's point of view. */
enum {
	READD_BEFORE,
	READD_MIDWAY,
	READD_AFTER,
	READD_NEVER
};

static bool is_well(const struct life *life)
{
	return !life->world->broken[0];
}

static bool pass_a_point(struct life *life)
{
	if (is_well(life))
		life_point(life);
	return is_well(life);
}

static bool has_mirrors(const struct life *life)
{
	return life->vol->geometry->groups->tolerance;
}

static bool has_maps(const struct life *life)
{
	for (unsigned window = 0; window < WINDOWS; window++)
		if (life->maps[window])
			return true;
	return false;
}

bool can_be_mapped(const struct layout_case *layout, uint64_t lost)
{
	return layout_tolerates(layout, lost | (layout->remote & low_bits(layout->members)));
}

bool map_windows(struct life *life, uint64_t windows)
{
	const struct windows *all = &life->world->windows;
	unsigned window;

	for_each_bit (window, windows) {
		void *addr;

		if (!life_expect(life,
				 pmraid_map(life->vol, &addr, all->len[window], all->offset[window],
					    PMRAID_MAP_WRITE),
				 "map"))
			return false;
		life->maps[window] = addr;
	}
	check_feature_bit(life, has_mirrors(life));
	return check_view(life);
}

bool fail_slot(struct life *life, unsigned slot)
{
	life->gone |= bit(slot);
	return life_expect(life, pmraid_fail(life->vol, slot), "fail");
}

/* Slot 0 would be both the primary and the copy that reads prefer, unless it is away at first. */
bool begin_mapped(struct life *life, uint64_t windows)
{
	const struct layout_case *layout = &life->world->layout;
	bool detour = !life->gone && can_be_mapped(layout, 1) && rng_below(&life->world->rng, 2);

	life_crashes(life, false);
	if (has_mirrors(life))
		life->world->resume = resume_after_maps;
	if ((detour && !fail_slot(life, 0)) || !map_windows(life, windows) ||
	    (detour && !(readd_the_missing(life) && resync_fully(life))))
		return false;
	life_crashes(life, true);
	return true;
}

static bool unmap_each(struct life *life)
{
	for (unsigned window = 0; window < WINDOWS; window++) {
		if (life->maps[window])
			life_expect(life, pmraid_unmap(life->vol, life->maps[window]), "unmap");
		life->maps[window] = NULL;
	}
	life->oracle.stale_count = life->oracle.past_count;
	return is_well(life);
}

bool unmap_windows(struct life *life)
{
	return check_view(life) && unmap_each(life);
}

char *map_address(const struct life *life, size_t at)
{
	unsigned window = 0;

	while (at >= life->world->windows.len[window])
		at -= life->world->windows.len[window++];
	if (!life->maps[window])
		abort();
	return life->maps[window] + at;
}

/* Chooses a range's next bytes, which `old` then has. */
static void loosen(struct life *life, size_t at, size_t len)
{
	rng_fill(&life->world->rng, life->oracle.new + at, len);
	oracle_loosen(&life->oracle);
}

bool map_store(struct life *life, size_t at, size_t len)
{
	loosen(life, at, len);
	for (size_t end = at + len, part; at < end; at += part) {
		part = clip_to_unit(at, end - at, LINE_BYTES);
		recorder_plain_store(map_address(life, at), life->oracle.old + at, part);
	}
	return is_well(life);
}

void map_note_persisted(struct life *life, size_t at, size_t len)
{
	size_t start = round_down(at, LINE_BYTES);

	oracle_tighten(&life->oracle, start, round_up(at + len, LINE_BYTES) - start);
}

bool map_persist(struct life *life, size_t at, size_t len)
{
	life_expect(life, pmraid_persist(life->vol, map_address(life, at), len), "persist");
	map_note_persisted(life, at, len);
	return pass_a_point(life);
}

int map_try_drain(struct life *life, const struct flight *flight)
{
	int rc = 0;

	for (unsigned i = 0; !rc && i < flight->count; i++)
		rc = pmraid_flush(life->vol, map_address(life, flight->extents[i].at),
				  flight->extents[i].len);
	if (!rc)
		rc = pmraid_drain(life->vol);
	for (unsigned i = 0; !rc && i < flight->count; i++)
		map_note_persisted(life, flight->extents[i].at, flight->extents[i].len);
	return rc;
}

bool map_flush_and_drain(struct life *life, const struct flight *flight)
{
	return life_expect(life, map_try_drain(life, flight), "a flush or the drain") &&
	       pass_a_point(life);
}

int map_try_copy(struct life *life, size_t at, size_t len)
{
	int rc;

	loosen(life, at, len);
	life->oracle.copy_at = at;
	life->oracle.copy_len = len;
	rc = pmraid_copy(life->vol, map_address(life, at), life->oracle.old + at, len);
	if (rc)
		return rc;
	life->oracle.copy_len = 0;
	map_note_persisted(life, at, len);
	return 0;
}

bool map_copy(struct life *life, size_t at, size_t len)
{
	return life_expect(life, map_try_copy(life, at, len), "copy") && pass_a_point(life);
}

bool check_view(struct life *life)
{
	const struct windows *windows = &life->world->windows;
	uint8_t *found = malloc(windows->total);
	size_t at = 0;

	if (!found)
		abort();
	if (life_expect(life, windows_read(windows, life->vol, found), "read") &&
	    memcmp(found, life->oracle.old, windows->total) != 0)
		world_fail(life->world, "after %u crashes, a read beside a map misses a store",
			   life->depth);
	free(found);
	for (unsigned window = 0; is_well(life) && window < WINDOWS; at += windows->len[window++])
		if (life->maps[window] &&
		    memcmp(life->maps[window], life->oracle.old + at, windows->len[window]) != 0)
			world_fail(life->world, "after %u crashes, a map has taken a store back",
				   life->depth);
	return is_well(life) && life_check(life);
}

bool expect_revocation(struct life *life, uint64_t windows)
{
	unsigned window;

	for_each_bit (window, windows)
		if (pmraid_persist(life->vol, life->maps[window], 8) != -EIO)
			world_fail(life->world, "a map that has lost its primary still persists");
	life->world->tally->revocations++;
	return unmap_each(life) && life_check_for_good(life) && pass_a_point(life);
}

bool resync_a_little(struct life *life)
{
	bool more;

	life->resyncing = true;
	more = work_a_little(life);
	life->resyncing = false;
	return more;
}

bool resync_fully(struct life *life)
{
	while (resync_a_little(life))
		;
	life_find_gone(life);
	if (!is_well(life) || !(has_maps(life) ? check_view(life) : life_check_for_good(life)))
		return false;
	oracle_settle(&life->oracle);
	life->world->tally->resyncs++;
	if (!has_maps(life)) {
		check_no_records(life);
		/* Each read has compared the windows, and the rest has had no stores. */
		if (!rng_below(&life->world->rng, 8))
			compare_copies(life);
	}
	return pass_a_point(life);
}

/* A member that is being replaced may be the primary, and a remote one cannot be mapped. */
static bool may_map_again(const struct life *life)
{
	for (unsigned slot = 0; slot < life->vol->geometry->slot_count; slot++)
		if (meta_slot(life->vol, slot).joiner && meta_slot(life->vol, slot).holder)
			return false;
	return can_be_mapped(&life->world->layout, life->gone);
}

static bool go_on_under_a_new_map(struct life *life)
{
	return map_windows(life, 1) && map_store(life, 64, 24) && map_persist(life, 64, 8) &&
	       map_store(life, 640, 8) && (rng_below(&life->world->rng, 2) || resync_fully(life)) &&
	       unmap_windows(life);
}

bool readd_the_missing(struct life *life)
{
	uint64_t slots = 0;

	for (unsigned slot = 0; slot < life->vol->geometry->slot_count; slot++)
		if (!meta_slot(life->vol, slot).holder && !meta_slot(life->vol, slot).joiner)
			slots |= bit(slot);
	return start_bringing_back(life, slots);
}

void resume_after_maps(struct life *life)
{
	struct rng *rng = &life->world->rng;
	uint64_t readd = life->gone ? rng_below(rng, READD_NEVER + 1) : READD_NEVER;

	/* A resync takes many times as long as a recovery. */
	if (!test_is_long() && !life->run.on_point && rng_below(rng, 3))
		return;
	if (!rng_below(rng, 4) && may_map_again(life) && !go_on_under_a_new_map(life))
		return;
	if (readd == READD_MIDWAY)
		resync_a_little(life);
	else if (readd == READD_AFTER)
		resync_fully(life);
	if (is_well(life) && (readd == READD_NEVER || readd_the_missing(life)))
		resync_fully(life);
}
