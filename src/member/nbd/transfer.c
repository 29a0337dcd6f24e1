/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads, writes and fences of any shape, as the requests that a server takes. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/cancel.h"
#include "base/system.h"
#include "member/nbd/queue.h"

#define LATE_WRITES_NS (1000 * MS_NS)
#define NAP_MS 10
/* Of the reads that all threads have started and not finished. Each request holds its bytes. */
#define MOST_EARLY_BYTES (4 * MIB)

/* Return: the request's ticket; 0 if the member is dead, or `request` is NULL. */
static uint64_t send_request(struct connection *conn, struct request *request)
{
	uint64_t ticket;

	if (!request)
		return 0;
	pthread_mutex_lock(&conn->mutex);
	ticket = queue_send(conn, request);
	pthread_mutex_unlock(&conn->mutex);
	return ticket;
}

/* Asks for whole blocks. The request is to be given to collect(). Return: NULL if the member is
 * dead. */
static struct request *ask(struct connection *conn, uint64_t offset, size_t len)
{
	struct request *request = queue_new_request(conn, REQUEST_READ, offset, len);

	if (request) {
		request->wanted = true;
		(void)send_request(conn, request);
	}
	return request;
}

/* Waits for a read. Return: its request, which the caller frees; NULL if the read failed. */
static struct request *collect(struct connection *conn, struct request *request)
{
	bool alive;

	if (!request)
		return NULL;
	pthread_mutex_lock(&conn->mutex);
	alive = request->ticket && queue_await(conn, request->ticket);
	if (alive && !atomic_load(&conn->heard_ns))
		atomic_store(&conn->heard_ns, monotonic_ns());
	request->wanted = false;
	if (request->in_flight)
		request = NULL;
	pthread_mutex_unlock(&conn->mutex);
	if (alive && request && !request->error)
		return request;
	free(request);
	return NULL;
}

static struct request *fetch(struct connection *conn, uint64_t offset, size_t len)
{
	return collect(conn, ask(conn, offset, len));
}

bool connection_read(const struct member *member, uint64_t offset, void *buf, size_t len)
{
	DEFER_CANCELLATION();
	struct connection *conn = connection_of(member);

	for (size_t done = 0; done < len;) {
		uint64_t start = round_down(offset + done, conn->least_bytes);
		size_t lead = offset + done - start;
		size_t part = min64(len - done, conn->most_bytes - lead);
		struct request *request =
			fetch(conn, start, round_up(lead + part, conn->least_bytes));

		if (!request)
			return false;
		memcpy((char *)buf + done, request->data + lead, part);
		free(request);
		done += part;
	}
	return !damage_is_fatal(conn->damage);
}

/* The length of the whole blocks that cover a range. */
static size_t covering_bytes(const struct connection *conn, uint64_t offset, size_t len)
{
	return round_up(offset % conn->least_bytes + len, conn->least_bytes);
}

void *connection_read_start(const struct member *member, uint64_t offset, size_t len)
{
	DEFER_CANCELLATION();
	struct connection *conn = connection_of(member);
	uint64_t start = round_down(offset, conn->least_bytes);
	size_t bytes = covering_bytes(conn, offset, len);
	struct request *first = NULL;
	struct request **link = &first;

	if (atomic_fetch_add(&conn->early_bytes, bytes) + bytes <= MOST_EARLY_BYTES) {
		for (size_t done = 0; done < bytes; done += conn->most_bytes) {
			*link = ask(conn, start + done, min64(bytes - done, conn->most_bytes));
			if (!*link)
				break;
			link = &(*link)->next_part;
		}
	}
	if (!first)
		atomic_fetch_sub(&conn->early_bytes, bytes);
	return first;
}

bool connection_read_finish(const struct member *member, void *sent, uint64_t offset, void *buf,
			    size_t len)
{
	DEFER_CANCELLATION();
	struct connection *conn = connection_of(member);
	size_t copied = 0;

	/* Every part is collected, even after one has failed, or it would never be freed. */
	for (struct request *next = sent; next;) {
		struct request *request = next;

		next = request->next_part;
		request = collect(conn, request);
		if (request) {
			uint64_t start = max64(offset, request->offset);
			size_t part = min64(offset + len, request->offset + request->len) - start;

			memcpy((char *)buf + (start - offset),
			       request->data + (start - request->offset), part);
			copied += part;
			free(request);
		}
	}
	atomic_fetch_sub(&conn->early_bytes, covering_bytes(conn, offset, len));
	return copied == len && !damage_is_fatal(conn->damage);
}

static void fill(char *dst, const char *src, size_t len)
{
	if (src)
		memcpy(dst, src, len);
	else
		memset(dst, 0, len);
}

/* Writes part of one block. The rest is written as it was, so a torn write cannot change it. */
static uint64_t write_edge(struct connection *conn, uint64_t offset, const char *src, size_t len)
{
	uint64_t start = round_down(offset, conn->least_bytes);
	pthread_mutex_t *edge = &conn->edges[start / conn->least_bytes % EDGE_LOCKS];
	struct request *request;
	uint64_t ticket;

	pthread_mutex_lock(edge);
	request = fetch(conn, start, conn->least_bytes);
	if (request) {
		request->kind = REQUEST_WRITE;
		fill(request->data + (offset - start), src, len);
	} else {
		damage_kill(conn->damage, "could not be read by its server");
	}
	ticket = send_request(conn, request);
	pthread_mutex_unlock(edge);
	return ticket;
}

static uint64_t write_blocks(struct connection *conn, enum request_kind kind, uint64_t offset,
			     const char *src, size_t len)
{
	struct request *request = queue_new_request(conn, kind, offset, len);

	if (request && kind == REQUEST_WRITE)
		fill(request->data, src, len);
	return send_request(conn, request);
}

uint64_t connection_write(struct member *member, uint64_t offset, const void *src, size_t len)
{
	DEFER_CANCELLATION();
	struct connection *conn = connection_of(member);
	/* To a file system, zeroing less than a page is more work than writing it. */
	bool zero = !src && conn->most_zero_bytes && len >= 4 * KIB;
	size_t most = zero ? conn->most_zero_bytes : conn->most_bytes;
	uint64_t ticket = 1;

	for (size_t done = 0, part; ticket && done < len; done += part) {
		const char *from = src ? (const char *)src + done : NULL;
		uint64_t at = offset + done;

		if (at % conn->least_bytes || len - done < conn->least_bytes) {
			part = clip_to_unit(at, len - done, conn->least_bytes);
			ticket = write_edge(conn, at, from, part);
		} else {
			part = min64(round_down(len - done, conn->least_bytes), most);
			ticket = write_blocks(conn, zero ? REQUEST_ZERO : REQUEST_WRITE, at, from,
					      part);
		}
	}
	return ticket;
}

/* A flush covers the writes that were answered before it was sent, whichever thread's they are. */
static bool flush(struct connection *conn, uint64_t ticket, bool anew)
{
	if (anew || conn->flush_covers < ticket) {
		struct request *request = queue_new_request(conn, REQUEST_FLUSH, 0, 0);
		uint64_t covers = queue_answered(conn);
		uint64_t sent = request ? queue_send(conn, request) : 0;

		if (!sent)
			return false;
		conn->flush_ticket = sent;
		conn->flush_covers = covers;
	}
	return queue_await(conn, conn->flush_ticket);
}

bool connection_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site)
{
	struct connection *conn = connection_of(member);
	bool durable;

	(void)site;
	pthread_mutex_lock(&conn->mutex);
	durable = queue_await(conn, min64(ticket, conn->last_ticket));
	/* If the server has no flush, every write was sent with FUA. */
	if (durable && conn->can_flush && (leftovers || !conn->fua))
		durable = flush(conn, ticket, leftovers);
	pthread_mutex_unlock(&conn->mutex);
	return durable;
}

/*
 * NBD cannot say when a server has carried out the writes of a connection that has ended, so this
 * wait is a bound and not a proof. The time counts from the server's first answer.
 */
void connection_await_late_writes(struct member *member, const atomic_bool *cancel)
{
	struct connection *conn = connection_of(member);
	char byte;

	if (!atomic_load(&conn->heard_ns) && !connection_read(member, 0, &byte, sizeof(byte)))
		return;
	while (monotonic_ns() - atomic_load(&conn->heard_ns) <
		       min64(conn->timeout_ns, LATE_WRITES_NS) &&
	       !(cancel && atomic_load(cancel)))
		(void)poll(NULL, 0, NAP_MS);
}

/* A server without multi-conn may cache each connection's writes apart, and store them late. */
static bool may_land_late(const struct connection *conn)
{
	return conn->unanswered ||
	       (!conn->multi_conn && !conn->fua && conn->write_ticket > conn->flush_covers);
}

enum drain_result connection_drain(struct member *member, uint64_t wait_ms)
{
	struct connection *conn = connection_of(member);
	uint64_t deadline_ns = monotonic_ns() + wait_ms * MS_NS;
	enum drain_result result = DRAIN_BUSY;

	pthread_mutex_lock(&conn->mutex);
	while (conn->count && queue_poll(conn, deadline_ns))
		;
	if (!conn->count && !conn->polling) {
		queue_hang_up(conn, 0);
		result = may_land_late(conn) ? DRAIN_UNSURE : DRAIN_DONE;
	}
	pthread_mutex_unlock(&conn->mutex);
	return result;
}
