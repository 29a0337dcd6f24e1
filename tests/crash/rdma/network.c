/* SPDX-License-Identifier: BSD-3-Clause */
#include "network.h"

#include <stdlib.h>

#include "check.h"

#define MOST_WORKS (RING * (MOST_OPS + 1))

struct work {
	enum {
		WORK_SEND,
		WORK_WRITE,
		WORK_READ /* it closes a put */
	} kind;
	/* Logins and reads are not, since the library makes some of them by the clock. */
	bool is_step;
	bool prompt; /* the target has a turn as soon as this has arrived */
	const char *bytes;
	size_t len;
	uint64_t address;
};

struct link {
	struct connection *connection;
	struct completions done;
	uint64_t offered;
	bool freed;
};

struct connection {
	struct connection *next; /* of its host's, or of those that can be used again */
	struct host *host;	 /* NULL once the target has freed its end */
	struct link near, far;
	bool severed;
	bool failing;	  /* the target has sent over it since, and its next idle poll says so */
	bool owes_a_step; /* the next reply answers a write */
	struct rng rng;
	char *exposed;
	size_t exposed_bytes;
	uint64_t queued, passed;
	struct work works[MOST_WORKS];
	char buffers[2][LINK_BUFFER_BYTES];
};

/* The call that a target is answering. */
static struct listener {
	struct host *host;
	struct greeting *greeting;
	struct connection *accepted;
} call;

struct network network;
static struct rng choices;
/* Each state makes new connections, and fresh buffers would take most of its time. */
static struct connection *unused;

void network_seed(struct rng rng)
{
	choices = rng;
}

void network_sever(struct host *host)
{
	for (struct connection *at = host->connections; at; at = at->next)
		at->severed = at->near.done.broken = true;
}

int listener_open(const struct address *address, struct listener **listener)
{
	(void)address;
	*listener = &call;
	return 0;
}

void listener_close(struct listener *listener)
{
	(void)listener;
}

int listener_fd(const struct listener *listener)
{
	(void)listener;
	return ready_fd();
}

int listener_next(struct listener *listener, struct greeting *greeting,
		  char peer[ADDRESS_TEXT_BYTES])
{
	if (!listener->greeting)
		return -EAGAIN;
	*greeting = *listener->greeting;
	*peer = '\0';
	return 0;
}

void listener_reject(struct listener *listener, const struct greeting *answer)
{
	*listener->greeting = *answer;
	listener->greeting = NULL;
}

int listener_accept(struct listener *listener, const struct greeting *answer,
		    const struct greeting *failure, struct link **link)
{
	struct connection *made = unused ? unused : must_alloc(sizeof(*made));

	(void)failure;
	unused = made->next;
	memset(made, 0, offsetof(struct connection, works));
	made->host = listener->host;
	made->next = made->host->connections;
	made->host->connections = listener->accepted = made;
	made->near.connection = made->far.connection = made;
	made->rng = choices;
	listener_reject(listener, answer);
	*link = &made->far;
	return link_equip(*link);
}

int link_connect(const struct dial *dial, struct greeting *greeting, struct link **link)
{
	struct connection *accepted;

	call = (struct listener){ host_at(dial->address), greeting, NULL };
	host_answer(call.host);
	accepted = call.accepted;
	call = (struct listener){ 0 };
	if (!accepted)
		return -ECONNREFUSED;
	*link = &accepted->near;
	return 0;
}

static bool is_far(const struct link *link)
{
	return link == &link->connection->far;
}

int link_equip(struct link *link)
{
	link->offered = RING;
	return 0;
}

char *link_buffers(const struct link *link)
{
	return link->connection->buffers[is_far(link)];
}

int link_expose(struct link *link, char *base, size_t bytes, struct window *window)
{
	link->connection->exposed = base;
	link->connection->exposed_bytes = bytes;
	*window = (struct window){ (uintptr_t)base, 1 };
	return 0;
}

bool link_offer(struct link *link, char *inbox)
{
	assert_ptr_equal(inbox, link_inbox(link, link->offered++));
	return !link->done.broken;
}

static void receive(struct link *link, const char *bytes, size_t len)
{
	assert_true(len <= MESSAGE_BYTES && link->done.received < link->offered);
	memcpy(link_inbox(link, link->done.received), bytes, len);
	link->done.lengths[link->done.received++ % RING] = (uint32_t)len;
}

static void close_put(const struct host *host)
{
	const struct run *run = recorder_run();

	if (run->on_point && run->count)
		run->on_point(run->arg, true);
	if (!network.omits_reads)
		host_drain_puts(host);
}

static void carry_out(struct connection *connection)
{
	const struct work *work = &connection->works[connection->passed++ % MOST_WORKS];
	uint64_t offset = work->address - (uintptr_t)connection->exposed;

	if (work->kind == WORK_WRITE) {
		assert_true(fits(offset, work->len, connection->exposed_bytes));
		host_put(connection->host, connection->exposed + offset, work->bytes, work->len);
		return;
	}
	if (work->kind == WORK_SEND)
		receive(&connection->far, work->bytes, work->len);
	else
		close_put(connection->host);
	connection->near.done.sent += !connection->severed;
}

static void arrive_late(struct connection *connection)
{
	for (; connection->severed && connection->passed < connection->queued;
	     network.late_arrivals++)
		carry_out(connection);
}

/* What was on its way over a severed link arrives at the last moment before its session ends. */
static bool give_turn(struct host *host)
{
	bool busy = host_work(host);

	for (struct connection *at = host->connections; at; at = at->next)
		if (at->failing)
			arrive_late(at);
	return busy;
}

/* Return: whether the initiator still has its connection. */
static bool survives_a_step(struct connection *connection)
{
	struct interruption *interruption = &network.interruption;

	if (interruption->run == recorder_run() && runs_out(&interruption->steps))
		interruption->call(interruption->arg);
	if (!connection->near.done.broken)
		host_step(connection->host);
	return !connection->near.done.broken;
}

static void pass_one(struct connection *connection)
{
	const struct work *work = &connection->works[connection->passed % MOST_WORKS];

	if (work->is_step && !survives_a_step(connection))
		return;
	carry_out(connection);
	if (work->prompt && survives_a_step(connection))
		give_turn(connection->host);
	/* If the target has let a new writer in too soon, an old one's writes now land on top. */
	if (work->is_step && !connection->near.done.broken)
		for (struct connection *at = connection->host->connections; at; at = at->next)
			arrive_late(at);
}

static void enqueue(struct connection *connection, struct work work)
{
	assert_true(connection->queued - connection->passed < MOST_WORKS);
	connection->works[connection->queued++ % MOST_WORKS] = work;
}

/* Half the time the far host is quicker than the primary's own stores. */
static bool perhaps_hurry(struct connection *connection)
{
	bool hurries = rng_below(&connection->rng, 2);

	while (hurries && !connection->near.done.broken && connection->passed < connection->queued)
		pass_one(connection);
	return !connection->near.done.broken;
}

/* Return: whether what the target sends gets through. */
static bool reaches_initiator(struct connection *connection)
{
	connection->failing |= connection->severed;
	return !connection->severed;
}

static bool changes_member(const struct connection *connection, const char *outbox, size_t len)
{
	struct wire_request request;

	return connection->queued && request_decode(outbox, len, DEVICE_BYTES, &request) &&
	       request.ops[0].kind != OP_READ;
}

static void send_to_initiator(struct connection *connection, const char *outbox, size_t len)
{
	if (connection->owes_a_step)
		host_step(connection->host);
	connection->owes_a_step = false;
	if (!reaches_initiator(connection))
		return;
	receive(&connection->near, outbox, len);
	connection->far.done.sent++;
}

bool link_send(struct link *link, const char *outbox, size_t len)
{
	struct connection *connection = link->connection;
	struct work work = { .kind = WORK_SEND, .bytes = outbox, .len = len };

	if (link->done.broken)
		return false;
	if (is_far(link)) {
		send_to_initiator(connection, outbox, len);
		return true;
	}
	work.is_step = changes_member(connection, outbox, len);
	work.prompt = work.is_step && rng_below(&connection->rng, 2);
	connection->owes_a_step |= work.is_step;
	network.requests += work.is_step;
	enqueue(connection, work);
	return !work.is_step || perhaps_hurry(connection);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): verbs read into the outbox */
bool link_put(struct link *link, char *outbox, const struct wire_request *request,
	      struct window window)
{
	(void)outbox;
	if (link->done.broken)
		return false;
	for (const struct wire_op *op = request->ops; op < request->ops + request->count; op++)
		enqueue(link->connection, (struct work){ WORK_WRITE, true, false, op->data, op->len,
							 window.address + op->offset });
	enqueue(link->connection, (struct work){ .kind = WORK_READ, .is_step = true });
	network.puts++;
	return perhaps_hurry(link->connection);
}

bool link_probe(struct link *link)
{
	link->done.probes += reaches_initiator(link->connection);
	return true;
}

static bool has_news(const struct link *link, const struct completions *seen)
{
	return link->done.sent != seen->sent || link->done.received != seen->received ||
	       link->done.probes != seen->probes || link->done.broken;
}

/* An initiator polls only when it awaits something, and gets as little as will be news to it. */
static void await_news(struct connection *connection, const struct completions *seen)
{
	for (unsigned idle_turns = 0; !has_news(&connection->near, seen);) {
		if (connection->passed < connection->queued)
			pass_one(connection);
		else if (!connection->owes_a_step || survives_a_step(connection))
			idle_turns += !give_turn(connection->host);
		if (idle_turns > 2)
			fail_test("an initiator waits for an answer that will never come");
	}
}

bool link_poll(struct link *link, struct completions *completions)
{
	struct connection *connection = link->connection;
	bool changed;

	if (completions->broken)
		return false;
	if (!is_far(link))
		await_news(connection, completions);
	else if (connection->failing && !has_news(link, completions))
		link->done.broken = true;
	changed = has_news(link, completions);
	*completions = link->done;
	return changed;
}

void link_arm(struct link *link)
{
	(void)link;
}

void link_fds(const struct link *link, struct pollfd fds[LINK_FDS])
{
	(void)link;
	fds[0] = (struct pollfd){ .fd = ready_fd(), .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = -1 };
}

void link_wake(struct link *link)
{
	(void)link;
}

void link_break(struct link *link)
{
	struct connection *connection = link->connection;

	connection->far.done.broken |= !connection->severed;
	connection->near.done.broken = true;
}

/* Destroying a queue pair waits for the adapter, and so for the stores that it has made. */
static void leave_host(struct connection *connection)
{
	struct connection **place = &connection->host->connections;

	while (*place != connection)
		place = &(*place)->next;
	*place = connection->next;
	host_drain_puts(connection->host);
	connection->host = NULL;
}

void link_free(struct link *link)
{
	struct connection *connection;

	if (!link)
		return;
	connection = link->connection;
	link_break(link);
	link->freed = true;
	if (is_far(link))
		leave_host(connection);
	if (connection->near.freed && connection->far.freed) {
		connection->next = unused;
		unused = connection;
	}
}
