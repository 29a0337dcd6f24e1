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

struct endpoint {
	struct endpoint *next;
	struct repair *repair;
	char *uri;
	bool forgotten;
	uint64_t due_ns, delay_ms, penalty_ms;
	int refusal; /* the last that was reported */
	struct last_connection last_connection;

	/* Connecting can take the whole timeout, so where there are threads it has its own. */
	bool connecting;
	pthread_t thread;
	atomic_bool done, cancel;
	bool unsure;
	bool overtaken; /* a caller's connection joined the volume meanwhile */
	int result;
	struct member *member;
	char message[ERROR_BYTES];
};

static struct endpoint *find_endpoint(const struct repair *repair, const char *uri)
{
	struct endpoint *endpoint = repair->endpoints;

	while (endpoint && strcmp(endpoint->uri, uri) != 0)
		endpoint = endpoint->next;
	return endpoint;
}

/* A new one is not tried until it is remembered. Return: NULL if there is no memory. */
static struct endpoint *find_or_add_endpoint(struct repair *repair, const char *uri)
{
	struct endpoint *endpoint = find_endpoint(repair, uri);

	if (endpoint)
		return endpoint;
	endpoint = calloc(1, sizeof(*endpoint));
	if (!endpoint)
		return NULL;
	endpoint->uri = strdup(uri);
	if (!endpoint->uri) {
		free(endpoint);
		return NULL;
	}
	endpoint->repair = repair;
	endpoint->forgotten = true;
	last_connection_init(&endpoint->last_connection, repair->vol, uri);
	endpoint->next = repair->endpoints;
	repair->endpoints = endpoint;
	return endpoint;
}

int reconnect_remember(struct repair *repair, const char *name)
{
	struct endpoint *endpoint;

	if (!is_uri(name))
		return 0;
	endpoint = find_or_add_endpoint(repair, name);
	if (!endpoint)
		return no_memory();
	endpoint->forgotten = false;
	atomic_store(&repair->vol->given_uri, true);
	return 0;
}

int reconnect_follow(struct repair *repair, struct member *member, unsigned slot)
{
	struct endpoint *own = member->link ? find_or_add_endpoint(repair, member->path) : NULL;

	if (member->link && !own)
		return no_memory();
	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next)
		if (last_connection_is(&endpoint->last_connection, member))
			endpoint->last_connection.superseded = true;
	if (own) {
		own->overtaken = own->connecting;
		last_connection_start(&own->last_connection, member, slot);
	}
	return 0;
}

void reconnect_discard(struct repair *repair, struct member *member)
{
	struct endpoint *endpoint = member->link ? find_endpoint(repair, member->path) : NULL;

	if (endpoint && damage_is_fatal(&member->damage))
		endpoint->last_connection.rest = DRAIN_UNSURE;
	member_close(member);
}

bool reconnect_still_needs(const struct repair *repair, const struct member *member)
{
	for (const struct endpoint *endpoint = repair->endpoints; endpoint;
	     endpoint = endpoint->next)
		if (endpoint->last_connection.member == member)
			return true;
	return false;
}

const struct last_connection *reconnect_recall(struct repair *repair, const struct member *member)
{
	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next) {
		if (last_connection_is(&endpoint->last_connection, member)) {
			last_connection_update(&endpoint->last_connection, repair->vol, 0);
			return &endpoint->last_connection;
		}
	}
	return NULL;
}

/* The slot that it last sat in or was offered for; or PMRAID_NO_SLOT. Needs `membership`. */
static unsigned last_slot(const struct pmraid *vol, const struct endpoint *endpoint)
{
	for (unsigned slot = 0;
	     endpoint->last_connection.slot == PMRAID_NO_SLOT && slot < vol->slot_count; slot++)
		if (vol->seats[slot].last_path &&
		    !strcmp(vol->seats[slot].last_path, endpoint->uri))
			return slot;
	return endpoint->last_connection.slot;
}

/* One whose slot is not known may belong in any that is vacant. */
static bool may_fill(const struct pmraid *vol, const struct endpoint *endpoint, unsigned slot)
{
	unsigned last = last_slot(vol, endpoint);

	return !endpoint->forgotten && !(endpoint->repair->dismissed & bit(slot)) &&
	       vol->state.slots[slot].failed && !vol->seats[slot].joiner &&
	       (last == PMRAID_NO_SLOT || last == slot) && !seated_at(vol, endpoint->uri);
}

/* Whether the slot's holder can still catch up, or was doing so when it was last seen. */
static bool is_expected_back(const struct slot_state *slot)
{
	return slot->left_id || !memcmp(slot->joiner, slot->holder, UUID_BYTES);
}

bool reconnect_awaits(const struct repair *repair, unsigned slot)
{
	const struct pmraid *vol = repair->vol;

	for (const struct endpoint *endpoint = repair->endpoints; endpoint;
	     endpoint = endpoint->next)
		if (!endpoint->refusal && may_fill(vol, endpoint, slot) &&
		    (last_slot(vol, endpoint) == slot || is_expected_back(&vol->state.slots[slot])))
			return true;
	return false;
}

static bool is_wanted(struct pmraid *vol, struct endpoint *endpoint)
{
	bool wanted = false;
	unsigned last;

	pthread_mutex_lock(&vol->membership);
	last = last_slot(vol, endpoint);
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		wanted |= may_fill(vol, endpoint, slot) &&
			  !group_members(group_of_slot(vol, slot))->blocked;
	if (last != PMRAID_NO_SLOT && vol->seats[last].holder) {
		/* It is back, or another has its place for good. */
		endpoint->forgotten |= !seated_at(vol, endpoint->uri);
		endpoint->delay_ms = endpoint->penalty_ms = endpoint->due_ns = 0;
	}
	pthread_mutex_unlock(&vol->membership);
	return wanted;
}

static void *run_attempt(void *arg)
{
	struct endpoint *endpoint = arg;
	struct connect_opts how = { endpoint->repair->vol->timeout_ms, &endpoint->cancel };

	endpoint->result =
		replacement_connect(endpoint->uri, &how, endpoint->unsure, &endpoint->member);
	if (endpoint->result)
		memcpy(endpoint->message, pmraid_errormsg(), strlen(pmraid_errormsg()) + 1);
	atomic_store(&endpoint->done, true);
	service_wake(endpoint->repair->service);
	return NULL;
}

static uint64_t doubled(uint64_t ms, uint64_t most)
{
	return min64(max64(2 * ms, FIRST_DELAY_MS), most);
}

static void take_back(struct endpoint *endpoint)
{
	struct repair *repair = endpoint->repair;
	struct pmraid *vol = repair->vol;
	uint64_t joins = repair->joins;
	int rc = endpoint->result;

	if (rc)
		set_error("%s", endpoint->message);
	else
		rc = readd_member(repair, endpoint->member, false, repair->dismissed);
	endpoint->delay_ms = doubled(endpoint->delay_ms, LONGEST_DELAY_MS);
	if (repair->joins != joins)
		endpoint->penalty_ms = doubled(endpoint->penalty_ms, LONGEST_PENALTY_MS);
	endpoint->due_ns = monotonic_ns() +
			   max64(endpoint->delay_ms, endpoint->penalty_ms) * (SECOND_NS / 1000);
	/* That it cannot be reached, or keeps failing, is no news. */
	if (rc == -ENXIO || rc == -EIO || rc == endpoint->refusal)
		return;
	endpoint->refusal = rc;
	if (rc)
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FAILED,
			    (struct subject){ .slot = endpoint->last_connection.slot,
					      .member = &(struct member){ .path = endpoint->uri } },
			    "a remote member cannot be taken back: %s", pmraid_errormsg());
}

void reconnect_found(struct repair *repair)
{
	struct pmraid *vol = repair->vol;

	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next) {
		unsigned slot = last_slot(vol, endpoint);

		/* The loser of a split brain is not overwritten by the open that names the winner.
		 */
		endpoint->forgotten = slot != PMRAID_NO_SLOT && vol->seats[slot].loser;
		if (slot == PMRAID_NO_SLOT || endpoint->last_connection.slot != PMRAID_NO_SLOT ||
		    !is_wanted(vol, endpoint))
			continue;
		endpoint->unsure = true;
		run_attempt(endpoint);
		take_back(endpoint);
	}
}

/* Return: as reconnect_work(). */
static int poll_endpoint(struct endpoint *endpoint)
{
	enum drain_result rest =
		last_connection_update(&endpoint->last_connection, endpoint->repair->vol, 0);
	bool wanted = is_wanted(endpoint->repair->vol, endpoint);
	uint64_t now = monotonic_ns();

	if (endpoint->connecting && !atomic_load(&endpoint->done))
		return IDLE_MS;
	if (endpoint->connecting) {
		pthread_join(endpoint->thread, NULL);
		endpoint->connecting = false;
		if (wanted && !endpoint->overtaken)
			take_back(endpoint);
		else if (!endpoint->result)
			member_close(endpoint->member);
		return 0;
	}
	if (!wanted)
		return IDLE_MS;
	if (now < endpoint->due_ns)
		return (int)min64((endpoint->due_ns - now) / (SECOND_NS / 1000) + 1, IDLE_MS);
	/* A write of the last connection that landed late would undo the catching up. */
	if (rest == DRAIN_BUSY)
		return FIRST_DELAY_MS;
	endpoint->unsure = rest == DRAIN_UNSURE;
	endpoint->overtaken = false;
	atomic_store(&endpoint->done, false);
	endpoint->connecting = endpoint->repair->service &&
			       !pthread_create(&endpoint->thread, NULL, run_attempt, endpoint);
	if (endpoint->connecting)
		return IDLE_MS;
	run_attempt(endpoint);
	take_back(endpoint);
	return 0;
}

static void remove_endpoint(struct endpoint **place)
{
	struct endpoint *endpoint = *place;

	*place = endpoint->next;
	free(endpoint->uri);
	free(endpoint);
}

int reconnect_work(struct repair *repair)
{
	int wait_ms = IDLE_MS;

	for (struct endpoint **place = &repair->endpoints; *place;) {
		struct endpoint *endpoint = *place;
		int next_ms = poll_endpoint(endpoint);

		wait_ms = next_ms < wait_ms ? next_ms : wait_ms;
		if (endpoint->forgotten && !endpoint->connecting &&
		    !endpoint->last_connection.member)
			remove_endpoint(place);
		else
			place = &endpoint->next;
	}
	return wait_ms;
}

void reconnect_stop(struct repair *repair)
{
	while (repair->endpoints) {
		struct endpoint *endpoint = repair->endpoints;

		if (endpoint->connecting && repair->vol->generation == fork_generation) {
			atomic_store(&endpoint->cancel, true);
			pthread_join(endpoint->thread, NULL);
			if (!endpoint->result)
				member_close(endpoint->member);
		}
		remove_endpoint(&repair->endpoints);
	}
}
