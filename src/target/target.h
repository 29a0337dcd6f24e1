/* SPDX-License-Identifier: BSD-3-Clause */
/* A target: one thread that serves one member to the initiators that have its key. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "base/system.h"
#include "fabric/fabric.h"
#include "target/served.h"

#define MOST_SESSIONS 16
#define CHALLENGES 256

enum session_state {
	SESSION_FREE,
	SESSION_NEW,	 /* its hello has yet to come */
	SESSION_WAITING, /* for another session to end, or to show that it is alive */
	SESSION_SERVING,
	SESSION_LEAVING /* it has been told why, and ends once that has been delivered */
};

struct session {
	enum session_state state;
	struct link *link;
	char peer[ADDRESS_TEXT_BYTES];
	struct hello hello;
	bool holds;	   /* it was admitted to read or write, and so keeps out other writers */
	uint64_t since_ns; /* when it came to its state */
	unsigned ticks;	   /* for which it has been waited for */

	struct completions completions;
	uint64_t taken;	 /* messages, with the hello */
	uint64_t sent;	 /* messages, with the welcome */
	uint64_t number; /* of the last request that was carried out */

	uint64_t probes;
	uint64_t probed_ns; /* when the last probe was posted */
	uint64_t alive_ns;  /* and the last one that came back */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the variable */
#define for_each_session(session, target)                                                          \
	for (__typeof__(&(target)->sessions[0]) session = (target)->sessions;                      \
	     (session) < (target)->sessions + MOST_SESSIONS; (session)++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct challenge {
	unsigned char nonce[NONCE_BYTES]; /* the initiator's */
	unsigned char challenge[NONCE_BYTES];
	uint64_t expires_ns; /* 0 once it is used */
};

struct pmraid_target {
	uint64_t flags;
	pmraid_log_fn *log;
	void *log_arg;
	unsigned generation; /* the fork_generation that opened it */
	struct key key;
	struct served served;
	bool loss_logged;
	struct listener *listener;
	struct session sessions[MOST_SESSIONS];

	struct challenge challenges[CHALLENGES];
	unsigned next_challenge;
	uint64_t refusals_ns; /* each refusal that is logged puts this a second further ahead */
	uint64_t unlogged;
};

/* log.c */

void target_log(struct pmraid_target *target, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * target_log() of a refusal, which a peer can cause at will. It logs ten in a row, and then one a
 * second.
 */
void target_log_refusal(struct pmraid_target *target, const char *peer, const char *why);

/* served_check(), which logs once why the member is lost. */
void target_check_member(struct pmraid_target *target);

/* For the log. */
const char *status_text(enum wire_status status);

/* session.c */

void session_enter(struct session *session, enum session_state state);

/* Sends what is in the session's next outbox. */
void session_send(struct session *session, size_t len);

/* Asks whether the initiator is still there, unless that is being asked already. */
void session_probe(struct session *session);

/* Tells a session that is being served why it must end. */
void session_dismiss(struct pmraid_target *target, struct session *session,
		     enum wire_status status);

/* After this, nothing of the session's can change the member. */
void session_end(struct pmraid_target *target, struct session *session);

/* enum member_flags, as this session is to see them. */
unsigned session_flags(const struct pmraid_target *target, const struct session *session);

/*
 * door.c: answers some of the calls that are waiting. Return: 0, or an error that ends the target.
 */
int door_answer(struct pmraid_target *target);

/* admit.c */

/* Takes a new session's hello. A takeover is made at once, and then waits for the others to end. */
void session_greet(struct pmraid_target *target, struct session *session);

/* Welcomes or refuses a waiting session, if it can yet be said which. */
void session_admit(struct pmraid_target *target, struct session *session);

/* requests.c: carries out those that have come, as far as there are outboxes for their replies. */
void session_serve(struct pmraid_target *target, struct session *session);

/* loop.c */

/* Gives each session one turn, and never waits. Return: whether anything happened. */
bool target_work(struct pmraid_target *target);

/* As pmraid_target_serve(). */
int target_loop(struct pmraid_target *target, int stop_fd);

#endif
