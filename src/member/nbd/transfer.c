/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads, writes and fences of any shape, as the requests that a server takes. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/cancel.h"
#include "base/system.h"
#include "member/nbd/queue.h"

#define GRACE_NS (1000 * MS_NS)
#define NAP_MS 10

/* `request` may be NULL. */
static uint64_t send_request(struct link *link, struct request *request)
{
	uint64_t ticket;

	if (!request)
		return 0;
	pthread_mutex_lock(&link->mutex);
	ticket = queue_send(link, request);
	pthread_mutex_unlock(&link->mutex);
	return ticket;
}

/* Whole blocks. The caller frees the request. Return: NULL if they could not be read. */
static struct request *fetch(struct link *link, uint64_t offset, size_t len)
{
	struct request *request = queue_new_request(link, REQUEST_READ, offset, len);
	uint64_t ticket;
	bool alive;

	if (!request)
		return NULL;
	request->wanted = true;
	pthread_mutex_lock(&link->mutex);
	ticket = queue_send(link, request);
	alive = ticket && queue_await(link, ticket);
	if (alive && !atomic_load(&link->heard_ns))
		atomic_store(&link->heard_ns, monotonic_ns());
	request->wanted = false;
	if (request->in_flight)
		request = NULL;
	pthread_mutex_unlock(&link->mutex);
	if (alive && request && !request->error)
		return request;
	free(request);
	return NULL;
}

bool link_read(struct link *link, uint64_t offset, void *buf, size_t len)
{
	DEFER_CANCELLATION();
	for (size_t done = 0; done < len;) {
		uint64_t start = round_down(offset + done, link->least_bytes);
		size_t lead = offset + done - start;
		size_t part = min64(len - done, link->most_bytes - lead);
		struct request *request =
			fetch(link, start, round_up(lead + part, link->least_bytes));

		if (!request)
			return false;
		memcpy((char *)buf + done, request->data + lead, part);
		free(request);
		done += part;
	}
	return !damage_is_fatal(link->damage);
}

static void fill(char *dst, const char *src, size_t len)
{
	if (src)
		memcpy(dst, src, len);
	else
		memset(dst, 0, len);
}

/* Part of one block. The rest is written as it was, so a tear cannot change it. */
static uint64_t write_edge(struct link *link, uint64_t offset, const char *src, size_t len)
{
	uint64_t start = round_down(offset, link->least_bytes);
	pthread_mutex_t *edge = &link->edges[start / link->least_bytes % EDGE_LOCKS];
	struct request *request;
	uint64_t ticket;

	pthread_mutex_lock(edge);
	request = fetch(link, start, link->least_bytes);
	if (request) {
		request->kind = REQUEST_WRITE;
		fill(request->data + (offset - start), src, len);
	} else {
		damage_kill(link->damage, "could not be read by its server");
	}
	ticket = send_request(link, request);
	pthread_mutex_unlock(edge);
	return ticket;
}

static uint64_t write_blocks(struct link *link, enum request_kind kind, uint64_t offset,
			     const char *src, size_t len)
{
	struct request *request = queue_new_request(link, kind, offset, len);

	if (request && kind == REQUEST_WRITE)
		fill(request->data, src, len);
	return send_request(link, request);
}

uint64_t link_write(struct link *link, uint64_t offset, const void *src, size_t len)
{
	DEFER_CANCELLATION();
	/* To a file system, zeroing less than a page is more work than writing it. */
	bool zero = !src && link->most_zero_bytes && len >= 4 * KIB;
	size_t most = zero ? link->most_zero_bytes : link->most_bytes;
	uint64_t ticket = 1;

	for (size_t done = 0, part; ticket && done < len; done += part) {
		const char *from = src ? (const char *)src + done : NULL;
		uint64_t at = offset + done;

		if (at % link->least_bytes || len - done < link->least_bytes) {
			part = clip_to_unit(at, len - done, link->least_bytes);
			ticket = write_edge(link, at, from, part);
		} else {
			part = min64(round_down(len - done, link->least_bytes), most);
			ticket = write_blocks(link, zero ? REQUEST_ZERO : REQUEST_WRITE, at, from,
					      part);
		}
	}
	return ticket;
}

/* A flush covers the writes that were answered before it was sent, whichever thread's they are. */
static bool flush(struct link *link, uint64_t ticket, bool anew)
{
	if (anew || link->flush_covers < ticket) {
		struct request *request = queue_new_request(link, REQUEST_FLUSH, 0, 0);
		uint64_t covers = queue_answered(link);
		uint64_t sent = request ? queue_send(link, request) : 0;

		if (!sent)
			return false;
		link->flush_ticket = sent;
		link->flush_covers = covers;
	}
	return queue_await(link, link->flush_ticket);
}

bool link_fence(struct link *link, uint64_t ticket, bool leftovers, enum fence_site site)
{
	bool durable;

	(void)site;
	pthread_mutex_lock(&link->mutex);
	durable = queue_await(link, min64(ticket, link->last_ticket));
	/* Where there is no flush, no write of ours has gone without FUA. */
	if (durable && link->can_flush && (leftovers || !link->fua))
		durable = flush(link, ticket, leftovers);
	pthread_mutex_unlock(&link->mutex);
	return durable;
}

bool link_flushes_leftovers(const struct link *link)
{
	return link->multi_conn && link->can_flush;
}

void link_outwait(struct link *link, const atomic_bool *cancel)
{
	char byte;

	if (!atomic_load(&link->heard_ns) && !link_read(link, 0, &byte, sizeof(byte)))
		return;
	while (monotonic_ns() - atomic_load(&link->heard_ns) < min64(link->timeout_ns, GRACE_NS) &&
	       !(cancel && atomic_load(cancel)))
		(void)poll(NULL, 0, NAP_MS);
}

/* A server without multi-conn may cache each connection's writes apart, and store them late. */
static bool may_land_late(const struct link *link)
{
	return link->unanswered ||
	       (!link->multi_conn && !link->fua && link->write_ticket > link->flush_covers);
}

enum drain_result link_drain(struct link *link, uint64_t wait_ms)
{
	uint64_t deadline_ns = monotonic_ns() + wait_ms * MS_NS;
	enum drain_result rest = DRAIN_BUSY;

	pthread_mutex_lock(&link->mutex);
	while (link->count && queue_poll(link, deadline_ns))
		;
	if (!link->count && !link->polling) {
		queue_hang_up(link, 0);
		rest = may_land_late(link) ? DRAIN_UNSURE : DRAIN_DONE;
	}
	pthread_mutex_unlock(&link->mutex);
	return rest;
}
