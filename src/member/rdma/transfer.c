/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads, writes and fences of any shape, as the requests that a target takes. */
#include <stdlib.h>

#include "base/cancel.h"
#include "member/rdma/initiator.h"

#define READ_AT_ONCE_BYTES (WINDOW * MOST_DATA_BYTES)
/* Of the reads that all threads have started and not finished. */
#define MOST_EARLY_BYTES (4 * MIB)

/*
 * Posts the draft, if there is one, and makes room for another. Return: false if the member is
 * dead.
 */
static bool begin_request(struct initiator *initiator)
{
	/* Another thread may start a draft while this one waits for room. */
	while (flights_await_room(initiator)) {
		if (!initiator->draft.count)
			return true;
		flights_post(initiator);
	}
	return false;
}

/* Return: the request's number; 0 if the member is dead. */
static uint64_t post_alone(struct initiator *initiator, struct wire_op op, struct flight flight)
{
	if (!begin_request(initiator))
		return 0;
	initiator->flights[(initiator->posted + 1) % RING] = flight;
	initiator->draft.ops[initiator->draft.count++] = op;
	flights_post(initiator);
	return initiator->posted;
}

static struct fetch *ask(struct initiator *initiator, uint64_t offset, size_t len)
{
	struct fetch *fetch = malloc(sizeof(*fetch) + len);

	if (!fetch)
		return NULL;
	fetch->last = 0;
	fetch->failed = false;
	pthread_mutex_lock(&initiator->mutex);
	for (size_t done = 0, part; done < len; done += part) {
		part = min64(len - done, MOST_DATA_BYTES);
		fetch->last = post_alone(
			initiator, (struct wire_op){ OP_READ, (uint32_t)part, offset + done, NULL },
			(struct flight){
				.fetch = fetch, .place = fetch->bytes + done, .len = part });
	}
	pthread_mutex_unlock(&initiator->mutex);
	return fetch;
}

/* No reply is taken once the member is dead, so the fetch can then be freed unanswered. */
static bool collect(struct initiator *initiator, struct fetch *fetch, void *buf, size_t len)
{
	bool whole;

	pthread_mutex_lock(&initiator->mutex);
	whole = flights_await(initiator, fetch->last) && !fetch->failed;
	pthread_mutex_unlock(&initiator->mutex);
	if (whole)
		memcpy(buf, fetch->bytes, len);
	free(fetch);
	return whole;
}

bool initiator_read(const struct member *member, uint64_t offset, void *buf, size_t len)
{
	DEFER_CANCELLATION();
	struct initiator *initiator = initiator_of(member);

	for (size_t done = 0, part; done < len; done += part) {
		struct fetch *fetch;

		part = min64(len - done, READ_AT_ONCE_BYTES);
		fetch = ask(initiator, offset + done, part);
		/*
		 * The member can catch up later; a block that passed for unreadable might be given
		 * up.
		 */
		if (!fetch)
			damage_kill(initiator->damage, "could not be read, for want of memory");
		if (!fetch || !collect(initiator, fetch, (char *)buf + done, part))
			return false;
	}
	return !damage_is_fatal(initiator->damage);
}

void *initiator_read_start(const struct member *member, uint64_t offset, size_t len)
{
	DEFER_CANCELLATION();
	struct initiator *initiator = initiator_of(member);
	struct fetch *fetch = NULL;

	if (atomic_fetch_add(&initiator->early_bytes, len) + len <= MOST_EARLY_BYTES)
		fetch = ask(initiator, offset, len);
	if (!fetch)
		atomic_fetch_sub(&initiator->early_bytes, len);
	return fetch;
}

bool initiator_read_finish(const struct member *member, void *sent, uint64_t offset, void *buf,
			   size_t len)
{
	DEFER_CANCELLATION();
	struct initiator *initiator = initiator_of(member);

	(void)offset;
	atomic_fetch_sub(&initiator->early_bytes, len);
	return collect(initiator, sent, buf, len);
}

/*
 * Whether a write must go through the target's program even by the appliance method. That keeps the
 * reservation in step with the superblocks, and clears a bad block when all of it is written.
 */
static bool concerns_target(const struct initiator *initiator, uint64_t offset, size_t len)
{
	return offset < 2 * SUPERBLOCK_BYTES ||
	       (offset >= RESERVATION_OFFSET && offset < RESERVATION_END) ||
	       (len == BLOCK_BYTES &&
		atomic_load_explicit(&initiator->flags, memory_order_relaxed) & FLAG_POISONED);
}

/*
 * The adapter carries a put out at once, and the target's program a request later. So that they
 * stay in order, a write by request is answered before its caller can go on to a put.
 */
static uint64_t keep_order(struct initiator *initiator, uint64_t number)
{
	if (!initiator->appliance || !number)
		return number;
	if (number > initiator->posted)
		flights_post(initiator);
	return flights_await(initiator, number) ? number : 0;
}

static bool draft_takes(struct initiator *initiator, size_t len, bool is_put)
{
	return initiator->draft.count && initiator->draft.count < MOST_OPS &&
	       initiator->draft_bytes + len <= MOST_DATA_BYTES &&
	       initiator->flights[(initiator->posted + 1) % RING].is_put == is_put;
}

/* Adds bytes of one block to the draft. Return: its number; 0 if the member is dead. */
static uint64_t gather(struct initiator *initiator, uint64_t offset, const char *bytes, size_t len)
{
	bool is_put = initiator->appliance && !concerns_target(initiator, offset, len);
	struct wire_request *draft = &initiator->draft;
	struct wire_op *last;
	char *place;

	if (!initiator->link || !draft_takes(initiator, len, is_put)) {
		if (!begin_request(initiator))
			return 0;
		initiator->flights[(initiator->posted + 1) % RING] =
			(struct flight){ .is_put = is_put };
	}
	last = draft->count ? &draft->ops[draft->count - 1] : NULL;
	if (!last || last->offset + last->len != offset)
		last = NULL;
	place = link_outbox(initiator->link, initiator->posted + 1) +
		(1 + draft->count + !last) * HEADER_BYTES + initiator->draft_bytes;
	if (last)
		last->len += (uint32_t)len;
	else
		draft->ops[draft->count++] =
			(struct wire_op){ OP_WRITE, (uint32_t)len, offset, place };
	memcpy(place, bytes, len);
	initiator->draft_bytes += len;
	return is_put ? initiator->posted + 1 : keep_order(initiator, initiator->posted + 1);
}

/*
 * A write leaves at once if the link is idle, so that its round trip overlaps the local stores.
 * Those that follow share a request, which leaves when it is full or at a fence, and waits for no
 * answer.
 */
static uint64_t write_block(struct initiator *initiator, uint64_t offset, const char *src,
			    size_t len, bool is_last)
{
	char bytes[BLOCK_BYTES]; /* the caller's buffer may fault, so no lock is held to read it */
	uint64_t number;

	if (src)
		memcpy(bytes, src, len);
	else
		memset(bytes, 0, len);
	pthread_mutex_lock(&initiator->mutex);
	number = gather(initiator, offset, bytes, len);
	if (number > initiator->posted && ((is_last && initiator->answered == initiator->posted) ||
					   initiator->draft_bytes == MOST_DATA_BYTES))
		flights_post(initiator);
	pthread_mutex_unlock(&initiator->mutex);
	return number;
}

static uint64_t write_zeros(struct initiator *initiator, uint64_t offset, size_t len)
{
	uint64_t number;

	pthread_mutex_lock(&initiator->mutex);
	number = post_alone(initiator, (struct wire_op){ OP_ZERO, (uint32_t)len, offset, NULL },
			    (struct flight){ 0 });
	number = keep_order(initiator, number);
	pthread_mutex_unlock(&initiator->mutex);
	return number;
}

/* The ticket of a write of no bytes, which must stand for all those before it. */
static uint64_t latest_ticket(struct initiator *initiator)
{
	uint64_t ticket;

	pthread_mutex_lock(&initiator->mutex);
	ticket = initiator->posted + 1;
	pthread_mutex_unlock(&initiator->mutex);
	return ticket;
}

uint64_t initiator_write(struct member *member, uint64_t offset, const void *src, size_t len)
{
	DEFER_CANCELLATION();
	struct initiator *initiator = initiator_of(member);
	uint64_t ticket = !damage_is_fatal(initiator->damage);

	if (ticket && !len)
		return latest_ticket(initiator);
	for (size_t done = 0, part; ticket && done < len; done += part) {
		uint64_t at = offset + done;

		if (!src && !(at % BLOCK_BYTES) && len - done >= MOST_DATA_BYTES) {
			part = min64(round_down(len - done, BLOCK_BYTES), MOST_ZERO_BYTES);
			ticket = write_zeros(initiator, at, part);
		} else {
			part = clip_to_unit(at, len - done, BLOCK_BYTES);
			ticket = write_block(initiator, at, src ? (const char *)src + done : NULL,
					     part, done + part == len);
		}
	}
	return ticket;
}

bool initiator_fence(struct member *member, uint64_t ticket, bool leftovers, enum fence_site site)
{
	struct initiator *initiator = initiator_of(member);
	bool durable;

	(void)site;
	pthread_mutex_lock(&initiator->mutex);
	if (leftovers)
		ticket = post_alone(initiator, (struct wire_op){ .kind = OP_FLUSH },
				    (struct flight){ 0 });
	else if (ticket > initiator->posted && initiator->draft.count && initiator->link)
		flights_post(initiator);
	durable = flights_await(initiator, min64(ticket, initiator->posted));
	pthread_mutex_unlock(&initiator->mutex);
	return durable;
}
