/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/reconnect.h"

#include <stdlib.h>

#include "member/link.h"
#include "repair/join.h"
#include "repair/recruit.h"
#include "repair/service.h"
#include "volume/label.h"

#define FIRST_DELAY_MS 100
#define LONGEST_DELAY_MS 5000
/* After joins that came to nothing: each costs epochs, and memory until the handle closes. */
#define LONGEST_PENALTY_MS (5 * 60 * 1000)
#define IDLE_MS 1000

struct far_end {
	struct far_end *next;
	struct repair *repair;
	char *uri;
	bool forgotten;
	uint64_t due_ns, delay_ms, penalty_ms;
	int refusal; /* the last that was reported */

	/* Connecting can take the whole timeout, so where there are threads it has its own. */
	bool dialling;
	pthread_t thread;
	atomic_bool done, cancel;
	bool unsure;
	int result;
	struct member *member;
	char message[ERROR_BYTES];
};

int reconnect_remember(struct repair *repair, const char *name)
{
	struct far_end *end = repair->far_ends;

	if (!is_uri(name))
		return 0;
	while (end && strcmp(end->uri, name) != 0)
		end = end->next;
	if (!end) {
		end = calloc(1, sizeof(*end));
		if (!end || !(end->uri = strdup(name))) {
			free(end);
			return no_memory();
		}
		end->repair = repair;
		end->next = repair->far_ends;
		repair->far_ends = end;
	}
	end->forgotten = false;
	atomic_store(&repair->vol->given_uri, true);
	return 0;
}

/* The slot that it last sat in or was offered for; or PMRAID_NO_SLOT. Needs `membership`. */
static unsigned last_slot(const struct pmraid *vol, const struct far_end *end)
{
	const struct member *former = find_former(vol, end->uri);

	for (unsigned slot = 0; !former && slot < vol->slot_count; slot++)
		if (vol->seats[slot].last_path && !strcmp(vol->seats[slot].last_path, end->uri))
			return slot;
	return former ? former->slot : PMRAID_NO_SLOT;
}

/* One that has never answered may belong in any slot whose member can still catch up. */
static bool may_fill(const struct pmraid *vol, const struct far_end *end, unsigned slot)
{
	unsigned last = last_slot(vol, end);

	return !end->forgotten && !(end->repair->dismissed & bit(slot)) &&
	       vol->state.slots[slot].failed && !vol->seats[slot].joiner &&
	       (last == PMRAID_NO_SLOT ? vol->state.slots[slot].left_id != 0 : last == slot) &&
	       !seated_at(vol, end->uri);
}

bool reconnect_awaits(const struct repair *repair, unsigned slot)
{
	for (const struct far_end *end = repair->far_ends; end; end = end->next)
		if (!end->refusal && may_fill(repair->vol, end, slot))
			return true;
	return false;
}

static bool is_wanted(struct pmraid *vol, struct far_end *end, struct member **former)
{
	bool wanted = false;
	unsigned last;

	pthread_mutex_lock(&vol->membership);
	*former = find_former(vol, end->uri);
	last = last_slot(vol, end);
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		wanted |=
			may_fill(vol, end, slot) && !group_roster(group_of_slot(vol, slot))->frozen;
	if (last != PMRAID_NO_SLOT && vol->seats[last].holder) {
		/* It is back, or another has its place for good. */
		end->forgotten |= !seated_at(vol, end->uri);
		end->delay_ms = end->penalty_ms = end->due_ns = 0;
	}
	pthread_mutex_unlock(&vol->membership);
	return wanted;
}

static void *dial(void *arg)
{
	struct far_end *end = arg;
	struct dialling how = { end->repair->vol->timeout_ms, &end->cancel };

	end->result = recruit_connect(end->uri, &how, end->unsure, &end->member);
	if (end->result)
		memcpy(end->message, pmraid_errormsg(), strlen(pmraid_errormsg()) + 1);
	atomic_store(&end->done, true);
	service_wake(end->repair->service);
	return NULL;
}

/* One that dropped out while it was being filled whole is not a holder, and starts again. */
static bool was_being_filled(struct pmraid *vol, struct member *member, const struct member *former)
{
	struct superblock *found;
	bool same;

	if (!former || recruit_read(vol, member, &found) || !found)
		return false;
	free(found);
	pthread_mutex_lock(&vol->membership);
	same = !memcmp(member->uuid, former->uuid, UUID_BYTES) &&
	       memcmp(member->uuid, vol->state.slots[former->slot].holder, UUID_BYTES) != 0;
	pthread_mutex_unlock(&vol->membership);
	return same;
}

static uint64_t doubled(uint64_t ms, uint64_t most)
{
	return min64(max64(2 * ms, FIRST_DELAY_MS), most);
}

static void take_back(struct far_end *end, const struct member *former)
{
	struct repair *repair = end->repair;
	struct pmraid *vol = repair->vol;
	uint64_t joins = repair->joins;
	int rc = end->result;

	if (rc)
		set_error("%s", end->message);
	else if (was_being_filled(vol, end->member, former))
		rc = join_anew(repair, former->slot, end->member);
	else
		rc = join_return(repair, end->member, false, repair->dismissed);
	end->delay_ms = doubled(end->delay_ms, LONGEST_DELAY_MS);
	if (repair->joins != joins)
		end->penalty_ms = doubled(end->penalty_ms, LONGEST_PENALTY_MS);
	end->due_ns = monotonic_ns() + max64(end->delay_ms, end->penalty_ms) * (SECOND_NS / 1000);
	/* That it cannot be reached, or keeps failing, is no news. */
	if (rc == -ENXIO || rc == -EIO || rc == end->refusal)
		return;
	end->refusal = rc;
	if (rc)
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FAILED,
			    (struct subject){ .slot = former ? former->slot : PMRAID_NO_SLOT,
					      .member = former },
			    "a remote member cannot be taken back: %s", pmraid_errormsg());
}

void reconnect_found(struct repair *repair)
{
	struct pmraid *vol = repair->vol;

	for (struct far_end *end = repair->far_ends; end; end = end->next) {
		unsigned slot = last_slot(vol, end);
		struct member *former;

		/* The loser of a split brain is not overwritten by the open that names the winner.
		 */
		end->forgotten = slot != PMRAID_NO_SLOT && vol->seats[slot].loser;
		if (slot == PMRAID_NO_SLOT || !is_wanted(vol, end, &former) || former)
			continue;
		end->unsure = true;
		dial(end);
		take_back(end, NULL);
	}
}

/* Return: as reconnect_work(). */
static int tend(struct far_end *end)
{
	struct member *former;
	bool wanted = is_wanted(end->repair->vol, end, &former);
	uint64_t now = monotonic_ns();
	enum link_rest rest;

	if (end->dialling && !atomic_load(&end->done))
		return IDLE_MS;
	if (end->dialling) {
		pthread_join(end->thread, NULL);
		end->dialling = false;
		if (wanted)
			take_back(end, former);
		else if (!end->result)
			member_close(end->member);
		return 0;
	}
	if (!wanted)
		return IDLE_MS;
	if (now < end->due_ns)
		return (int)min64((end->due_ns - now) / (SECOND_NS / 1000) + 1, IDLE_MS);
	/* A write of the last connection that landed late would undo the catching up. */
	rest = !former ? LINK_UNSURE : former->retired ? link_drain(former->link, 0) : LINK_BUSY;
	if (rest == LINK_BUSY)
		return FIRST_DELAY_MS;
	end->unsure = rest == LINK_UNSURE;
	atomic_store(&end->done, false);
	end->dialling = end->repair->service && !pthread_create(&end->thread, NULL, dial, end);
	if (end->dialling)
		return IDLE_MS;
	dial(end);
	take_back(end, former);
	return 0;
}

int reconnect_work(struct repair *repair)
{
	int wait_ms = IDLE_MS;

	for (struct far_end *end = repair->far_ends; end; end = end->next) {
		int next_ms = tend(end);

		wait_ms = next_ms < wait_ms ? next_ms : wait_ms;
	}
	return wait_ms;
}

void reconnect_stop(struct repair *repair)
{
	while (repair->far_ends) {
		struct far_end *end = repair->far_ends;

		if (end->dialling && repair->vol->generation == fork_generation) {
			atomic_store(&end->cancel, true);
			pthread_join(end->thread, NULL);
			if (!end->result)
				member_close(end->member);
		}
		repair->far_ends = end->next;
		free(end->uri);
		free(end);
	}
}
