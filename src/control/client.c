/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The control socket's end in a tool. The other end is the writer: the process that has the volume
 * open. Each call has a connection of its own, so threads do not wait for each other, an idle
 * handle costs the writer nothing, and a late answer reaches nobody.
 */
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/system.h"
#include "control/connection.h"

#define HELLO_SECONDS 2
#define QUERY_SECONDS 10
#define NO_LIMIT 0
#define SLICE_MS 100 /* how long one attempt to connect or receive waits */

#define terminate(text) ((text)[sizeof(text) - 1] = '\0')

struct control_client {
	uint64_t token;
	pid_t owner;
	bool knows_writer;
	struct ucred writer;
	/*
	 * A pidfd of the writer, or -1. It shows the writer's death, which the sockets do not if a
	 * forked child has copies of them.
	 */
	int pid_fd;
	atomic_bool dropped; /* the writer has ended the subscription, but not closed */

	pthread_mutex_t mutex; /* guards the two below */
	int events_fd;	       /* the connection that subscribed, or -1 */
	int poll_fd;	       /* an epoll set of `events_fd` and `pid_fd` */
};

/* One packet to the writer, and its answer. */
struct exchange {
	enum wire_type type;
	const void *body;
	size_t body_bytes;
	int *passed; /* gets the answer's descriptor; may be NULL */
	unsigned seconds;
	uint64_t start_ns;
	struct packet reply;
};

static bool writer_died(const struct control_client *client)
{
	return poll(&(struct pollfd){ .fd = client->pid_fd, .events = POLLIN }, 1, 0) > 0;
}

static bool overdue(const struct exchange *exchange)
{
	return exchange->seconds != NO_LIMIT &&
	       monotonic_ns() - exchange->start_ns >= exchange->seconds * SECOND_NS;
}

static int check_writer(struct control_client *client, int fd)
{
	struct ucred peer;
	int error = wire_peer(fd, &peer);

	if (error)
		return error;
	/* Anyone can take the socket's name once the writer has gone. */
	if (client->knows_writer)
		return peer.pid == client->writer.pid && peer.uid == client->writer.uid ? 0
											: -ENOTCONN;
	client->writer = peer;
	if (geteuid() != 0 && peer.uid != 0 && peer.uid != geteuid())
		return -EACCES;
	client->knows_writer = true;
	/* This fails before Linux 5.3, and for a process outside our PID namespace. */
	client->pid_fd = fd_above_stdio((int)syscall(SYS_pidfd_open, peer.pid, 0));
	if (client->pid_fd == -ESRCH)
		return -ENOTCONN;
	if (client->pid_fd < 0)
		client->pid_fd = -1;
	return 0;
}

static int connect_to_writer(struct control_client *client, int fd, const struct exchange *exchange)
{
	const struct timeval slice = { .tv_usec = SLICE_MS * 1000L };
	struct sockaddr_un address;
	socklen_t len = wire_address(client->token, &address);

	/* connect() waits this long while the writer's queue is full. */
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &slice, sizeof(slice)))
		return -errno;
	while (connect(fd, (struct sockaddr *)&address, len)) {
		if (errno != EAGAIN && errno != EINTR)
			return errno == ECONNREFUSED ? -ENOTCONN : -errno;
		if (writer_died(client))
			return -ENOTCONN;
		if (overdue(exchange))
			return -ETIMEDOUT;
	}
	return check_writer(client, fd);
}

/* wire_receive(), but -ENOTCONN once the writer has died and its last packet is taken. */
static int receive(const struct control_client *client, int fd, struct packet *packet, int *passed)
{
	bool died = writer_died(client);
	int error = wire_receive_descriptor(fd, packet, passed);

	return error == -EAGAIN && died ? -ENOTCONN : error;
}

int connection_receive(const struct control_client *client, int fd, struct packet *packet,
		       int *passed)
{
	(void)poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, SLICE_MS);
	return receive(client, fd, packet, passed);
}

static int try_exchange(struct control_client *client, int fd, struct exchange *exchange)
{
	int error = connect_to_writer(client, fd, exchange);

	if (error)
		return error;
	error = wire_send(fd, exchange->type, 0, exchange->body, exchange->body_bytes);
	/* A writer that has hung up already may have said why. */
	if (error && error != -EPIPE && error != -ECONNRESET)
		return error;
	do
		error = connection_receive(client, fd, &exchange->reply, exchange->passed);
	while (error == -EAGAIN && !overdue(exchange));
	if (error)
		return error == -EAGAIN ? -ETIMEDOUT : error;
	if (exchange->reply.header.type == WIRE_EVICTED)
		return overdue(exchange) ? -ETIMEDOUT : -EAGAIN;
	return exchange->reply.header.type == WIRE_ANSWER ? 0 : -EPROTO;
}

int connection_explain(const struct control_client *client, int error)
{
	switch (error) {
	case -ENOTCONN:
		return refuse(client->knows_writer ? error : -ECONNREFUSED,
			      "the handle that held the volume has closed or cannot be reached; "
			      "open the volume again");
	case -ETIMEDOUT:
		return refuse(error, "the process that holds the volume does not answer; "
				     "continue it if it is stopped, or try again");
	case -EACCES:
		return refuse(error, "another user's process holds the volume; "
				     "run as that user or as root");
	case -EPROTO:
	case -EPROTONOSUPPORT:
		return refuse(error,
			      "libpmraid " PMRAID_VERSION " cannot understand process %d, which "
			      "holds the volume; use the tools of that process's release",
			      client->writer.pid);
	default:
		return refuse(error, "cannot reach the process that holds the volume: %s",
			      error_text(error));
	}
}

/*
 * Runs an exchange on a new connection. Return: that connection, still open, if the writer's result
 * is 0; else an error.
 */
static int run_exchange(struct control_client *client, struct exchange *exchange)
{
	struct packet *reply = &exchange->reply;
	int fd, error;

	exchange->start_ns = monotonic_ns();
	do {
		fd = fd_above_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
		if (fd < 0)
			return connection_explain(client, fd);
		error = try_exchange(client, fd, exchange);
		if (!error && !reply->header.result)
			return fd;
		close(fd);
	} while (error == -EAGAIN);
	if (error)
		return connection_explain(client, error);
	terminate(reply->body.message);
	return refuse(reply->header.result, "%s", reply->body.message);
}

int connection_begin(struct control_client *client, enum wire_type type, const void *body,
		     size_t bytes, struct packet *reply, int *passed)
{
	struct exchange first = { .type = type,
				  .body = body,
				  .body_bytes = bytes,
				  .passed = passed,
				  .seconds = QUERY_SECONDS };
	int fd;

	*passed = -1;
	fd = run_exchange(client, &first);
	if (fd >= 0)
		*reply = first.reply;
	else if (*passed >= 0)
		close(*passed);
	return fd;
}

int control_connect(uint64_t token, struct control_client **client)
{
	struct exchange hello = { .type = WIRE_HELLO, .seconds = HELLO_SECONDS };
	struct control_client *made = malloc(sizeof(*made));
	int fd;

	if (!made)
		return no_memory();
	*made = (struct control_client){
		.token = token, .owner = getpid(), .pid_fd = -1, .events_fd = -1, .poll_fd = -1
	};
	pthread_mutex_init(&made->mutex, NULL);
	fd = run_exchange(made, &hello);
	if (fd < 0) {
		control_disconnect(made);
		return fd == -ENOTCONN ? -ECONNREFUSED : fd;
	}
	close(fd);
	*client = made;
	return 0;
}

static bool is_slot_or_none(unsigned slot)
{
	return slot < PMRAID_MAX_MEMBERS || slot == PMRAID_NO_SLOT;
}

/*
 * Sets an answer's `sz` and terminates its strings. Return: false if it has a count, slot or error
 * that is out of range.
 */
static bool sanitize_answer(uint32_t call, union answer *answer)
{
	switch (call) {
	case CALL_GET_INFO:
		answer->sz = sizeof(answer->info);
		terminate(answer->info.kernel);
		terminate(answer->info.uuid);
		terminate(answer->info.name);
		return answer->info.member_count <= PMRAID_MAX_MEMBERS &&
		       answer->info.zone_count <= PMRAID_MAX_MEMBERS &&
		       answer->info.spare_count <= PMRAID_MAX_MEMBERS;
	case CALL_ZONE_INFO:
		answer->sz = sizeof(answer->zone);
		return answer->zone.first_slot < PMRAID_MAX_MEMBERS &&
		       answer->zone.member_count <= PMRAID_MAX_MEMBERS - answer->zone.first_slot;
	case CALL_MEMBER_INFO:
	case CALL_SPARE_INFO:
		answer->sz = sizeof(answer->member);
		terminate(answer->member.uuid);
		terminate(answer->member.path);
		terminate(answer->member.rebuilding_path);
		terminate(answer->member.caveat);
		return is_slot_or_none(answer->member.slot);
	case CALL_NEXT_LOST:
		answer->sz = sizeof(answer->extent);
		return is_slot_or_none(answer->extent.slot);
	case CALL_PROGRESS:
		answer->sz = sizeof(answer->progress);
		terminate(answer->progress.message);
		return is_slot_or_none(answer->progress.slot) && answer->progress.error <= 0;
	case CALL_MISMATCH:
		answer->sz = sizeof(answer->mismatch);
		return true;
	default:
		answer->sz = 0;
		return true;
	}
}

int control_call(struct control_client *client, const struct request *request, union answer *answer)
{
	struct exchange call = { .type = WIRE_REQUEST,
				 .body = request,
				 .body_bytes = sizeof(*request),
				 .seconds = request_changes(request) ? NO_LIMIT : QUERY_SECONDS };
	int fd = run_exchange(client, &call);

	if (fd < 0)
		return fd;
	close(fd);
	if (!sanitize_answer(request->call, &call.reply.body.answer))
		return connection_explain(client, -EPROTO);
	*answer = call.reply.body.answer;
	return 0;
}

static int watch(int poll_fd, int fd)
{
	struct epoll_event readable = { .events = EPOLLIN };

	return fd >= 0 && epoll_ctl(poll_fd, EPOLL_CTL_ADD, fd, &readable) ? -errno : 0;
}

static int subscribe(struct control_client *client)
{
	struct exchange exchange = { .type = WIRE_SUBSCRIBE, .seconds = QUERY_SECONDS };
	int fd = run_exchange(client, &exchange), poll_fd, error;

	if (fd < 0)
		return fd;
	poll_fd = fd_above_stdio(epoll_create1(EPOLL_CLOEXEC));
	error = poll_fd < 0 ? poll_fd : watch(poll_fd, fd);
	if (!error)
		error = watch(poll_fd, client->pid_fd);
	if (error) {
		if (poll_fd >= 0)
			close(poll_fd);
		close(fd);
		return connection_explain(client, error);
	}
	client->events_fd = fd;
	client->poll_fd = poll_fd;
	return poll_fd;
}

int control_event_fd(struct control_client *client)
{
	int fd;

	pthread_mutex_lock(&client->mutex);
	fd = client->poll_fd >= 0 ? client->poll_fd : subscribe(client);
	pthread_mutex_unlock(&client->mutex);
	return fd;
}

int control_event_next(struct control_client *client, struct pmraid_event *event)
{
	int error = control_event_fd(client);
	struct packet packet;

	if (error < 0)
		return error;
	error = receive(client, client->events_fd, &packet, NULL);
	if (error == -EAGAIN)
		return refuse(error, "there is no event; poll pmraid_event_fd() for the next");
	if (error == -ENOTCONN && atomic_load(&client->dropped))
		return refuse(error,
			      "the application gave this reader's place to another, as it had "
			      "stopped taking events; open the volume again");
	if (!error &&
	    (packet.header.type != WIRE_EVENT || !is_slot_or_none(packet.body.event.slot)))
		error = -EPROTO;
	if (error)
		return connection_explain(client, error);
	if (packet.header.result == -EUSERS)
		atomic_store(&client->dropped, true);
	*event = packet.body.event;
	event->sz = sizeof(*event);
	terminate(event->message);
	terminate(event->path);
	return 0;
}

void control_disconnect(struct control_client *client)
{
	if (!client)
		return;
	if (client->owner == getpid()) {
		if (client->events_fd >= 0)
			shutdown(client->events_fd, SHUT_RDWR);
		pthread_mutex_destroy(&client->mutex);
	}
	if (client->events_fd >= 0) {
		close(client->events_fd);
		close(client->poll_fd);
	}
	if (client->pid_fd >= 0)
		close(client->pid_fd);
	free(client);
}
