/* SPDX-License-Identifier: BSD-3-Clause */
/* The initiator's side of the connection manager. */
#include <errno.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/system.h"
#include "fabric/verbs.h"

#define CANCEL_CHECK_MS 20

static int ms_left(const struct dial *dial)
{
	uint64_t now = monotonic_ns();

	if (now >= dial->deadline_ns || (dial->cancel && atomic_load(dial->cancel)))
		return 0;
	return (int)((dial->deadline_ns - now) / MS_NS + 1);
}

static int unreachable(const struct dial *dial, const char *why)
{
	return refuse(-ENXIO, "%s port %s %s", dial->address->host, dial->address->port, why);
}

/* InfiniBand and RoCE leave this last step to the caller. iWARP does it in the kernel. */
static int establish(struct link *link, const struct dial *dial)
{
	int rc = link_start(link);

	if (!rc && verbs.rdma_establish(link->id))
		rc = unreachable(dial, "broke off the connection; see its log");
	return rc;
}

/* Waits for the next event, and takes its private data if `answer` is not NULL. */
static int await(struct link *link, const struct dial *dial, enum rdma_cm_event_type wanted,
		 struct greeting *answer)
{
	struct rdma_cm_event *event;
	enum rdma_cm_event_type type;

	while (verbs.rdma_get_cm_event(link->events, &event)) {
		if (errno != EAGAIN && errno != EINTR)
			return unreachable(dial, "broke off the connection; see its log");
		if (!ms_left(dial))
			return unreachable(dial,
					   "does not answer; check the host and its pmraid-target");
		(void)poll(&(struct pollfd){ .fd = link->events->fd, .events = POLLIN }, 1,
			   (int)min64((uint64_t)ms_left(dial), CANCEL_CHECK_MS));
	}
	type = event->event;
	if (answer)
		greeting_take(answer, event);
	verbs.rdma_ack_cm_event(event);
	if (type == RDMA_CM_EVENT_CONNECT_RESPONSE && wanted == RDMA_CM_EVENT_ESTABLISHED)
		return establish(link, dial);
	if (type == wanted)
		return 0;
	if (type != RDMA_CM_EVENT_REJECTED || !answer)
		return unreachable(dial, "cannot be reached over RDMA; check the address, and rdma "
					 "link on both hosts");
	return greeting_check(answer) == -EPROTO
		       ? unreachable(dial, "refused the connection; start pmraid-target there")
		       : -ECONNREFUSED;
}

static int find_route(struct link *link, const struct dial *dial, struct sockaddr *address)
{
	int rc;

	if (verbs.rdma_create_id(link->events, &link->id, NULL, RDMA_PS_TCP))
		return verbs_error("make a connection");
	if (verbs.rdma_resolve_addr(link->id, NULL, address, ms_left(dial) + 1))
		return errno == ENOMEM
			       ? no_memory()
			       : unreachable(dial,
					     "is on no RDMA network of this host's; see rdma link");
	rc = await(link, dial, RDMA_CM_EVENT_ADDR_RESOLVED, NULL);
	if (rc)
		return rc;
	if (verbs.rdma_resolve_route(link->id, ms_left(dial) + 1))
		return unreachable(dial, "has no RDMA route; see rdma link");
	return await(link, dial, RDMA_CM_EVENT_ROUTE_RESOLVED, NULL);
}

static int call(const struct dial *dial, struct sockaddr *address, struct greeting *greeting,
		struct link **made)
{
	struct greeting ours = *greeting;
	struct link *link;
	int rc = link_new(&link);

	if (rc)
		return rc;
	rc = find_route(link, dial, address);
	if (!rc)
		rc = link_make_queues(link, dial->puts);
	if (!rc) {
		struct rdma_conn_param terms = link_terms(link, &ours);

		if (verbs.rdma_connect(link->id, &terms))
			rc = unreachable(dial, "cannot be called; see rdma link");
	}
	if (!rc)
		rc = await(link, dial, RDMA_CM_EVENT_ESTABLISHED, greeting);
	if (rc)
		link_free(link);
	else
		*made = link;
	if (rc && rc != -ECONNREFUSED)
		*greeting = ours;
	return rc;
}

int link_connect(const struct dial *dial, struct greeting *greeting, struct link **link)
{
	struct addrinfo *list;
	struct plugs plugs;
	int rc;

	if (!plugs_insert(&plugs))
		return verbs_error("start");
	rc = address_resolve(dial->address, &list);
	if (!rc) {
		rc = -ENXIO;
		for (struct addrinfo *at = list; at && rc == -ENXIO; at = at->ai_next)
			rc = call(dial, at->ai_addr, greeting, link);
		freeaddrinfo(list);
	}
	plugs_remove(&plugs);
	return rc;
}
