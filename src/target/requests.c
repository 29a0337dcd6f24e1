/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying out a session's requests. Those that have come together share a fence and a reply. */
#include "target/target.h"

static void reply(struct pmraid_target *target, struct session *session, enum wire_status status,
		  size_t len)
{
	const struct reply answer = { session->number, status, session_flags(target, session), NULL,
				      len };

	session_send(session, reply_encode(link_outbox(session->link, session->sent), &answer));
}

static enum wire_status serve_read(struct pmraid_target *target, struct session *session,
				   const struct wire_op *op)
{
	char *data = link_outbox(session->link, session->sent) + HEADER_BYTES;
	enum wire_status status = served_read(&target->served, op->offset, data, op->len);

	if (status && status != STATUS_UNREADABLE)
		return status;
	reply(target, session, status, status ? 0 : op->len);
	return STATUS_OK;
}

static enum wire_status serve_stores(struct pmraid_target *target, const struct session *session,
				     const struct wire_request *request)
{
	enum wire_status status = STATUS_OK;

	if (session->hello.role != ROLE_WRITE && request->ops[0].kind != OP_FLUSH)
		return STATUS_BAD_REQUEST;
	for (unsigned i = 0; !status && i < request->count; i++)
		status = served_store(&target->served, &request->ops[i],
				      session->hello.claim.initiator);
	return status;
}

/* The inbox is offered again before the reply, which lets the initiator send another request. */
static enum wire_status serve_next(struct pmraid_target *target, struct session *session,
				   bool *owed)
{
	char *inbox = link_inbox(session->link, session->taken);
	size_t len = session->completions.lengths[session->taken++ % RING];
	enum wire_status status = STATUS_OK;
	struct wire_request request;

	if (served_is_lost(&target->served))
		return STATUS_MEMBER_LOST;
	if (!request_decode(inbox, len, target->served.member->bytes, &request) ||
	    request.number <= session->number)
		return STATUS_BAD_REQUEST;
	session->number = request.number;
	*owed = request.ops[0].kind != OP_READ;
	if (*owed)
		status = serve_stores(target, session, &request);
	(void)link_offer(session->link, inbox);
	return *owed ? status : serve_read(target, session, &request.ops[0]);
}

void session_serve(struct pmraid_target *target, struct session *session)
{
	enum wire_status status = STATUS_OK, fenced;
	bool owed = false;

	target->served.cleared = false;
	served_check_marks(&target->served);
	/* One outbox is always left for a parting reply. */
	while (!status && session->taken < session->completions.received &&
	       session->sent - session->completions.sent < WINDOW) {
		status = serve_next(target, session, &owed);
		/*
		 * The adapter would go on writing to the old pages, so not even a later read may
		 * answer this request. The next connection registers the new.
		 */
		if (!status && target->served.cleared && session->hello.appliance)
			status = STATUS_POISON;
	}
	fenced = served_fence(&target->served);
	if (status || fenced)
		session_dismiss(target, session, status ? status : fenced);
	else if (owed)
		reply(target, session, STATUS_OK, 0);
}
