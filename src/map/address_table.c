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
static _Atomic(struct address_table *) tables;

/* A forked child leaves its parent's entries alone, as their visitors may never finish. */
static struct address_table *table_take(void)
{
	struct address_table *address_table;

	for (address_table = atomic_load(&tables); address_table;
	     address_table = address_table->next)
		if (address_table->generation == fork_generation &&
		    !atomic_exchange(&address_table->taken, true))
			return address_table;
	address_table = calloc(1, sizeof(*address_table));
	if (!address_table)
		return NULL;
	address_table->taken = true;
	address_table->generation = fork_generation;
	address_table->next = atomic_load(&tables);
	while (!atomic_compare_exchange_weak(&tables, &address_table->next, address_table))
		;
	return address_table;
}

int address_table_open(struct pmraid *vol)
{
	struct address_table *address_table = table_take();

	if (!address_table)
		return no_memory();
	vol->address_table = address_table;
	atomic_store(&address_table->wake_fd, -1);
	pthread_mutex_lock(&vol->membership);
	memcpy(address_table->uuid, vol->state.uuid, UUID_BYTES);
	address_table_refresh(vol);
	pthread_mutex_unlock(&vol->membership);
	atomic_store(&address_table->vol, vol);
	return 0;
}

static void wait_for_visitors(const struct address_table *address_table)
{
	while (address_table->generation == fork_generation &&
	       atomic_load(&address_table->visitors))
		sched_yield();
}

void address_table_close(struct pmraid *vol)
{
	struct address_table *address_table = vol->address_table;

	if (!address_table)
		return;
	atomic_store(&address_table->vol, NULL);
	wait_for_visitors(address_table);
	for (struct suspect unused; poison_take_warning(vol, &unused);)
		;
	vol->address_table = NULL;
	atomic_store(&address_table->taken, false);
}

struct mapped_members {
	unsigned count;
	struct mapped_member {
		uintptr_t start, end;
		unsigned slot;
	} at[MOST_ENTRIES];
};

static void add_mapped(struct mapped_members *mapped_members, const struct member *member,
		       unsigned slot)
{
	if (member && member->base && mapped_members->count < MOST_ENTRIES)
		mapped_members->at[mapped_members->count++] =
			(struct mapped_member){ (uintptr_t)member->base,
						(uintptr_t)member->base + member->bytes, slot };
}

static void list_mapped(const struct pmraid *vol, struct mapped_members *mapped_members)
{
	mapped_members->count = 0;
	for (unsigned slot = 0; slot < vol->slot_count; slot++) {
		add_mapped(mapped_members, vol->seats[slot].holder, slot);
		add_mapped(mapped_members, vol->seats[slot].joiner, slot);
	}
	for (unsigned i = 0; i < vol->spare_count; i++)
		add_mapped(mapped_members, vol->spares[i], PMRAID_NO_SLOT);
	for (const struct member *member = vol->departed; member; member = member->next_departed)
		if (!member->released)
			add_mapped(mapped_members, member, PMRAID_NO_SLOT);
}

/* Keeps a tract if its member is still there, and strikes that member from the census. */
static void review(struct entry *entry, struct mapped_members *mapped_members)
{
	for (struct mapped_member *at = mapped_members->at;
	     at < mapped_members->at + mapped_members->count; at++) {
		if (at->start != atomic_load(&entry->start) || at->end != atomic_load(&entry->end))
			continue;
		atomic_store(&entry->slot, at->slot);
		*at = mapped_members->at[--mapped_members->count];
		return;
	}
	atomic_store(&entry->start, 0);
}

/* A member that stays keeps its entry, so that no signal can miss it. */
void address_table_refresh(struct pmraid *vol)
{
	struct entry *entries = vol->address_table->entries;
	struct mapped_members mapped_members;

	list_mapped(vol, &mapped_members);
	for (struct entry *entry = entries; entry < entries + MOST_ENTRIES; entry++)
		if (atomic_load(&entry->start))
			review(entry, &mapped_members);
	for (struct entry *entry = entries; mapped_members.count; entry++) {
		const struct mapped_member *mapped_member =
			&mapped_members.at[mapped_members.count - 1];

		if (atomic_load(&entry->start))
			continue;
		atomic_store(&entry->slot, mapped_member->slot);
		atomic_store(&entry->end, mapped_member->end);
		atomic_store(&entry->start, mapped_member->start);
		mapped_members.count--;
	}
}

void poison_set_wake_fd(struct pmraid *vol, int fd)
{
	atomic_store(&vol->address_table->wake_fd, fd);
	wait_for_visitors(vol->address_table);
}

bool poison_has_warnings(const struct pmraid *vol)
{
	for (unsigned i = 0; i < MOST_WARNINGS; i++)
		if (atomic_load(&vol->address_table->warnings[i].state) == WARNING_READY)
			return true;
	return false;
}

static struct warning *seize_warning(struct address_table *address_table, int state)
{
	for (struct warning *at = address_table->warnings;
	     at < address_table->warnings + MOST_WARNINGS; at++) {
		int expected = state;

		if (atomic_load(&at->state) == state &&
		    atomic_compare_exchange_strong(&at->state, &expected, WARNING_BUSY))
			return at;
	}
	return NULL;
}

bool poison_take_warning(struct pmraid *vol, struct suspect *suspect)
{
	struct warning *warning = seize_warning(vol->address_table, WARNING_READY);

	if (!warning)
		return false;
	*suspect = warning->suspect;
	atomic_store(&warning->state, WARNING_FREE);
	return true;
}

void poison_add_warning(struct pmraid *vol, const struct suspect *suspect)
{
	struct warning *warning =
		suspect->slots ? seize_warning(vol->address_table, WARNING_FREE) : NULL;
	int wake_fd = atomic_load(&vol->address_table->wake_fd);

	if (!warning)
		return;
	warning->suspect = *suspect;
	atomic_store(&warning->state, WARNING_READY);
	if (wake_fd >= 0)
		eventfd_write(wake_fd, 1);
}

bool handles_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg)
{
	bool done = false;

	for (struct address_table *address_table = atomic_load(&tables); address_table && !done;
	     address_table = address_table->next) {
		struct pmraid *vol;

		if (address_table->generation != fork_generation)
			continue;
		atomic_fetch_add(&address_table->visitors, 1);
		vol = atomic_load(&address_table->vol);
		done = vol && visit(vol, arg);
		atomic_fetch_sub(&address_table->visitors, 1);
	}
	return done;
}

bool address_table_find(const struct pmraid *vol, const void *address, unsigned *slot,
			uint64_t *offset)
{
	const struct entry *entries = vol->address_table->entries;

	for (const struct entry *entry = entries; entry < entries + MOST_ENTRIES; entry++) {
		uintptr_t start = atomic_load(&entry->start);

		if (!start || (uintptr_t)address < start ||
		    (uintptr_t)address >= atomic_load(&entry->end))
			continue;
		*slot = atomic_load(&entry->slot);
		*offset = (uintptr_t)address - start;
		/* The second look at the start rules out an entry that was reused in between. */
		if (atomic_load(&entry->start) == start)
			return true;
	}
	return false;
}
