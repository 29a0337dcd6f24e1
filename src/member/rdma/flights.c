/* SPDX-License-Identifier: BSD-3-Clause */
/* The requests in flight to a target: posting them, and waiting for their answers. */
#include "base/system.h"
#include "member/rdma/initiator.h"

#define BROKE_PROTOCOL "has a target that broke the protocol"

static bool is_dead(const struct initiator *initiator)
{
	return damage_is_fatal(initiator->damage) || !initiator->link;
}

void flights_abandon(struct initiator *initiator, const char *cause)
{
	damage_kill(initiator->damage, cause);
	if (initiator->link && initiator->sleeping) {
		link_break(initiator->link);
	} else {
		link_free(initiator->link);
		initiator->link = NULL;
	}
	pthread_cond_broadcast(&initiator->progress);
}

static struct flight *flight_of(struct initiator *initiator, uint64_t number)
{
	return &initiator->flights[number % RING];
}

static const char *cause_of_parting(struct initiator *initiator, enum wire_status status)
{
	switch (status) {
	case STATUS_SUPERSEDED:
		atomic_store(&initiator->damage->superseded, true);
		return "was taken over";
	case STATUS_MEMBER_LOST:
		/* It may have been cut short, and be as long as ever when it is back. */
		atomic_store(initiator->needs_full_copy, true);
		return "was lost by its target";
	case STATUS_POISON:
		return "met poison on its target";
	case STATUS_NO_SPACE:
		return "ran out of space on its target";
	default:
		return BROKE_PROTOCOL;
	}
}

/* Return: NULL, or why the member must die. */
static const char *take_reply(struct initiator *initiator, const char *inbox, size_t len)
{
	struct flight *flight;
	struct reply reply;

	if (!reply_decode(inbox, len, &reply))
		return BROKE_PROTOCOL;
	if (reply.status != STATUS_OK && reply.status != STATUS_UNREADABLE)
		return cause_of_parting(initiator, reply.status);
	if (reply.number <= max64(initiator->replied, initiator->answered) ||
	    reply.number > initiator->posted)
		return BROKE_PROTOCOL;
	/* Each read has a reply of its own. */
	for (uint64_t n = max64(initiator->replied, initiator->answered) + 1; n < reply.number; n++)
		if (flight_of(initiator, n)->fetch)
			return BROKE_PROTOCOL;
	flight = flight_of(initiator, reply.number);
	if (flight->is_put ||
	    (reply.status == STATUS_OK ? reply.len != flight->len : !flight->fetch))
		return BROKE_PROTOCOL;
	if (reply.status == STATUS_UNREADABLE)
		flight->fetch->failed = true;
	else if (flight->fetch)
		memcpy(flight->place, reply.data, reply.len);
	initiator->replied = reply.number;
	atomic_store_explicit(&initiator->flags, reply.flags, memory_order_relaxed);
	return NULL;
}

static bool is_answered(struct initiator *initiator, uint64_t number)
{
	return flight_of(initiator, number)->is_put ? number < initiator->completions.sent
						    : number <= initiator->replied;
}

/* A parting reply is taken before a broken link is acted on, since it says why. */
static void take_completions(struct initiator *initiator)
{
	struct completions *completions = &initiator->completions;
	const char *cause = NULL;

	if (!link_poll(initiator->link, completions) && initiator->taken == completions->received &&
	    !completions->broken)
		return;
	for (; !cause && initiator->taken < completions->received; initiator->taken++) {
		char *inbox = link_inbox(initiator->link, initiator->taken);

		cause = take_reply(initiator, inbox, completions->lengths[initiator->taken % RING]);
		(void)link_offer(initiator->link, inbox);
	}
	while (initiator->answered < initiator->posted &&
	       is_answered(initiator, initiator->answered + 1))
		initiator->answered++;
	if (cause || completions->broken)
		flights_abandon(initiator, cause ? cause : "lost its connection");
	else
		pthread_cond_broadcast(&initiator->progress);
}

/* Up to here, requests are answered and their outboxes are free. */
static uint64_t finished(const struct initiator *initiator)
{
	return min64(initiator->answered, initiator->completions.sent - 1);
}

static void sleep_on_link(struct initiator *initiator, uint64_t until_ns, uint64_t now)
{
	uint64_t sent = initiator->completions.sent, taken = initiator->taken;
	struct pollfd fds[LINK_FDS];

	link_arm(initiator->link);
	take_completions(initiator);
	if (is_dead(initiator) || sent != initiator->completions.sent || taken != initiator->taken)
		return;
	link_fds(initiator->link, fds);
	initiator->sleeping = true;
	pthread_mutex_unlock(&initiator->mutex);
	(void)poll(fds, LINK_FDS, (int)((until_ns - now) / MS_NS + 1));
	pthread_mutex_lock(&initiator->mutex);
	initiator->sleeping = false;
	link_wake(initiator->link);
	pthread_cond_broadcast(&initiator->progress);
}

static void pause_for(struct initiator *initiator, uint64_t began, uint64_t until_ns, uint64_t now)
{
	if (!spin_is_over(&initiator->spin, began, now)) {
		pthread_mutex_unlock(&initiator->mutex);
		spin_pause(&initiator->spin, began, now);
		pthread_mutex_lock(&initiator->mutex);
	} else if (initiator->sleeping) {
		struct timespec until = { (time_t)(until_ns / SECOND_NS),
					  (long)(until_ns % SECOND_NS) };

		(void)pthread_cond_timedwait(&initiator->progress, &initiator->mutex, &until);
	} else {
		sleep_on_link(initiator, until_ns, now);
	}
}

static bool has_room(const struct initiator *initiator, uint64_t unused)
{
	(void)unused;
	return initiator->posted - finished(initiator) < WINDOW;
}

static bool has_answer(const struct initiator *initiator, uint64_t number)
{
	return initiator->answered >= number;
}

static bool await(struct initiator *initiator,
		  bool (*is_done)(const struct initiator *initiator, uint64_t number),
		  uint64_t number)
{
	uint64_t began = 0;

	while (!is_dead(initiator) && !is_done(initiator, number)) {
		/*
		 * The clock is read first, so that a thread that was held up does not blame the
		 * target.
		 */
		uint64_t now = monotonic_ns();
		uint64_t deadline_ns;

		began = began ? began : now;
		take_completions(initiator);
		if (is_dead(initiator) || is_done(initiator, number))
			break;
		deadline_ns = flight_of(initiator, finished(initiator) + 1)->deadline_ns;
		if (now >= deadline_ns)
			flights_abandon(initiator, "did not answer in time");
		else
			pause_for(initiator, began, deadline_ns, now);
	}
	if (!is_dead(initiator))
		return true;
	flights_abandon(initiator, "was let go"); /* a dead member keeps its first cause */
	return false;
}

bool flights_await_room(struct initiator *initiator)
{
	return await(initiator, has_room, 0);
}

bool flights_await(struct initiator *initiator, uint64_t number)
{
	return await(initiator, has_answer, number);
}

void flights_post(struct initiator *initiator)
{
	struct wire_request *request = &initiator->draft;
	uint64_t number = request->number = ++initiator->posted;
	char *outbox = link_outbox(initiator->link, number);
	struct flight *flight = flight_of(initiator, number);

	/* If the link is broken, the wait for the answer finds that out. */
	if (flight->is_put)
		(void)link_put(initiator->link, outbox, request, initiator->window);
	else
		(void)link_send(initiator->link, outbox, request_encode(outbox, request));
	flight->deadline_ns = monotonic_ns() + initiator->timeout_ns;
	request->count = 0;
	initiator->draft_bytes = 0;
}
