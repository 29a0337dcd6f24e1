/* SPDX-License-Identifier: BSD-3-Clause */
/* Who may use the member: one writer, which holds the reservation, or any readers. */
#include <inttypes.h>

#include "member/reserve.h"
#include "target/target.h"

static void welcome(struct pmraid_target *target, struct session *session, enum wire_status status,
		    struct window window)
{
	const struct served *served = &target->served;
	const struct hello *hello = &session->hello;
	struct welcome answer = { status, session_flags(target, session),
				  status ? 0 : served->member->bytes, window, served->reservation };
	bool stays = !status && hello->role != ROLE_TAKE_OVER;

	session_send(session, welcome_encode(link_outbox(session->link, 0), &answer));
	session_enter(session, stays ? SESSION_SERVING : SESSION_LEAVING);
	session->holds = stays && hello->role != ROLE_INSPECT;
	if (status)
		target_log_refusal(target, session->peer, status_text(status));
	else if (hello->role == ROLE_WRITE)
		target_log(target, "%s at %s is writing, by the %s method", hello->claim.initiator,
			   session->peer, hello->appliance ? "appliance" : "general-purpose");
}

static void refuse_session(struct pmraid_target *target, struct session *session,
			   enum wire_status status)
{
	welcome(target, session, status, (struct window){ 0 });
}

static bool is_in_use(const struct pmraid_target *target)
{
	for_each_session (session, target)
		if (session->holds || session->state == SESSION_SERVING)
			return true;
	return false;
}

/* Something may have taken the place of a member that is lost or deleted. */
static void look_at_member(struct pmraid_target *target)
{
	struct served *served = &target->served;

	target_check_member(target);
	if ((!served_is_lost(served) && !served->deleted) || is_in_use(target))
		return;
	served->was_lost |= served_is_lost(served);
	served_close(served);
	if (served_open(served))
		target_log_refusal(target, "to serve the member", pmraid_errormsg());
	else
		target_log(target, "opened %s again", served->path);
	target->loss_logged = false;
}

static enum wire_status take_over(struct pmraid_target *target, const struct session *session)
{
	struct served *served = &target->served;
	int rc = reservation_take_over(served->member, &served->reservation,
				       session->hello.claim.initiator);

	if (rc)
		return rc == -ENODATA ? STATUS_NO_VOLUME : STATUS_MEMBER_LOST;
	target_log(target, "%s at %s has taken over; the generation is %" PRIu64,
		   served->reservation.initiator, session->peer,
		   served->reservation.tenure.generation);
	for_each_session (other, target)
		if (other->holds && other->state == SESSION_SERVING)
			session_dismiss(target, other, STATUS_SUPERSEDED);
	return STATUS_OK;
}

void session_greet(struct pmraid_target *target, struct session *session)
{
	char *inbox = link_inbox(session->link, session->taken++);
	enum wire_status status = STATUS_OK;

	if (!hello_decode(inbox, session->completions.lengths[0], &session->hello)) {
		refuse_session(target, session, STATUS_BAD_REQUEST);
		return;
	}
	(void)link_offer(session->link, inbox);
	look_at_member(target);
	if (served_is_lost(&target->served))
		status = STATUS_MEMBER_LOST;
	else if (session->hello.role == ROLE_TAKE_OVER)
		status = take_over(target, session);
	if (status)
		refuse_session(target, session, status);
	else
		session_enter(session, SESSION_WAITING);
}

static enum wire_status check_reservation(const struct reservation *held,
					  const struct reservation *claim)
{
	if (!*held->initiator)
		return STATUS_OK;
	if (claim->tenure.id == held->tenure.id &&
	    claim->tenure.generation < held->tenure.generation)
		return STATUS_SUPERSEDED;
	return strcmp(claim->initiator, held->initiator) ? STATUS_RESERVED : STATUS_OK;
}

static bool is_in_the_way(const struct session *other, const struct session *session)
{
	switch (session->hello.role) {
	case ROLE_TAKE_OVER:
		return other->holds && other->state == SESSION_LEAVING;
	case ROLE_WRITE:
		return other->holds;
	default:
		return session->hello.role == ROLE_READ && other->holds &&
		       other->hello.role == ROLE_WRITE;
	}
}

/*
 * A holder may have died, or have given up its connection and be this very caller. So it counts
 * only once it has answered a probe that was posted after the hello. Return: 0 if there is no other
 * holder; -EBUSY; or -EAGAIN.
 */
static int check_holders(struct pmraid_target *target, const struct session *session)
{
	int rc = 0;

	for_each_session (other, target) {
		if (other == session || !is_in_the_way(other, session))
			continue;
		if (other->state == SESSION_SERVING && other->alive_ns >= session->since_ns)
			return -EBUSY;
		if (other->state == SESSION_SERVING)
			session_probe(other);
		rc = -EAGAIN;
	}
	return rc;
}

static enum wire_status expose(struct pmraid_target *target, struct session *session,
			       struct window *window)
{
	const struct member *member = target->served.member;
	int rc;

	if (member->sync)
		return STATUS_PAGE_CACHE;
	if (member->flush && !(target->flags & PMRAID_TARGET_DDIO_OFF))
		return STATUS_DDIO;
	rc = link_expose(session->link, member->base, member->bytes, window);
	return !rc ? STATUS_OK : rc == -ENOMEM ? STATUS_MEMLOCK : STATUS_CANNOT_REGISTER;
}

void session_admit(struct pmraid_target *target, struct session *session)
{
	const struct hello *hello = &session->hello;
	enum wire_status status = served_is_lost(&target->served) ? STATUS_MEMBER_LOST : STATUS_OK;
	struct window window = { 0 };
	int rc;

	if (!status && hello->role == ROLE_WRITE)
		status = check_reservation(&target->served.reservation, &hello->claim);
	rc = status ? 0 : check_holders(target, session);
	if (rc == -EAGAIN)
		return;
	if (rc)
		status = STATUS_BUSY;
	if (!status && hello->role == ROLE_WRITE && hello->appliance)
		status = expose(target, session, &window);
	welcome(target, session, status, window);
}
