/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/address_table.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>

enum {
	WARNING_FREE,
	WARNING_BUSY,
	WARNING_READY
};

/* Entries are reused and never freed, so the list is walked without a lock. */
static _Atomic(struct atlas *) atlases;

/* A forked child leaves its parent's entries alone, as their visitors may never finish. */
static struct atlas *atlas_take(void)
{
	struct atlas *atlas;

	for (atlas = atomic_load(&atlases); atlas; atlas = atlas->next)
		if (atlas->generation == fork_generation && !atomic_exchange(&atlas->taken, true))
			return atlas;
	atlas = calloc(1, sizeof(*atlas));
	if (!atlas)
		return NULL;
	atlas->taken = true;
	atlas->generation = fork_generation;
	atlas->next = atomic_load(&atlases);
	while (!atomic_compare_exchange_weak(&atlases, &atlas->next, atlas))
		;
	return atlas;
}

int atlas_open(struct pmraid *vol)
{
	struct atlas *atlas = atlas_take();

	if (!atlas)
		return no_memory();
	vol->atlas = atlas;
	atomic_store(&atlas->wake_fd, -1);
	pthread_mutex_lock(&vol->membership);
	memcpy(atlas->uuid, vol->state.uuid, UUID_BYTES);
	atlas_refresh(vol);
	pthread_mutex_unlock(&vol->membership);
	atomic_store(&atlas->vol, vol);
	return 0;
}

static void outwait_visitors(const struct atlas *atlas)
{
	while (atlas->generation == fork_generation && atomic_load(&atlas->visitors))
		sched_yield();
}

void atlas_close(struct pmraid *vol)
{
	struct atlas *atlas = vol->atlas;

	if (!atlas)
		return;
	atomic_store(&atlas->vol, NULL);
	outwait_visitors(atlas);
	for (struct site unused; atlas_take_warning(vol, &unused);)
		;
	vol->atlas = NULL;
	atomic_store(&atlas->taken, false);
}

struct census {
	unsigned count;
	struct resident {
		uintptr_t start, end;
		unsigned slot;
	} at[MOST_TRACTS];
};

static void count_in(struct census *census, const struct member *member, unsigned slot)
{
	if (member && member->base && census->count < MOST_TRACTS)
		census->at[census->count++] =
			(struct resident){ (uintptr_t)member->base,
					   (uintptr_t)member->base + member->bytes, slot };
}

static void take_census(const struct pmraid *vol, struct census *census)
{
	census->count = 0;
	for (unsigned slot = 0; slot < vol->slot_count; slot++) {
		count_in(census, vol->seats[slot].holder, slot);
		count_in(census, vol->seats[slot].joiner, slot);
	}
	for (unsigned i = 0; i < vol->spare_count; i++)
		count_in(census, vol->spares[i], PMRAID_NO_SLOT);
	for (const struct member *member = vol->retired; member; member = member->next_retired)
		if (!member->retired)
			count_in(census, member, PMRAID_NO_SLOT);
}

/* Keeps a tract if its member is still there, and strikes that member from the census. */
static void review(struct tract *tract, struct census *census)
{
	for (struct resident *at = census->at; at < census->at + census->count; at++) {
		if (at->start != atomic_load(&tract->start) || at->end != atomic_load(&tract->end))
			continue;
		atomic_store(&tract->slot, at->slot);
		*at = census->at[--census->count];
		return;
	}
	atomic_store(&tract->start, 0);
}

/* A member that stays keeps its entry, so that no signal can miss it. */
void atlas_refresh(struct pmraid *vol)
{
	struct tract *tracts = vol->atlas->tracts;
	struct census census;

	take_census(vol, &census);
	for (struct tract *tract = tracts; tract < tracts + MOST_TRACTS; tract++)
		if (atomic_load(&tract->start))
			review(tract, &census);
	for (struct tract *tract = tracts; census.count; tract++) {
		const struct resident *resident = &census.at[census.count - 1];

		if (atomic_load(&tract->start))
			continue;
		atomic_store(&tract->slot, resident->slot);
		atomic_store(&tract->end, resident->end);
		atomic_store(&tract->start, resident->start);
		census.count--;
	}
}

void atlas_set_wake_fd(struct pmraid *vol, int fd)
{
	atomic_store(&vol->atlas->wake_fd, fd);
	outwait_visitors(vol->atlas);
}

bool atlas_has_warnings(const struct pmraid *vol)
{
	for (unsigned i = 0; i < MOST_WARNINGS; i++)
		if (atomic_load(&vol->atlas->warnings[i].state) == WARNING_READY)
			return true;
	return false;
}

static struct warning *seize_warning(struct atlas *atlas, int state)
{
	for (struct warning *at = atlas->warnings; at < atlas->warnings + MOST_WARNINGS; at++) {
		int expected = state;

		if (atomic_load(&at->state) == state &&
		    atomic_compare_exchange_strong(&at->state, &expected, WARNING_BUSY))
			return at;
	}
	return NULL;
}

bool atlas_take_warning(struct pmraid *vol, struct site *site)
{
	struct warning *warning = seize_warning(vol->atlas, WARNING_READY);

	if (!warning)
		return false;
	*site = warning->site;
	atomic_store(&warning->state, WARNING_FREE);
	return true;
}

void atlas_warn(struct pmraid *vol, const struct site *site)
{
	struct warning *warning = site->slots ? seize_warning(vol->atlas, WARNING_FREE) : NULL;
	int wake_fd = atomic_load(&vol->atlas->wake_fd);

	if (!warning)
		return;
	warning->site = *site;
	atomic_store(&warning->state, WARNING_READY);
	if (wake_fd >= 0)
		eventfd_write(wake_fd, 1);
}

bool atlases_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg)
{
	bool done = false;

	for (struct atlas *atlas = atomic_load(&atlases); atlas && !done; atlas = atlas->next) {
		struct pmraid *vol;

		if (atlas->generation != fork_generation)
			continue;
		atomic_fetch_add(&atlas->visitors, 1);
		vol = atomic_load(&atlas->vol);
		done = vol && visit(vol, arg);
		atomic_fetch_sub(&atlas->visitors, 1);
	}
	return done;
}

bool atlas_find(const struct pmraid *vol, const void *address, unsigned *slot, uint64_t *offset)
{
	const struct tract *tracts = vol->atlas->tracts;

	for (const struct tract *tract = tracts; tract < tracts + MOST_TRACTS; tract++) {
		uintptr_t start = atomic_load(&tract->start);

		if (!start || (uintptr_t)address < start ||
		    (uintptr_t)address >= atomic_load(&tract->end))
			continue;
		*slot = atomic_load(&tract->slot);
		*offset = (uintptr_t)address - start;
		/* The second look at the start rules out an entry that was reused in between. */
		if (atomic_load(&tract->start) == start)
			return true;
	}
	return false;
}
