/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The control socket's end in the writer: the handle that has the volume open. Nothing here blocks
 * on a client.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/descriptor.h"
#include "base/system.h"
#include "control/backup_server.h"
#include "control/control.h"

#define MAX_CLIENTS 32
#define MAX_SUBSCRIBERS 16 /* below MAX_CLIENTS, so there is always a client to evict */
#define BACKLOG 64
#define MAX_ROUNDS 8 /* in one control_serve(); each takes a packet from every client */
#define PAUSE_MS 100 /* after accept() has failed */

/*
 * A client's send buffer starts small, so that it can grow at the close: first by enough for the
 * kept events, and then for one that says how many did not fit. Linux by default allows up to 208
 * KiB.
 */
#define USUAL_BUFFER_BYTES (16 * 1024)
#define CLOSING_BUFFER_BYTES (192 * 1024)
#define LAST_BUFFER_BYTES (208 * 1024)

struct client {
	int fd; /* -1 if this entry is free */
	bool subscribed;
	bool full;		      /* its socket took no more events */
	uint64_t last_active;	      /* the server's `ticks` at its last packet */
	uint64_t cursor;	      /* its next event */
	struct served_backup *backup; /* or NULL */
};

struct control_server {
	int fd;
	int reserve_fd; /* given up to admit a tool when the process has no descriptor left */
	uint64_t paused_until_ns;
	uint64_t ticks;
	struct client clients[MAX_CLIENTS];
};

static void keep_reserve(struct control_server *server)
{
	if (server->reserve_fd < 0)
		server->reserve_fd = fcntl(server->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int control_listen(uint64_t token, struct control_server **server)
{
	int fd = fd_above_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
	struct sockaddr_un address;
	socklen_t len = wire_address(token, &address);
	struct control_server *made;

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, len) || listen(fd, BACKLOG))) {
		int error = -errno;

		close(fd);
		fd = error;
	}
	if (fd < 0)
		return refuse(fd,
			      "cannot make the control socket: %s; remove the cause, or open with "
			      "PMRAID_OPEN_NO_THREAD",
			      error_text(fd));
	made = calloc(1, sizeof(*made));
	if (!made) {
		close(fd);
		return no_memory();
	}
	made->fd = fd;
	made->reserve_fd = -1;
	keep_reserve(made);
	for (struct client *client = made->clients; client < made->clients + MAX_CLIENTS; client++)
		client->fd = -1;
	*server = made;
	return 0;
}

/*
 * Shuts down first, so that the client sees the end even if a forked child has the descriptor too.
 */
static void hang_up(int fd)
{
	shutdown(fd, SHUT_RDWR);
	close(fd);
}

static void drop(struct client *client)
{
	backup_stop_serving(client->backup);
	hang_up(client->fd);
	*client = (struct client){ .fd = -1 };
}

static void set_buffer(int fd, int bytes)
{
	(void)setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes));
}

/* An error is sent with this thread's message. */
static int send_answer(int fd, int result, const union answer *answer)
{
	if (result)
		return wire_send(fd, WIRE_ANSWER, result, pmraid_errormsg(),
				 strlen(pmraid_errormsg()));
	return wire_send(fd, WIRE_ANSWER, 0, answer, min64(answer->sz, sizeof(*answer)));
}

/* Drops the client that has been idle longest, but no subscriber or backup. Return: it, or NULL. */
static struct client *evict_idlest(struct control_server *server)
{
	struct client *idlest = NULL;

	for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
	     client++)
		if (client->fd >= 0 && !client->subscribed && !client->backup &&
		    (!idlest || client->last_active < idlest->last_active))
			idlest = client;
	if (idlest) {
		(void)wire_send(idlest->fd, WIRE_EVICTED, 0, NULL, 0);
		drop(idlest);
	}
	return idlest;
}

static struct client *find_free_client(struct control_server *server)
{
	for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
	     client++)
		if (client->fd < 0)
			return client;
	return evict_idlest(server);
}

static int accept_next(const struct control_server *server)
{
	return fd_above_stdio(accept4(server->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

static bool free_a_descriptor(struct control_server *server)
{
	if (server->reserve_fd < 0)
		return evict_idlest(server) != NULL;
	close(server->reserve_fd);
	server->reserve_fd = -1;
	return true;
}

static int check_user(int fd)
{
	struct ucred peer;

	if (!wire_peer(fd, &peer) && (peer.uid == 0 || peer.uid == geteuid()))
		return 0;
	return refuse(-EACCES, "a process of user %u holds the volume; run as that user or as root",
		      geteuid());
}

static void accept_client(struct control_server *server)
{
	int fd = accept_next(server);
	struct client *client;

	if ((fd == -EMFILE || fd == -ENFILE) && free_a_descriptor(server))
		fd = accept_next(server);
	if (fd < 0) {
		/* The socket stays readable, so polling it now would spin. */
		if (fd != -EAGAIN)
			server->paused_until_ns = monotonic_ns() + PAUSE_MS * MS_NS;
		return;
	}
	if (check_user(fd)) {
		(void)send_answer(fd, -EACCES, NULL);
		hang_up(fd);
		return;
	}
	set_buffer(fd, USUAL_BUFFER_BYTES);
	client = find_free_client(server);
	*client = (struct client){ .fd = fd, .last_active = ++server->ticks };
}

/* Tells a subscriber whose socket is full of the events that it will never get. */
static void send_missed(const struct client *client, struct events *events, int result,
			const char *why)
{
	struct pmraid_event missed;

	event_init(&missed, PMRAID_EVENT_MISSED,
		   (struct subject){ .slot = PMRAID_NO_SLOT,
				     .len = events_end(events) - client->cursor });
	(void)snprintf(missed.message, sizeof(missed.message), "%s", why);
	set_buffer(client->fd, LAST_BUFFER_BYTES);
	(void)wire_send(client->fd, WIRE_EVENT, result, &missed, sizeof(missed));
}

/* With no room for another subscriber, one that has stopped reading gives way. */
static int subscribe(struct control_server *server, struct client *client, struct events *events)
{
	struct client *stalled = NULL;
	unsigned count = 0;

	for (struct client *other = server->clients; other < server->clients + MAX_CLIENTS;
	     other++) {
		count += other->subscribed;
		if (other->full && (!stalled || other->cursor < stalled->cursor))
			stalled = other;
	}
	if (count == MAX_SUBSCRIBERS) {
		if (!stalled)
			return refuse(-EUSERS, "%d handles follow the volume's events; close one",
				      MAX_SUBSCRIBERS);
		send_missed(stalled, events, -EUSERS,
			    "this reader took no events for too long, and gave way to another");
		drop(stalled);
	}
	client->subscribed = true;
	client->cursor = events_end(events);
	return 0;
}

static int run(struct pmraid *vol, const struct packet *packet, union answer *answer)
{
	const struct request *request = &packet->body.request;

	if (packet->header.body_bytes > sizeof(*request))
		return refuse(-ENOTSUP, "the request is too long for libpmraid " PMRAID_VERSION
					", which holds the volume; use that release's tools");
	if (!memchr(request->path, 0, sizeof(request->path)))
		return refuse(-ENAMETOOLONG, "the path is too long; use one of under %d bytes",
			      PMRAID_PATH_BYTES);
	return request_run(vol, request, answer);
}

/* Answers one packet. Return: whether the client may stay. */
static bool serve_packet(struct control_server *server, struct client *client, struct pmraid *vol,
			 struct events *events)
{
	struct packet packet;
	union answer answer;
	int result = wire_receive(client->fd, &packet);

	if (result == -EAGAIN)
		return true;
	if (result == -EPROTONOSUPPORT)
		(void)wire_send(client->fd, WIRE_ANSWER, result, NULL, 0); /* shows our version */
	if (result || client->subscribed)
		return false;
	client->last_active = ++server->ticks;
	if (client->backup || packet.header.type == WIRE_BACKUP)
		return backup_serve(&client->backup, vol, client->fd, &packet);
	memset(&answer, 0, sizeof(answer));
	if (packet.header.type == WIRE_REQUEST)
		result = run(vol, &packet, &answer);
	else if (packet.header.type == WIRE_SUBSCRIBE)
		result = subscribe(server, client, events);
	else if (packet.header.type != WIRE_HELLO)
		result = refuse(-ENOTSUP, "the request is unknown to libpmraid " PMRAID_VERSION
					  ", which holds the volume; use that release's tools");
	return !send_answer(client->fd, result, &answer);
}

/* A subscriber whose socket is full keeps its cursor, and learns later what it has missed. */
static void send_events(struct client *client, struct events *events)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	uint64_t next = client->cursor;

	client->full = false;
	for (unsigned sent = 0; sent <= KEPT_EVENTS && events_read(events, &next, &event); sent++) {
		int error = wire_send(client->fd, WIRE_EVENT, 0, &event, sizeof(event));

		if (error == -EAGAIN)
			client->full = true;
		else if (error)
			drop(client);
		if (error)
			return;
		client->cursor = next;
	}
}

/* Return: whether any socket needed something. */
static bool serve_round(struct control_server *server, struct pmraid *vol, struct events *events,
			int wake_fd, int timeout_ms)
{
	bool paused = monotonic_ns() < server->paused_until_ns, busy;
	struct pollfd fds[2 + MAX_CLIENTS] = { { .fd = wake_fd, .events = POLLIN },
					       { .fd = paused ? -1 : server->fd,
						 .events = POLLIN } };
	struct client *polled[2 + MAX_CLIENTS];
	uint64_t end = events_end(events);
	nfds_t count = 2;

	for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
	     client++) {
		bool behind = client->subscribed && client->cursor != end;

		if (client->fd < 0)
			continue;
		polled[count] = client;
		fds[count++] = (struct pollfd){ client->fd, behind ? POLLIN | POLLOUT : POLLIN, 0 };
	}
	if (paused && (timeout_ms < 0 || timeout_ms > PAUSE_MS))
		timeout_ms = PAUSE_MS;
	/* poll() refuses more descriptors than RLIMIT_NOFILE, which may have been lowered. */
	if (poll(fds, count, timeout_ms) < 0 && errno != EINTR) {
		if (!evict_idlest(server))
			(void)poll(NULL, 0, timeout_ms ? PAUSE_MS : 0);
		return false;
	}
	busy = fds[1].revents != 0;
	for (nfds_t i = 2; i < count; i++) {
		if (!fds[i].revents || polled[i]->fd < 0)
			continue;
		busy = true;
		/* The request of a tool that has given up is not run. */
		if ((fds[i].revents & ~(POLLIN | POLLOUT)) ||
		    ((fds[i].revents & POLLIN) && !serve_packet(server, polled[i], vol, events)))
			drop(polled[i]);
	}
	for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
	     client++)
		if (client->subscribed)
			send_events(client, events);
	keep_reserve(server);
	if (fds[1].revents)
		accept_client(server);
	return busy;
}

void control_serve(struct control_server *server, struct pmraid *vol, struct events *events,
		   int wake_fd, int timeout_ms)
{
	if (!server) {
		(void)poll(&(struct pollfd){ .fd = wake_fd, .events = POLLIN }, 1, timeout_ms);
		return;
	}
	for (unsigned round = 0; round < MAX_ROUNDS; round++)
		if (!serve_round(server, vol, events, wake_fd, round ? 0 : timeout_ms))
			break;
}

static void send_last_events(struct client *client, struct events *events)
{
	set_buffer(client->fd, CLOSING_BUFFER_BYTES);
	send_events(client, events);
	if (client->full)
		send_missed(client, events, 0, "the last events were not taken in time");
}

void control_stop(struct control_server *server, struct events *events, bool forked)
{
	if (!server)
		return;
	for (struct client *client = server->clients; client < server->clients + MAX_CLIENTS;
	     client++) {
		if (!forked && client->subscribed)
			send_last_events(client, events);
		if (!forked && client->fd >= 0)
			drop(client);
		if (client->fd >= 0)
			close(client->fd);
		backup_stop_serving(client->backup);
	}
	if (server->reserve_fd >= 0)
		close(server->reserve_fd);
	/* Once the socket is shut down nobody joins its queue, so the loop ends. */
	if (!forked && !shutdown(server->fd, SHUT_RDWR))
		for (int fd = accept_next(server); fd >= 0; fd = accept_next(server))
			hang_up(fd);
	close(server->fd);
	free(server);
}
