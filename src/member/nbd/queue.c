/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd/queue.h"

#include <errno.h>
#include <limits.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/fork.h"
#include "base/system.h"

/* A request's timeout starts when it is sent, so the queue ahead of it has to be short. */
#define MOST_REQUESTS 256
#define MOST_BYTES (4 * MIB)
#define NAP_MS 10
#define KEEPALIVE_SECONDS 5

struct sleeper {
	TAILQ_ENTRY(sleeper) entry;
	uint64_t ticket;
	pthread_cond_t wake;
};

static sigset_t just_sigpipe(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	return set;
}

void sigpipe_hold(sigset_t *saved)
{
	sigset_t set = just_sigpipe();

	pthread_sigmask(SIG_BLOCK, &set, saved);
}

void sigpipe_drop(const sigset_t *saved, bool may_be_pending)
{
	sigset_t set = just_sigpipe();

	if (may_be_pending)
		(void)sigtimedwait(&set, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, saved, NULL);
}

static bool is_connected(const struct connection *conn)
{
	return conn->handle && !nbd.aio_is_dead(conn->handle) && !nbd.aio_is_closed(conn->handle);
}

static void enter_libnbd(const struct connection *conn, sigset_t *saved)
{
	if (conn->tls)
		sigpipe_hold(saved);
}

static void leave_libnbd(struct connection *conn, const sigset_t *saved)
{
	bool connected = is_connected(conn);

	if (conn->tls)
		sigpipe_drop(saved, !connected);
	if (!connected)
		damage_kill(conn->damage, "lost its connection");
}

static size_t payload_bytes(const struct request *request)
{
	return request->kind == REQUEST_READ || request->kind == REQUEST_WRITE ? request->len : 0;
}

/* A lack of memory is waited out for as long as a silent server would be. */
struct request *queue_new_request(struct connection *conn, enum request_kind kind, uint64_t offset,
				  size_t len)
{
	struct request model = { .conn = conn, .kind = kind, .offset = offset, .len = len };

	for (uint64_t waited_ns = 0; !damage_is_fatal(conn->damage); waited_ns += NAP_MS * MS_NS) {
		struct request *request = malloc(sizeof(model) + payload_bytes(&model));

		if (request) {
			*request = model;
			return request;
		}
		if (waited_ns >= conn->timeout_ns)
			damage_kill(conn->damage, "fell behind while this process had no memory");
		(void)poll(NULL, 0, NAP_MS);
	}
	return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libnbd's type */
static int note_answer(void *arg, int *error)
{
	((struct request *)arg)->error = *error;
	return 1; /* libnbd may forget the request */
}

/* libnbd calls this once for every request, answered or not. */
static void finish(void *arg)
{
	struct request *request = arg;
	struct connection *conn = request->conn;
	int error = request->error;

	TAILQ_REMOVE(&conn->requests, request, entry);
	conn->count--;
	conn->bytes -= payload_bytes(request);
	request->in_flight = false;
	if (error && request->kind != REQUEST_READ) {
		conn->unanswered |= error == ENOTCONN;
		damage_kill(conn->damage, error == ENOTCONN || error == ESHUTDOWN
						  ? "lost its connection"
					  : error == ENOSPC ? "is out of space on its server"
							    : "could not be written by its server");
	} else if (error == ESHUTDOWN) {
		damage_kill(conn->damage, "lost its connection");
	}
	if (!request->wanted)
		free(request);
}

static void issue(struct connection *conn, struct request *request)
{
	nbd_completion_callback done = { note_answer, request, finish };
	uint32_t fua = conn->fua ? LIBNBD_CMD_FLAG_FUA : 0;
	struct nbd_handle *handle = conn->handle;
	int64_t cookie;
	sigset_t saved;

	enter_libnbd(conn, &saved);
	if (request->kind == REQUEST_READ)
		cookie = nbd.aio_pread(handle, request->data, request->len, request->offset, done,
				       0);
	else if (request->kind == REQUEST_WRITE)
		cookie = nbd.aio_pwrite(handle, request->data, request->len, request->offset, done,
					fua);
	else if (request->kind == REQUEST_ZERO) /* a hole could run out of space later */
		cookie = nbd.aio_zero(handle, request->len, request->offset, done,
				      fua | LIBNBD_CMD_FLAG_NO_HOLE);
	else
		cookie = nbd.aio_flush(handle, done, 0);
	leave_libnbd(conn, &saved);
	if (cookie < 0)
		damage_kill(conn->damage, "lost its connection");
}

uint64_t queue_answered(const struct connection *conn)
{
	const struct request *oldest = TAILQ_FIRST(&conn->requests);

	return oldest ? oldest->ticket - 1 : conn->last_ticket;
}

/* Whether the order of two requests matters. */
static bool conflict(const struct request *a, const struct request *b)
{
	return (a->kind != REQUEST_READ || b->kind != REQUEST_READ) &&
	       a->offset < b->offset + b->len && b->offset < a->offset + a->len;
}

/* The last request that must be answered before this one is sent, or 0. NBD keeps no order. */
static uint64_t find_obstacle(const struct connection *conn, const struct request *request)
{
	uint64_t ticket = 0;

	if (conn->count && (conn->count >= MOST_REQUESTS || conn->bytes >= MOST_BYTES))
		return queue_answered(conn) + 1;
	for (const struct request *other = TAILQ_FIRST(&conn->requests); other;
	     other = TAILQ_NEXT(other, entry))
		if (conflict(request, other))
			ticket = other->ticket;
	return ticket;
}

uint64_t queue_send(struct connection *conn, struct request *request)
{
	uint64_t ticket;

	while ((ticket = find_obstacle(conn, request)) && queue_await(conn, ticket))
		;
	if (damage_is_fatal(conn->damage) || !conn->handle) {
		damage_kill(conn->damage, "lost its connection");
		if (!request->wanted)
			free(request);
		return 0;
	}
	ticket = request->ticket = ++conn->last_ticket;
	if (request->kind == REQUEST_WRITE || request->kind == REQUEST_ZERO)
		conn->write_ticket = ticket;
	request->deadline_ns = monotonic_ns() + conn->timeout_ns;
	request->in_flight = true;
	request->error = ENOTCONN;
	TAILQ_INSERT_TAIL(&conn->requests, request, entry);
	conn->count++;
	conn->bytes += payload_bytes(request);
	issue(conn, request);
	if (conn->polling && (damage_is_fatal(conn->damage) ||
			      nbd.aio_get_direction(conn->handle) & LIBNBD_AIO_DIRECTION_WRITE))
		eventfd_write(conn->wake_fd, 1);
	return damage_is_fatal(conn->damage) ? 0 : ticket;
}

static void notify(struct connection *conn, short events)
{
	sigset_t saved;

	enter_libnbd(conn, &saved);
	if (is_connected(conn) && events & ~POLLOUT &&
	    nbd.aio_get_direction(conn->handle) & LIBNBD_AIO_DIRECTION_READ)
		(void)nbd.aio_notify_read(conn->handle);
	if (is_connected(conn) && events & ~POLLIN &&
	    nbd.aio_get_direction(conn->handle) & LIBNBD_AIO_DIRECTION_WRITE)
		(void)nbd.aio_notify_write(conn->handle);
	leave_libnbd(conn, &saved);
}

bool queue_poll(struct connection *conn, uint64_t deadline_ns)
{
	struct pollfd fds[] = { { conn->socket, 0, 0 }, { conn->wake_fd, POLLIN, 0 } };
	uint64_t now = monotonic_ns();
	uint64_t wait_ms = deadline_ns > now ? (deadline_ns - now) / MS_NS + 1 : 0;
	unsigned direction;
	eventfd_t wakes;
	int ready;

	if (conn->polling || !is_connected(conn))
		return false;
	direction = nbd.aio_get_direction(conn->handle);
	fds[0].events = (short)((direction & LIBNBD_AIO_DIRECTION_READ ? POLLIN : 0) |
				(direction & LIBNBD_AIO_DIRECTION_WRITE ? POLLOUT : 0));
	conn->polling = true;
	pthread_mutex_unlock(&conn->mutex);
	ready = poll(fds, COUNT_OF(fds), (int)min64(wait_ms, INT_MAX));
	pthread_mutex_lock(&conn->mutex);
	conn->polling = false;
	if (ready > 0 && fds[1].revents)
		eventfd_read(conn->wake_fd, &wakes);
	if (ready > 0 && fds[0].revents)
		notify(conn, fds[0].revents);
	/* A signal is no reason to give up early. */
	return ready > 0 || (ready < 0 && wait_ms);
}

static void close_handle(struct connection *conn)
{
	sigset_t saved;

	enter_libnbd(conn, &saved);
	nbd.close(conn->handle);
	conn->handle = NULL;
	leave_libnbd(conn, &saved);
}

/*
 * Kills the member. The server will carry out what it has received, however late, so the connection
 * stays open to hear when. What it has not received must never arrive: by then the member may have
 * a new writer.
 */
static void time_out(struct connection *conn)
{
	int unsent = 0, seconds = KEEPALIVE_SECONDS, on = 1;

	damage_kill(conn->damage, "did not answer within the timeout");
	if (!is_connected(conn) ||
	    setsockopt(conn->socket, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(seconds)))
		return;
	(void)setsockopt(conn->socket, IPPROTO_TCP, TCP_KEEPINTVL, &on, sizeof(on));
	(void)setsockopt(conn->socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
	if (!ioctl(conn->socket, SIOCOUTQ, &unsent) && unsent) {
		(void)setsockopt(conn->socket, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
				 sizeof(struct linger));
		close_handle(conn);
	}
}

static bool is_over(const struct connection *conn, uint64_t ticket)
{
	return queue_answered(conn) >= ticket || damage_is_fatal(conn->damage);
}

static void sleep_until(struct connection *conn, uint64_t ticket)
{
	struct sleeper sleeper = { .ticket = ticket, .wake = PTHREAD_COND_INITIALIZER };

	TAILQ_INSERT_TAIL(&conn->sleepers, &sleeper, entry);
	pthread_cond_wait(&sleeper.wake, &conn->mutex);
	TAILQ_REMOVE(&conn->sleepers, &sleeper, entry);
	pthread_cond_destroy(&sleeper.wake);
}

/* Wakes the threads that have their answers, and with `relieve`, one of the others to poll. */
static void wake_sleepers(struct connection *conn, bool relieve)
{
	for (struct sleeper *sleeper = TAILQ_FIRST(&conn->sleepers); sleeper;
	     sleeper = TAILQ_NEXT(sleeper, entry)) {
		bool over = is_over(conn, sleeper->ticket);

		if (over || relieve)
			pthread_cond_signal(&sleeper->wake);
		relieve &= over;
	}
}

bool queue_await(struct connection *conn, uint64_t ticket)
{
	uint64_t excused_ns = 0;

	while (!is_over(conn, ticket)) {
		uint64_t deadline_ns = TAILQ_FIRST(&conn->requests)->deadline_ns;

		if (conn->polling) {
			sleep_until(conn, ticket);
			continue;
		}
		/* If the time ran out while nobody polled, the request may yet be unsent. */
		if (!excused_ns && monotonic_ns() > deadline_ns)
			excused_ns = monotonic_ns() + conn->timeout_ns / 4;
		if (!queue_poll(conn, max64(deadline_ns, excused_ns)))
			time_out(conn);
		wake_sleepers(conn, false);
	}
	wake_sleepers(conn, !conn->polling);
	return !damage_is_fatal(conn->damage);
}

static void say_goodbye(struct connection *conn, uint64_t deadline_ns)
{
	sigset_t saved;

	enter_libnbd(conn, &saved);
	(void)nbd.aio_disconnect(conn->handle, 0);
	leave_libnbd(conn, &saved);
	while (queue_poll(conn, deadline_ns) && monotonic_ns() < deadline_ns)
		;
}

void queue_hang_up(struct connection *conn, uint64_t deadline_ns)
{
	if (is_connected(conn) && !conn->count)
		say_goodbye(conn, deadline_ns);
	if (conn->handle)
		close_handle(conn);
	/* A forked child closes these descriptors too, and must not find their numbers reused. */
	forks_pause();
	if (conn->wake_fd >= 0)
		close(conn->wake_fd);
	conn->socket = conn->wake_fd = -1;
	forks_resume();
}
