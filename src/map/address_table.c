/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/address_table.h"

#include <sched.h>

#include "base/fork.h"
#include "meta/observer.h"

static struct pool tables;

/* A forked child does not wait for its parent's visitors, which will never finish. */
static void wait_for_visitors(const struct address_table *table)
{
	while (table->in_pool.generation == fork_generation && atomic_load(&table->visitors))
		sched_yield();
}

void address_table_close(struct pmraid *vol)
{
	struct address_table *table = vol->addresses;

	if (!table)
		return;
	atomic_store(&table->vol, NULL);
	wait_for_visitors(table);
	for (struct suspect unused; warnings_take(&table->warnings, &unused);)
		;
	vol->addresses = NULL;
	pool_give_back(&table->in_pool);
}

struct mapped_members {
	unsigned count;
	struct mapped_member {
		uintptr_t start, end;
		unsigned slot;
	} at[MOST_ENTRIES];
};

static void add_mapped(struct mapped_members *list, const struct member *member, unsigned slot)
{
	if (member && member->base && list->count < MOST_ENTRIES)
		list->at[list->count++] =
			(struct mapped_member){ (uintptr_t)member->base,
						(uintptr_t)member->base + member->bytes, slot };
}

static void list_mapped(const struct membership *membership, struct mapped_members *list)
{
	list->count = 0;
	for (unsigned slot = 0; slot < membership->state.slot_count; slot++) {
		add_mapped(list, membership->slots[slot].holder, slot);
		add_mapped(list, membership->slots[slot].joiner, slot);
	}
	for (unsigned i = 0; i < membership->spares.count; i++)
		add_mapped(list, membership->spares.at[i], PMRAID_NO_SLOT);
	for (const struct member *member = membership->departed; member;
	     member = member->next_departed)
		if (!member->released)
			add_mapped(list, member, PMRAID_NO_SLOT);
}

/*
 * Keeps an entry if its member is in the list, and takes that member off the list. Else frees it.
 */
static void keep_or_free(struct entry *entry, struct mapped_members *list)
{
	for (struct mapped_member *at = list->at; at < list->at + list->count; at++) {
		if (at->start != atomic_load(&entry->start) || at->end != atomic_load(&entry->end))
			continue;
		atomic_store(&entry->slot, at->slot);
		*at = list->at[--list->count];
		return;
	}
	atomic_store(&entry->start, 0);
}

/* A member that stays keeps its entry, so that no signal can miss it. */
static void refresh(const struct pinned *pin, void *arg)
{
	struct entry *entries = pin->vol->addresses->entries;
	struct mapped_members list;

	(void)arg;
	list_mapped(pin->membership, &list);
	for (struct entry *entry = entries; entry < entries + MOST_ENTRIES; entry++)
		if (atomic_load(&entry->start))
			keep_or_free(entry, &list);
	for (struct entry *entry = entries; list.count; entry++) {
		const struct mapped_member *mapped = &list.at[list.count - 1];

		if (atomic_load(&entry->start))
			continue;
		atomic_store(&entry->slot, mapped->slot);
		atomic_store(&entry->end, mapped->end);
		atomic_store(&entry->start, mapped->start);
		list.count--;
	}
}

void address_table_refresh(struct pmraid *vol)
{
	meta_pin(vol, refresh, NULL);
}

static void fill(const struct pinned *pin, void *arg)
{
	memcpy(pin->vol->addresses->uuid, pin->membership->state.uuid, UUID_BYTES);
	refresh(pin, arg);
}

int address_table_open(struct pmraid *vol)
{
	struct address_table *table = pool_take(&tables, sizeof(*table));

	if (!table)
		return no_memory();
	vol->addresses = table;
	atomic_store(&table->warnings.wake_fd, -1);
	meta_pin(vol, fill, NULL);
	atomic_store(&table->vol, vol);
	return 0;
}

void address_table_set_wake_fd(struct pmraid *vol, int fd)
{
	atomic_store(&vol->addresses->warnings.wake_fd, fd);
	wait_for_visitors(vol->addresses);
}

bool handles_visit(bool (*visit)(struct pmraid *vol, void *arg), void *arg)
{
	bool done = false;

	for (struct address_table *table = atomic_load(&tables.first); table && !done;
	     table = table->in_pool.next) {
		struct pmraid *vol;

		if (table->in_pool.generation != fork_generation)
			continue;
		atomic_fetch_add(&table->visitors, 1);
		vol = atomic_load(&table->vol);
		done = vol && visit(vol, arg);
		atomic_fetch_sub(&table->visitors, 1);
	}
	return done;
}

bool address_table_find(const struct pmraid *vol, const void *address, unsigned *slot,
			uint64_t *offset)
{
	const struct entry *entries = vol->addresses->entries;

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
