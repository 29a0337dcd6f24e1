/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/endpoint.h"

#include <stdlib.h>

#include "meta/query.h"
#include "repair/at_path.h"
#include "repair/private.h"

static struct endpoint *find_endpoint(const struct repair *repair, const char *uri)
{
	struct endpoint *endpoint = repair->endpoints;

	while (endpoint && strcmp(endpoint->uri, uri) != 0)
		endpoint = endpoint->next;
	return endpoint;
}

/* A new endpoint is not tried until endpoint_remember(). Return: NULL if there is no memory. */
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
	last_connection_init(&endpoint->last, repair->vol, uri);
	endpoint->next = repair->endpoints;
	repair->endpoints = endpoint;
	return endpoint;
}

int endpoint_remember(struct repair *repair, const char *name)
{
	struct endpoint *endpoint;

	if (!(member_caps_of(name) & MEMBER_RECONNECTS))
		return 0;
	endpoint = find_or_add_endpoint(repair, name);
	if (!endpoint)
		return no_memory();
	endpoint->forgotten = false;
	meta_expect_reconnects(repair->vol);
	return 0;
}

void endpoint_call_off(struct endpoint *endpoint)
{
	if (!endpoint->connecting)
		return;
	atomic_store(&endpoint->cancel, true);
	pthread_join(endpoint->thread, NULL);
	atomic_store(&endpoint->cancel, false);
	endpoint->connecting = false;
	if (!endpoint->result)
		member_close(endpoint->member);
}

void endpoint_make_way(struct repair *repair, const char *name)
{
	struct endpoint *endpoint = find_endpoint(repair, name);

	if (endpoint)
		endpoint_call_off(endpoint);
}

int endpoint_note_join(struct repair *repair, struct member *member, unsigned slot)
{
	struct endpoint *own = member->caps & MEMBER_RECONNECTS
				       ? find_or_add_endpoint(repair, member->path)
				       : NULL;

	if (member->caps & MEMBER_RECONNECTS && !own)
		return no_memory();
	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next)
		if (last_connection_is(&endpoint->last, member))
			endpoint->last.superseded = true;
	if (own) {
		own->overtaken = own->connecting;
		last_connection_start(&own->last, member, slot);
	}
	return 0;
}

void endpoint_discard(struct repair *repair, struct member *member)
{
	struct endpoint *endpoint =
		member->caps & MEMBER_RECONNECTS ? find_endpoint(repair, member->path) : NULL;

	if (endpoint && damage_is_fatal(&member->damage))
		endpoint->last.drain = DRAIN_UNSURE;
	member_close(member);
}

bool endpoints_still_need(const struct repair *repair, const struct member *member)
{
	for (const struct endpoint *endpoint = repair->endpoints; endpoint;
	     endpoint = endpoint->next)
		if (endpoint->last.member == member)
			return true;
	return false;
}

const struct last_connection *endpoint_last_connection(struct repair *repair,
						       const struct member *member)
{
	for (struct endpoint *endpoint = repair->endpoints; endpoint; endpoint = endpoint->next) {
		if (last_connection_is(&endpoint->last, member)) {
			last_connection_update(&endpoint->last, 0);
			return &endpoint->last;
		}
	}
	return NULL;
}

/* Whether the slot's holder can still catch up, or was doing so when it was last seen. */
static bool is_expected_back(const struct slot_state *slot)
{
	return slot->left_id || same_uuid(slot->joiner, slot->holder);
}

unsigned endpoint_slot(const struct endpoint *endpoint)
{
	return endpoint->last.slot != PMRAID_NO_SLOT
		       ? endpoint->last.slot
		       : meta_slot_last_at(endpoint->repair->vol, endpoint->uri);
}

bool endpoint_may_fill(const struct endpoint *endpoint, unsigned slot)
{
	struct pmraid *vol = endpoint->repair->vol;
	struct slot_summary now = meta_slot(vol, slot);
	unsigned last;

	if (endpoint->forgotten || endpoint->repair->dismissed & bit(slot) ||
	    !now.recorded.failed || now.joiner)
		return false;
	/* An endpoint whose slot is not known may belong in any that is vacant. */
	last = endpoint_slot(endpoint);
	return (last == PMRAID_NO_SLOT || last == slot) && !member_at(vol, endpoint->uri);
}

bool endpoints_await(const struct repair *repair, unsigned slot)
{
	struct slot_state recorded = meta_slot(repair->vol, slot).recorded;

	for (const struct endpoint *endpoint = repair->endpoints; endpoint;
	     endpoint = endpoint->next)
		if (!endpoint->refusal && endpoint_may_fill(endpoint, slot) &&
		    (endpoint_slot(endpoint) == slot || is_expected_back(&recorded)))
			return true;
	return false;
}
