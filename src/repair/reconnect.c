/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/reconnect.h"

#include <stdlib.h>

#include "meta/query.h"
#include "meta/superblock_io.h"
#include "meta/superseded.h"
#include "repair/endpoint.h"
#include "repair/private.h"
#include "repair/readd.h"
#include "repair/replacement.h"

#define FIRST_DELAY_MS 100
#define LONGEST_DELAY_MS 5000
/* The longest wait after joins that did not last. It is long, as each join costs epochs. */
#define LONGEST_PENALTY_MS (5 * 60 * 1000)
#define IDLE_MS 1000

/*
 * Whether some slot is waiting for the endpoint. Forgets the endpoint if its slot has another
 * member.
 */
static bool is_wanted(struct pmraid *vol, struct endpoint *endpoint)
{
	unsigned last = endpoint_slot(endpoint);
	const struct member *holder = last == PMRAID_NO_SLOT ? NULL : meta_slot(vol, last).holder;
	bool wanted = false;

	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++)
		wanted |= endpoint_may_fill(endpoint, slot) &&
			  !group_members(group_of_slot(vol, slot))->blocked;
	if (holder) {
		/*
		 * Check the holder's own path first: it may have failed since, and left the member
		 * set.
		 */
		endpoint->forgotten |=
			!is_at_path(holder, endpoint->uri) && !member_at(vol, endpoint->uri);
		endpoint->delay_ms = endpoint->penalty_ms = endpoint->due_ns = 0;
	}
	return wanted;
}

/* For a member that is reserved for another. Return: true, with its UUID, if that has it open. */
static bool find_rival(struct endpoint *endpoint, const struct connect_opts *how)
{
	struct superblock *superblock;
	struct member *member;
	bool found;

	if (member_open(endpoint->uri, MEMBER_INSPECT, how, &member))
		return false;
	member->kernel = endpoint->repair->vol->kernel;
	found = superblock_read(member, &superblock) > 0 && member_is_held(member, true);
	memcpy(endpoint->uuid, member->uuid, UUID_BYTES);
	free(superblock);
	member_close(member);
	return found;
}

/*
 * A handle that was opened while it was cut off has no tenure, so the target cannot tell it of a
 * takeover. It knows one by another's writing to its member. The reservation alone would not do:
 * an old primary's own member may have one from before this host took its place.
 * Return: that member's slot, or PMRAID_NO_SLOT.
 */
static unsigned slot_taken_over(const struct endpoint *endpoint)
{
	struct pmraid *vol = endpoint->repair->vol;

	for (unsigned slot = 0; endpoint->has_rival && slot < vol->geometry->slot_count; slot++) {
		struct slot_state recorded = meta_slot(vol, slot).recorded;

		if (endpoint_may_fill(endpoint, slot) &&
		    (same_uuid(recorded.holder, endpoint->uuid) ||
		     same_uuid(recorded.joiner, endpoint->uuid)))
			return slot;
	}
	return PMRAID_NO_SLOT;
}

static void *run_attempt(void *arg)
{
	struct endpoint *endpoint = arg;
	struct connect_opts how = { .timeout_ms = endpoint->repair->vol->timeout_ms,
				    .cancel = &endpoint->cancel,
				    .tenure = endpoint->tenure,
				    .superseded = &endpoint->taken_over };

	endpoint->result =
		replacement_connect(endpoint->uri, &how, endpoint->unsure, &endpoint->member);
	if (endpoint->result)
		memcpy(endpoint->message, pmraid_errormsg(), strlen(pmraid_errormsg()) + 1);
	endpoint->has_rival =
		endpoint->result == -ESTALE && !endpoint->taken_over && find_rival(endpoint, &how);
	atomic_store(&endpoint->done, true);
	job_wake(endpoint->repair);
	return NULL;
}

static uint64_t doubled(uint64_t ms, uint64_t most)
{
	return min64(max64(2 * ms, FIRST_DELAY_MS), most);
}

static void finish_attempt(struct endpoint *endpoint)
{
	struct repair *repair = endpoint->repair;
	struct pmraid *vol = repair->vol;
	uint64_t joins = repair->joins;
	unsigned taken = endpoint->taken_over ? endpoint->last.slot : slot_taken_over(endpoint);
	int rc = endpoint->result;

	if (endpoint->taken_over || taken != PMRAID_NO_SLOT) {
		meta_supersede(vol, taken, endpoint->uri);
		endpoint->due_ns = UINT64_MAX;
		return;
	}
	if (rc)
		set_error("%s", endpoint->message);
	else
		rc = readd_member(repair, endpoint->member, false, repair->dismissed);
	endpoint->delay_ms = doubled(endpoint->delay_ms, LONGEST_DELAY_MS);
	if (repair->joins != joins)
		endpoint->penalty_ms = doubled(endpoint->penalty_ms, LONGEST_PENALTY_MS);
	endpoint->due_ns = monotonic_ns() +
			   max64(endpoint->delay_ms, endpoint->penalty_ms) * (SECOND_NS / 1000);
	/*
	 * No event for a server that cannot be reached or keeps failing, or for the same error
	 * again.
	 */
	if (rc == -ENXIO || rc == -EIO || rc == endpoint->refusal)
		return;
	endpoint->refusal = rc;
	if (rc)
		event_raise(&vol->events, PMRAID_EVENT_REBUILD_FAILED,
			    (struct subject){ .slot = endpoint->last.slot,
					      .member = &(struct member){ .path = endpoint->uri } },
			    "a remote member cannot be taken back: %s", pmraid_errormsg());
}

void reconnect_found(struct repair *repair)
{
	struct pmraid *vol = repair->vol;

	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next) {
		unsigned slot = endpoint_slot(endpoint);

		/* The open that names a split brain's winner does not overwrite the loser. */
		endpoint->forgotten = slot != PMRAID_NO_SLOT && meta_slot(vol, slot).loser;
		if (slot == PMRAID_NO_SLOT || endpoint->last.slot != PMRAID_NO_SLOT ||
		    !is_wanted(vol, endpoint))
			continue;
		endpoint->unsure = true;
		run_attempt(endpoint);
		finish_attempt(endpoint);
	}
}

/* Return: as reconnect_work(). */
static int poll_endpoint(struct endpoint *endpoint)
{
	enum drain_result drain = last_connection_update(&endpoint->last, 0);
	bool wanted = is_wanted(endpoint->repair->vol, endpoint);
	uint64_t now = monotonic_ns();

	if (endpoint->connecting && !atomic_load(&endpoint->done))
		return IDLE_MS;
	if (endpoint->connecting) {
		pthread_join(endpoint->thread, NULL);
		endpoint->connecting = false;
		if (wanted && !endpoint->overtaken)
			finish_attempt(endpoint);
		else if (!endpoint->result)
			member_close(endpoint->member);
		return 0;
	}
	if (!wanted)
		return IDLE_MS;
	if (now < endpoint->due_ns)
		return (int)min64((endpoint->due_ns - now) / (SECOND_NS / 1000) + 1, IDLE_MS);
	/*
	 * Wait for the last connection to drain: a write that landed late would undo the catch-up.
	 */
	if (drain == DRAIN_BUSY)
		return FIRST_DELAY_MS;
	endpoint->unsure = drain == DRAIN_UNSURE;
	endpoint->tenure = endpoint->last.tenure;
	endpoint->overtaken = endpoint->taken_over = false;
	atomic_store(&endpoint->done, false);
	endpoint->connecting = has_service_thread(endpoint->repair) &&
			       !pthread_create(&endpoint->thread, NULL, run_attempt, endpoint);
	if (endpoint->connecting)
		return IDLE_MS;
	run_attempt(endpoint);
	finish_attempt(endpoint);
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
		if (endpoint->forgotten && !endpoint->connecting && !endpoint->last.member)
			remove_endpoint(place);
		else
			place = &endpoint->next;
	}
	return wait_ms;
}

void reconnect_stop(struct repair *repair)
{
	while (repair->endpoints) {
		if (!volume_is_inherited(repair->vol))
			endpoint_call_off(repair->endpoints);
		remove_endpoint(&repair->endpoints);
	}
}
