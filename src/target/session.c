/* SPDX-License-Identifier: BSD-3-Clause */
/* What happens to a session in any state. */
#include "base/system.h"
#include "target/target.h"

void session_enter(struct session *session, enum session_state state)
{
	session->state = state;
	session->since_ns = monotonic_ns();
	session->ticks = 0;
}

/* If the link is broken, its next poll says so. */
void session_send(struct session *session, size_t len)
{
	(void)link_send(session->link, link_outbox(session->link, session->sent++), len);
}

void session_probe(struct session *session)
{
	if (session->probes > session->completions.probes)
		return;
	session->probes++;
	session->ticks = 0;
	session->probed_ns = monotonic_ns();
	(void)link_probe(session->link);
}

void session_dismiss(struct pmraid_target *target, struct session *session, enum wire_status status)
{
	target_log(target, "dismissed %s at %s: %s", session->hello.claim.initiator, session->peer,
		   status_text(status));
	session_send(session, reply_encode(link_outbox(session->link, session->sent),
					   &(struct reply){ .status = status }));
	session_enter(session, SESSION_LEAVING);
}

void session_end(struct pmraid_target *target, struct session *session)
{
	if (session->state == SESSION_SERVING && session->hello.role == ROLE_WRITE)
		target_log(target, "%s at %s has stopped writing", session->hello.claim.initiator,
			   session->peer);
	link_free(session->link);
	*session = (struct session){ .state = SESSION_FREE };
}

unsigned session_flags(const struct pmraid_target *target, const struct session *session)
{
	const struct member *member = target->served.member;
	unsigned flags = target->served.deleted ? FLAG_DELETED : 0;

	if (target->served.was_lost)
		flags |= FLAG_WAS_LOST;
	if (member && member->is_volatile)
		flags |= FLAG_FRAIL;
	else if (member && (member->emulated || member->persistence == PMRAID_PERSISTENCE_VOLATILE))
		flags |= FLAG_DRAM;
	if (member && atomic_load(&member->damage.listed))
		flags |= FLAG_POISONED;
	for_each_session (other, target)
		if (other != session && other->holds)
			flags |=
				other->hello.role == ROLE_WRITE ? FLAG_HAS_WRITER : FLAG_HAS_READER;
	return flags;
}
