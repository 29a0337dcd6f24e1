/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/reconnect.h"

#include <stdlib.h>

#include "control/service.h"
#include "repair/join.h"
#include "repair/last_connection.h"
#include "repair/replacement.h"

#define FIRST_DELAY_MS 100
#define LONGEST_DELAY_MS 5000
/* After joins that came to nothing: each costs epochs. */
#define LONGEST_PENALTY_MS (5 * 60 * 1000)
#define IDLE_MS 1000

struct far_end {
	struct far_end *next;
	struct repair *repair;
	char *uri;
	bool forgotten;
	uint64_t due_ns, delay_ms, penalty_ms;
	int refusal; /* the last that was reported */
	struct former former;

	/* Connecting can take the whole timeout, so where there are threads it has its own. */
	bool dialling;
	pthread_t thread;
	atomic_bool done, cancel;
	bool unsure;
	bool overtaken; /* a caller's connection joined the volume meanwhile */
	int result;
	struct member *member;
	char message[ERROR_BYTES];
};

static struct far_end *find_end(const struct repair *repair, const char *uri)
{
	struct far_end *end = repair->far_ends;

	while (end && strcmp(end->uri, uri) != 0)
		end = end->next;
	return end;
}

/* A new one is not tried until it is remembered. Return: NULL if there is no memory. */
static struct far_end *find_or_add_end(struct repair *repair, const char *uri)
{
	struct far_end *end = find_end(repair, uri);

	if (end)
		return end;
	end = calloc(1, sizeof(*end));
	if (!end || !(end->uri = strdup(uri))) {
		free(end);
		return NULL;
	}
	end->repair = repair;
	end->forgotten = true;
	former_init(&end->former, repair->vol, uri);
	end->next = repair->far_ends;
	repair->far_ends = end;
	return end;
}

int reconnect_remember(struct repair *repair, const char *name)
{
	struct far_end *end;

	if (!is_uri(name))
		return 0;
	end = find_or_add_end(repair, name);
	if (!end)
		return no_memory();
	end->forgotten = false;
	atomic_store(&repair->vol->given_uri, true);
	return 0;
}

int reconnect_follow(struct repair *repair, struct member *member, unsigned slot)
{
	struct far_end *own = member->link ? find_or_add_end(repair, member->path) : NULL;

	if (member->link && !own)
		return no_memory();
	for (struct far_end *end = repair->far_ends; end; end = end->next)
		if (former_is(&end->former, member))
			end->former.superseded = true;
	if (own) {
		own->overtaken = own->dialling;
		former_follow(&own->former, member, slot);
	}
	return 0;
}

void reconnect_discard(struct repair *repair, struct member *member)
{
	struct far_end *end = member->link ? find_end(repair, member->path) : NULL;

	if (end && damage_is_fatal(&member->damage))
		end->former.rest = LINK_UNSURE;
	member_close(member);
}

bool reconnect_still_needs(const struct repair *repair, const struct member *member)
{
	for (const struct far_end *end = repair->far_ends; end; end = end->next)
		if (end->former.member == member)
			return true;
	return false;
}

const struct former *reconnect_recall(struct repair *repair, const struct member *member)
{
	for (struct far_end *end = repair->far_ends; end; end = end->next) {
		if (former_is(&end->former, member)) {
			former_update(&end->former, repair->vol, 0);
			return &end->former;
		}
	}
	return NULL;
}

/* The slot that it last sat in or was offered for; or PMRAID_NO_SLOT. Needs `membership`. */
static unsigned last_slot(const struct pmraid *vol, const struct far_end *end)
{
	for (unsigned slot = 0; end->former.slot == PMRAID_NO_SLOT && slot < vol->slot_count;
	     slot++)
		if (vol->seats[slot].last_path && !strcmp(vol->seats[slot].last_path, end->uri))
			return slot;
	return end->former.slot;
}

/* One whose slot is not known may belong in any that is vacant. */
static bool may_fill(const struct pmraid *vol, const struct far_end *end, unsigned slot)
{
	unsigned last = last_slot(vol, end);

	return !end->forgotten && !(end->repair->dismissed & bit(slot)) &&
	       vol->state.slots[slot].failed && !vol->seats[slot].joiner &&
	       (last == PMRAID_NO_SLOT || last == slot) && !seated_at(vol, end->uri);
}

/* Whether the slot's holder can still catch up, or was doing so when it was last seen. */
static bool is_expected_back(const struct slot_state *slot)
{
	return slot->left_id || !memcmp(slot->joiner, slot->holder, UUID_BYTES);
}

bool reconnect_awaits(const struct repair *repair, unsigned slot)
{
	const struct pmraid *vol = repair->vol;

	for (const struct far_end *end = repair->far_ends; end; end = end->next)
		if (!end->refusal && may_fill(vol, end, slot) &&
		    (last_slot(vol, end) == slot || is_expected_back(&vol->state.slots[slot])))
			return true;
	return false;
}

static bool is_wanted(struct pmraid *vol, struct far_end *end)
{
	bool wanted = false;
	unsigned last;

	pthread_mutex_lock(&vol->membership);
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

static uint64_t doubled(uint64_t ms, uint64_t most)
{
	return min64(max64(2 * ms, FIRST_DELAY_MS), most);
}

static void take_back(struct far_end *end)
{
	struct repair *repair = end->repair;
	struct pmraid *vol = repair->vol;
	uint64_t joins = repair->joins;
	int rc = end->result;

	if (rc)
		set_error("%s", end->message);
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
			    (struct subject){ .slot = end->former.slot,
					      .member = &(struct member){ .path = end->uri } },
			    "a remote member cannot be taken back: %s", pmraid_errormsg());
}

void reconnect_found(struct repair *repair)
{
	struct pmraid *vol = repair->vol;

	for (struct far_end *end = repair->far_ends; end; end = end->next) {
		unsigned slot = last_slot(vol, end);

		/* The loser of a split brain is not overwritten by the open that names the winner.
		 */
		end->forgotten = slot != PMRAID_NO_SLOT && vol->seats[slot].loser;
		if (slot == PMRAID_NO_SLOT || end->former.slot != PMRAID_NO_SLOT ||
		    !is_wanted(vol, end))
			continue;
		end->unsure = true;
		dial(end);
		take_back(end);
	}
}

/* Return: as reconnect_work(). */
static int tend(struct far_end *end)
{
	enum link_rest rest = former_update(&end->former, end->repair->vol, 0);
	bool wanted = is_wanted(end->repair->vol, end);
	uint64_t now = monotonic_ns();

	if (end->dialling && !atomic_load(&end->done))
		return IDLE_MS;
	if (end->dialling) {
		pthread_join(end->thread, NULL);
		end->dialling = false;
		if (wanted && !end->overtaken)
			take_back(end);
		else if (!end->result)
			member_close(end->member);
		return 0;
	}
	if (!wanted)
		return IDLE_MS;
	if (now < end->due_ns)
		return (int)min64((end->due_ns - now) / (SECOND_NS / 1000) + 1, IDLE_MS);
	/* A write of the last connection that landed late would undo the catching up. */
	if (rest == LINK_BUSY)
		return FIRST_DELAY_MS;
	end->unsure = rest == LINK_UNSURE;
	end->overtaken = false;
	atomic_store(&end->done, false);
	end->dialling = end->repair->service && !pthread_create(&end->thread, NULL, dial, end);
	if (end->dialling)
		return IDLE_MS;
	dial(end);
	take_back(end);
	return 0;
}

static void remove_end(struct far_end **place)
{
	struct far_end *end = *place;

	*place = end->next;
	free(end->uri);
	free(end);
}

int reconnect_work(struct repair *repair)
{
	int wait_ms = IDLE_MS;

	for (struct far_end **place = &repair->far_ends; *place;) {
		struct far_end *end = *place;
		int next_ms = tend(end);

		wait_ms = next_ms < wait_ms ? next_ms : wait_ms;
		if (end->forgotten && !end->dialling && !end->former.member)
			remove_end(place);
		else
			place = &end->next;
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
		remove_end(&repair->far_ends);
	}
}
