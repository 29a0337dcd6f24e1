/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side of the connection manager. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "fabric/verbs.h"

#define BACKLOG 64

struct listener {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct rdma_cm_id *caller;
	struct fork_hook fork_hook;
};

/* A child that kept the event channel would keep the port once its parent has died. */
static void disown_in_child(void *context)
{
	struct listener *listener = context;

	if (listener->events)
		close(listener->events->fd);
	listener->events = NULL;
}

static int refuse_address(const struct address *address)
{
	if (errno == EADDRINUSE)
		return refuse(-EADDRINUSE,
			      "RDMA port %s of %s is in use; stop what has it, or choose another",
			      address->port, address->host);
	if (errno == EACCES)
		return refuse(-EACCES, "RDMA port %s is for root only; choose one above 1023",
			      address->port);
	/* Linux gives the same error for a port that is in use, if either address is 0.0.0.0. */
	return refuse(
		-EADDRNOTAVAIL,
		"%s is not the address of an RDMA device on this host (%s), or its port %s is "
		"in use; see rdma link and ip address, or choose another port",
		address->host, error_text(errno), address->port);
}

static bool is_loopback(const struct sockaddr *address)
{
	const struct sockaddr_in *four = (const void *)address;
	const struct sockaddr_in6 *six = (const void *)address;

	return address->sa_family == AF_INET ? ntohl(four->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
					     : IN6_IS_ADDR_LOOPBACK(&six->sin6_addr);
}

/* Linux would take a loopback address, for no device, and no other host could then call. */
static bool bind_to(struct listener *listener, struct sockaddr *address)
{
	errno = EADDRNOTAVAIL;
	return !is_loopback(address) && !verbs.rdma_bind_addr(listener->id, address);
}

static int start_listening(struct listener *listener, const struct address *address)
{
	struct addrinfo *list;
	int rc;

	forks_pause();
	rc = verbs_make_channel(&listener->events);
	forks_resume();
	if (rc)
		return rc;
	if (verbs.rdma_create_id(listener->events, &listener->id, NULL, RDMA_PS_TCP))
		return verbs_error("listen");
	rc = address_resolve(address, &list);
	if (rc)
		return rc;
	for (struct addrinfo *at = list; at; at = at->ai_next) {
		rc = bind_to(listener, at->ai_addr) ? 0 : refuse_address(address);
		if (rc != -EADDRNOTAVAIL)
			break;
	}
	freeaddrinfo(list);
	return !rc && verbs.rdma_listen(listener->id, BACKLOG) ? refuse_address(address) : rc;
}

int listener_open(const struct address *address, struct listener **listener)
{
	struct listener *made = calloc(1, sizeof(*made));
	struct plugs plugs;
	int rc = made ? fork_hook_add(&made->fork_hook, disown_in_child, made) : no_memory();

	if (rc) {
		free(made);
		return rc;
	}
	if (plugs_insert(&plugs)) {
		rc = start_listening(made, address);
		plugs_remove(&plugs);
	} else {
		rc = verbs_error("listen");
	}
	if (rc)
		listener_close(made);
	else
		*listener = made;
	return rc;
}

void listener_close(struct listener *listener)
{
	if (!listener || fork_hook_is_inherited(&listener->fork_hook))
		return;
	forks_pause();
	if (listener->id)
		verbs.rdma_destroy_id(listener->id);
	if (listener->events)
		verbs.rdma_destroy_event_channel(listener->events);
	listener->events = NULL;
	forks_resume();
	fork_hook_remove(&listener->fork_hook);
	free(listener);
}

int listener_fd(const struct listener *listener)
{
	return listener->events->fd;
}

int listener_next(struct listener *listener, struct greeting *greeting,
		  char peer[ADDRESS_TEXT_BYTES])
{
	struct rdma_cm_event *event;

	while (!verbs.rdma_get_cm_event(listener->events, &event)) {
		enum rdma_cm_event_type type = event->event;

		if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			listener->caller = event->id;
			greeting_take(greeting, event);
			address_describe(rdma_get_peer_addr(event->id), peer);
		}
		verbs.rdma_ack_cm_event(event);
		if (type == RDMA_CM_EVENT_CONNECT_REQUEST)
			return 0;
		if (type == RDMA_CM_EVENT_DEVICE_REMOVAL)
			return refuse(-ENODEV,
				      "the RDMA device has gone; start again when it is back");
	}
	return -EAGAIN;
}

void listener_reject(struct listener *listener, const struct greeting *answer)
{
	(void)verbs.rdma_reject(listener->caller, answer, sizeof(*answer));
	verbs.rdma_destroy_id(listener->caller);
}

static int accept_on(struct link *link, struct rdma_cm_id *caller, const struct greeting *answer)
{
	struct rdma_conn_param terms;
	int rc;

	link->id = caller;
	if (verbs.rdma_migrate_id(caller, link->events))
		return verbs_error("take a connection");
	rc = link_make_queues(link, false);
	if (!rc)
		rc = link_equip(link);
	if (!rc)
		rc = link_start(link);
	if (rc)
		return rc;
	terms = link_terms(link, answer);
	return verbs.rdma_accept(caller, &terms) ? verbs_error("take a connection") : 0;
}

int listener_accept(struct listener *listener, const struct greeting *answer,
		    const struct greeting *failure, struct link **link)
{
	struct plugs plugs;
	struct link *made = NULL;
	int rc = plugs_insert(&plugs) ? link_new(&made) : verbs_error("take a connection");

	if (made)
		rc = accept_on(made, listener->caller, answer);
	if (!made) {
		listener_reject(listener, failure);
	} else if (rc) {
		(void)verbs.rdma_reject(listener->caller, failure, sizeof(*failure));
		link_free(made);
	} else {
		*link = made;
	}
	plugs_remove(&plugs);
	return rc;
}
