/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side of the handshake. Until it is over, a caller costs only a place in a ring. */
#include "base/system.h"
#include "target/target.h"

#define CHALLENGE_NS (10 * SECOND_NS)
/* Then the sessions have their turn, so that a flood of calls cannot starve them. */
#define CALLS_AT_ONCE 4

static void reject(struct pmraid_target *target, enum greeting_kind kind, const char *peer,
		   const char *why)
{
	struct greeting answer;

	greeting_init(&answer, kind);
	listener_reject(target->listener, &answer);
	target_log_refusal(target, peer, why);
}

static void send_challenge(struct pmraid_target *target, const struct greeting *call,
			   const char *peer)
{
	struct challenge *challenge = &target->challenges[target->next_challenge++ % CHALLENGES];
	struct greeting answer;

	greeting_init(&answer, GREETING_CHALLENGE);
	if (nonce_make(answer.challenge)) {
		reject(target, GREETING_NO_MEMORY, peer, pmraid_errormsg());
		return;
	}
	memcpy(challenge->nonce, call->nonce, NONCE_BYTES);
	memcpy(challenge->challenge, answer.challenge, NONCE_BYTES);
	challenge->expires_ns = monotonic_ns() + CHALLENGE_NS;
	listener_reject(target->listener, &answer);
}

static bool use_challenge(struct pmraid_target *target, const struct greeting *call)
{
	uint64_t now = monotonic_ns();

	for (struct challenge *at = target->challenges; at < target->challenges + CHALLENGES;
	     at++) {
		if (now < at->expires_ns && !memcmp(at->nonce, call->nonce, NONCE_BYTES) &&
		    !memcmp(at->challenge, call->challenge, NONCE_BYTES)) {
			at->expires_ns = 0;
			return true;
		}
	}
	return false;
}

static struct session *free_session(struct pmraid_target *target)
{
	for_each_session (session, target)
		if (session->state == SESSION_FREE)
			return session;
	return NULL;
}

static void let_in(struct pmraid_target *target, const struct greeting *call,
		   const char peer[ADDRESS_TEXT_BYTES])
{
	struct session *session = free_session(target);
	struct greeting answer = *call, failure;

	answer.kind = GREETING_ACCEPT;
	greeting_init(&failure, GREETING_NO_MEMORY);
	if (!session) {
		reject(target, GREETING_FULL, peer, "there are 16 connections already");
	} else if (greeting_sign(&answer, &target->key)) {
		reject(target, GREETING_NO_MEMORY, peer, pmraid_errormsg());
	} else if (listener_accept(target->listener, &answer, &failure, &session->link)) {
		target_log_refusal(target, peer, pmraid_errormsg());
	} else {
		memcpy(session->peer, peer, ADDRESS_TEXT_BYTES);
		session_enter(session, SESSION_NEW);
	}
}

int door_answer(struct pmraid_target *target)
{
	for (unsigned calls = 0; calls < CALLS_AT_ONCE; calls++) {
		char peer[ADDRESS_TEXT_BYTES] = "";
		struct greeting call;
		int rc = listener_next(target->listener, &call, peer);

		if (rc)
			return rc == -EAGAIN ? 0 : rc;
		if (greeting_check(&call) ||
		    (call.kind != GREETING_ASK && call.kind != GREETING_PROVE))
			reject(target, GREETING_WRONG_VERSION, peer,
			       "it speaks another protocol, or version");
		else if (call.kind == GREETING_PROVE && !greeting_is_signed(&call, &target->key))
			reject(target, GREETING_WRONG_KEY, peer, "it has another key");
		else if (call.kind == GREETING_ASK || !use_challenge(target, &call))
			send_challenge(target, &call, peer);
		else
			let_in(target, &call, peer);
	}
	return 0;
}
