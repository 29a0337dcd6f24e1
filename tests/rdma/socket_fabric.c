/* SPDX-License-Identifier: BSD-3-Clause */
#include "socket_fabric.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/system.h"

#define MOST_FRAMES (RING * (MOST_OPS + 1) + 1)
#define NAP_MS 10

enum frame_kind {
	FRAME_SEND,
	FRAME_WRITE,
	FRAME_READ,
	FRAME_PROBE,
	FRAME_ACK /* `address` counts the sends and reads that are done, and `key` the probes */
};

struct frame {
	uint32_t kind, key;
	uint64_t address;
};

struct work {
	struct frame frame;
	const char *bytes;
	size_t len;
};

struct link {
	int socket, doorbell, wakeup;
	struct fork_hook fork_hook;
	pthread_t adapter;
	bool running;
	char *buffers;

	pthread_mutex_t mutex; /* for the rest */
	struct work works[MOST_FRAMES];
	uint64_t queued, passed, offered;
	struct completions done;
	struct frame ack;
	bool owes_ack, armed, frozen;
	char *exposed;
	size_t exposed_bytes;
	uint32_t key;
};

struct listener {
	int socket, caller;
};

/* What the listener sends back. */
struct answer {
	struct greeting greeting;
	bool accepted;
};

struct socket_fabric socket_fabric;

static bool is_cut_off(const struct link *link)
{
	return link->frozen || atomic_load(&socket_fabric.cut_off);
}

void link_freeze(struct link *link)
{
	pthread_mutex_lock(&link->mutex);
	link->frozen = true;
	pthread_mutex_unlock(&link->mutex);
}

static void complete(struct link *link)
{
	if (link->armed || link->done.broken)
		eventfd_write(link->wakeup, 1);
	link->armed = false;
}

static void snap(struct link *link)
{
	shutdown(link->socket, SHUT_RDWR);
	link->done.broken = true;
	complete(link);
}

/* Return: false if the socket is full. After an error, what has come is still to be received. */
static bool pass(struct link *link, const struct work *work)
{
	struct iovec parts[] = { { (void *)&work->frame, sizeof(work->frame) },
				 { (void *)work->bytes, work->len } };

	return sendmsg(link->socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
		       MSG_DONTWAIT | MSG_NOSIGNAL) >= 0 ||
	       errno != EAGAIN;
}

/* Return: whether there is more to send. */
static bool transmit(struct link *link)
{
	if (link->owes_ack && pass(link, &(struct work){ .frame = link->ack }))
		link->owes_ack = false;
	while (link->passed < link->queued && pass(link, &link->works[link->passed % MOST_FRAMES]))
		link->passed++;
	return link->owes_ack || link->passed < link->queued;
}

/* Where a frame's bytes go. Return: false if an adapter would refuse it. */
static bool place(struct link *link, const struct frame *frame, size_t len, char **to)
{
	uint64_t offset = frame->address - (uintptr_t)link->exposed;

	if (frame->kind == FRAME_SEND) {
		*to = link->buffers ? link_inbox(link, link->done.received) : NULL;
		return len <= MESSAGE_BYTES && link->done.received < link->offered;
	}
	if (frame->kind != FRAME_WRITE && frame->kind != FRAME_READ)
		return !len;
	if (!link->exposed || frame->key != link->key ||
	    !fits(offset, len ? len : 8, link->exposed_bytes))
		return false;
	*to = link->exposed + offset;
	return true;
}

/* The kernel stores the bytes, so a member that was cut short is an error and not a signal. */
static bool receive(struct link *link)
{
	const int peek = MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC;
	struct frame frame;
	/* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it does not wait */
	ssize_t len = recv(link->socket, &frame, sizeof(frame), peek);
	struct iovec parts[] = { { &frame, sizeof(frame) }, { NULL, (size_t)len - sizeof(frame) } };
	char *to = NULL;
	ssize_t got;

	/*
	 * A peer that closed with frames unread gives this once, before the frames that it had
	 * sent.
	 */
	if (len < 0 && errno == ECONNRESET)
		return true;
	if (len < 0 && errno == EAGAIN)
		return false;
	if (len < (ssize_t)sizeof(frame) || !place(link, &frame, parts[1].iov_len, &to)) {
		snap(link);
		return false;
	}
	parts[1].iov_base = to;
	got = recvmsg(link->socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, 0);
	if (got != len) {
		if (got < 0 && errno == ECONNRESET)
			return true;
		snap(link);
		return false;
	}
	if (frame.kind == FRAME_SEND)
		link->done.lengths[link->done.received++ % RING] = (uint32_t)parts[1].iov_len;
	if (frame.kind == FRAME_ACK) {
		link->done.sent = frame.address;
		link->done.probes = frame.key;
	}
	link->ack.address += frame.kind == FRAME_SEND || frame.kind == FRAME_READ;
	link->ack.key += frame.kind == FRAME_PROBE;
	link->owes_ack |= frame.kind != FRAME_WRITE && frame.kind != FRAME_ACK;
	if (frame.kind == FRAME_SEND || frame.kind == FRAME_ACK)
		complete(link);
	return true;
}

static void *run_adapter(void *arg)
{
	struct link *link = arg;

	pthread_mutex_lock(&link->mutex);
	while (!link->done.broken) {
		struct pollfd fds[] = { { link->doorbell, POLLIN, 0 },
					{ link->socket, POLLIN, 0 } };
		bool cut_off = is_cut_off(link);
		eventfd_t rings;

		eventfd_read(link->doorbell, &rings);
		while (!cut_off && receive(link))
			;
		if (!cut_off && transmit(link))
			fds[1].events |= POLLOUT;
		pthread_mutex_unlock(&link->mutex);
		(void)poll(fds, cut_off ? 1 : 2, cut_off ? NAP_MS : -1);
		pthread_mutex_lock(&link->mutex);
	}
	pthread_mutex_unlock(&link->mutex);
	return NULL;
}

static void close_descriptors(void *arg)
{
	struct link *link = arg;

	close(link->socket);
	close(link->doorbell);
	close(link->wakeup);
	link->socket = link->doorbell = link->wakeup = -1;
}

/* Takes the socket over. */
static int start_link(int socket, struct link **made)
{
	struct link *link = calloc(1, sizeof(*link));
	sigset_t all, saved;

	if (!link || fork_hook_add(&link->fork_hook, close_descriptors, link))
		abort();
	link->socket = socket;
	link->doorbell = make_eventfd(0);
	link->wakeup = make_eventfd(0);
	link->ack.kind = FRAME_ACK;
	pthread_mutex_init(&link->mutex, NULL);
	atomic_fetch_add(&socket_fabric.links, 1);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	link->running = link->doorbell >= 0 && link->wakeup >= 0 &&
			!pthread_create(&link->adapter, NULL, run_adapter, link);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (!link->running) {
		link_free(link);
		return refuse(-EMFILE, "there is no descriptor or thread for a link");
	}
	*made = link;
	return 0;
}

static int open_socket(const struct address *address, struct sockaddr_un *name)
{
	int fd = fd_above_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));

	*name = (struct sockaddr_un){ .sun_family = AF_UNIX };
	(void)snprintf(name->sun_path + 1, sizeof(name->sun_path) - 1,
		       "pmraid-test-fabric/%.64s/%s", address->host, address->port);
	return fd < 0 ? refuse(fd, "there is no descriptor for a socket") : fd;
}

static bool await_answer(int fd, const struct dial *dial, struct answer *answer)
{
	while (monotonic_ns() < dial->deadline_ns && !(dial->cancel && atomic_load(dial->cancel)))
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, NAP_MS) > 0)
			return recv(fd, answer, sizeof(*answer), 0) == sizeof(*answer);
	return false;
}

int link_connect(const struct dial *dial, struct greeting *greeting, struct link **link)
{
	struct sockaddr_un name;
	struct answer answer;
	int fd = open_socket(dial->address, &name);

	if (fd < 0)
		return fd;
	if (atomic_load(&socket_fabric.cut_off) ||
	    connect(fd, (struct sockaddr *)&name, sizeof(name)) ||
	    send(fd, greeting, sizeof(*greeting), MSG_NOSIGNAL) < 0 ||
	    !await_answer(fd, dial, &answer)) {
		close(fd);
		return refuse(-ENXIO, "%s port %s does not answer", dial->address->host,
			      dial->address->port);
	}
	*greeting = answer.greeting;
	if (answer.accepted)
		return start_link(fd, link);
	close(fd);
	return -ECONNREFUSED;
}

int listener_open(const struct address *address, struct listener **listener)
{
	struct sockaddr_un name;
	int fd = open_socket(address, &name);

	if (fd < 0)
		return fd;
	if (bind(fd, (struct sockaddr *)&name, sizeof(name)) || listen(fd, SOMAXCONN)) {
		close(fd);
		return refuse(-EADDRINUSE, "port %s of %s is in use", address->port, address->host);
	}
	*listener = calloc(1, sizeof(**listener));
	if (!*listener)
		abort();
	(*listener)->socket = fd;
	return 0;
}

void listener_close(struct listener *listener)
{
	if (listener)
		close(listener->socket);
	free(listener);
}

int listener_fd(const struct listener *listener)
{
	return listener->socket;
}

int listener_next(struct listener *listener, struct greeting *greeting,
		  char peer[ADDRESS_TEXT_BYTES])
{
	listener->caller = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (listener->caller < 0)
		return -EAGAIN;
	*greeting = (struct greeting){ 0 };
	(void)poll(&(struct pollfd){ listener->caller, POLLIN, 0 }, 1, 5000);
	if (recv(listener->caller, greeting, sizeof(*greeting), 0) <= 0 ||
	    atomic_load(&socket_fabric.cut_off)) {
		close(listener->caller);
		return -EAGAIN;
	}
	(void)snprintf(peer, ADDRESS_TEXT_BYTES, "a socket");
	return 0;
}

static void send_answer(int fd, const struct greeting *greeting, bool accepted)
{
	(void)send(fd, &(struct answer){ *greeting, accepted }, sizeof(struct answer),
		   MSG_NOSIGNAL);
}

void listener_reject(struct listener *listener, const struct greeting *answer)
{
	send_answer(listener->caller, answer, false);
	close(listener->caller);
}

int listener_accept(struct listener *listener, const struct greeting *answer,
		    const struct greeting *failure, struct link **link)
{
	int rc = start_link(listener->caller, link);

	(void)failure;
	if (!rc)
		rc = link_equip(*link);
	if (!rc)
		send_answer(listener->caller, answer, true);
	return rc;
}

int link_equip(struct link *link)
{
	char *buffers = malloc(LINK_BUFFER_BYTES);

	if (!buffers)
		abort();
	atomic_fetch_add(&socket_fabric.registered, 1);
	pthread_mutex_lock(&link->mutex);
	link->buffers = buffers;
	link->offered = RING;
	pthread_mutex_unlock(&link->mutex);
	return 0;
}

char *link_buffers(const struct link *link)
{
	return link->buffers;
}

int link_expose(struct link *link, char *base, size_t bytes, struct window *window)
{
	int error = atomic_load(&socket_fabric.expose_error);

	if (error)
		return error;
	atomic_fetch_add(&socket_fabric.registered, 1);
	*window = (struct window){ (uintptr_t)base, (uint32_t)random_id() };
	pthread_mutex_lock(&link->mutex);
	link->exposed = base;
	link->exposed_bytes = bytes;
	link->key = window->key;
	pthread_mutex_unlock(&link->mutex);
	return 0;
}

bool link_offer(struct link *link, char *inbox)
{
	bool sound;

	pthread_mutex_lock(&link->mutex);
	if (inbox != link_inbox(link, link->offered) || link->offered >= link->done.received + RING)
		abort();
	link->offered++;
	sound = !link->done.broken;
	pthread_mutex_unlock(&link->mutex);
	return sound;
}

static bool post(struct link *link, const struct work *works, unsigned count)
{
	void (*before)(void) = atomic_load(&socket_fabric.before_post);
	bool sound;

	if (before)
		before();
	for (unsigned i = 0; i < count; i++)
		atomic_fetch_add(&socket_fabric.posted_bytes, works[i].len);
	pthread_mutex_lock(&link->mutex);
	sound = !link->done.broken;
	if (sound && link->queued + count - link->passed > MOST_FRAMES)
		abort();
	for (unsigned i = 0; sound && i < count; i++)
		link->works[link->queued++ % MOST_FRAMES] = works[i];
	if (is_cut_off(link) || transmit(link))
		eventfd_write(link->doorbell, 1);
	pthread_mutex_unlock(&link->mutex);
	return sound;
}

bool link_send(struct link *link, const char *outbox, size_t len)
{
	atomic_fetch_add(&socket_fabric.sends, 1);
	return post(link, &(struct work){ { .kind = FRAME_SEND }, outbox, len }, 1);
}

bool link_put(struct link *link, char *outbox, const struct wire_request *request,
	      struct window window)
{
	struct work works[MOST_OPS + 1];
	uint64_t end = 0;

	(void)outbox;
	atomic_fetch_add(&socket_fabric.puts, 1);
	for (unsigned i = 0; i < request->count; i++) {
		const struct wire_op *op = &request->ops[i];

		works[i] = (struct work){ { FRAME_WRITE, window.key, window.address + op->offset },
					  op->data,
					  op->len };
		end = op->offset + op->len;
	}
	works[request->count] =
		(struct work){ .frame = { FRAME_READ, window.key,
					  window.address + round_down(end - 1, 8) } };
	return post(link, works, request->count + 1);
}

bool link_probe(struct link *link)
{
	return post(link, &(struct work){ .frame.kind = FRAME_PROBE }, 1);
}

bool link_poll(struct link *link, struct completions *completions)
{
	const struct completions *done = &link->done;
	bool changed;

	if (completions->broken)
		return false;
	pthread_mutex_lock(&link->mutex);
	changed = done->sent != completions->sent || done->received != completions->received ||
		  done->probes != completions->probes || done->broken;
	*completions = *done;
	pthread_mutex_unlock(&link->mutex);
	return changed;
}

void link_arm(struct link *link)
{
	pthread_mutex_lock(&link->mutex);
	link->armed = true;
	pthread_mutex_unlock(&link->mutex);
}

void link_fds(const struct link *link, struct pollfd fds[LINK_FDS])
{
	fds[0] = (struct pollfd){ .fd = link->wakeup, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = -1 };
}

void link_wake(struct link *link)
{
	eventfd_t count;

	eventfd_read(link->wakeup, &count);
}

void link_break(struct link *link)
{
	pthread_mutex_lock(&link->mutex);
	snap(link);
	eventfd_write(link->doorbell, 1);
	pthread_mutex_unlock(&link->mutex);
}

void link_free(struct link *link)
{
	if (!link || fork_hook_is_inherited(&link->fork_hook))
		return;
	link_break(link);
	if (link->running)
		pthread_join(link->adapter, NULL);
	forks_pause();
	close_descriptors(link);
	forks_resume();
	fork_hook_remove(&link->fork_hook);
	pthread_mutex_destroy(&link->mutex);
	free(link->buffers);
	free(link);
	atomic_fetch_sub(&socket_fabric.links, 1);
}
