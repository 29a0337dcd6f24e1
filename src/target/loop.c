/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A target's one thread: it polls while there is work, and sleeps when there has been none for a
 * while.
 */
#include "base/system.h"
#include "fabric/spin.h"
#include "target/target.h"

/* How often a busy target looks for calls, and for connections that have ended. */
#define LOOK_NS (MS_NS)
#define TICK_NS (SECOND_NS / 4)
/* These are in ticks, so that a target that was held up does not blame its peers. */
#define SILENT_TICKS 40
#define PARTING_TICKS 4
#define IDLE_PROBE_NS (5 * SECOND_NS)

/* Return: whether anything happened. */
static bool work(struct pmraid_target *target, struct session *session)
{
	struct completions *completions = &session->completions;
	enum session_state before = session->state;
	bool changed = link_poll(session->link, completions);

	if (completions->probes == session->probes)
		session->alive_ns = session->probed_ns;
	if (completions->broken ||
	    (before == SESSION_LEAVING && completions->sent == session->sent)) {
		session_end(target, session);
		return true;
	}
	if (session->state == SESSION_NEW && completions->received)
		session_greet(target, session);
	if (session->state == SESSION_WAITING)
		session_admit(target, session);
	if (session->state == SESSION_SERVING && session->taken < completions->received)
		session_serve(target, session);
	return changed || session->state != before;
}

bool target_work(struct pmraid_target *target)
{
	bool busy = false;

	for_each_session (session, target)
		if (session->state != SESSION_FREE)
			busy |= work(target, session);
	return busy;
}

/* Whether the initiator has long owed its hello, or its adapter an acknowledgement. */
static bool has_kept_us_waiting(struct session *session)
{
	if (session->state == SESSION_LEAVING)
		return ++session->ticks > PARTING_TICKS;
	return (session->state == SESSION_NEW || session->probes > session->completions.probes) &&
	       ++session->ticks > SILENT_TICKS;
}

static void tick(struct pmraid_target *target, uint64_t now)
{
	target_check_member(target);
	for_each_session (session, target) {
		bool is_serving = session->state == SESSION_SERVING;

		if (has_kept_us_waiting(session))
			session_end(target, session);
		else if (is_serving && served_is_lost(&target->served))
			session_dismiss(target, session, STATUS_MEMBER_LOST);
		else if (is_serving &&
			 now > max64(session->probed_ns, session->since_ns) + IDLE_PROBE_NS)
			session_probe(session);
	}
}

/* Return: 0; 1 if the target is to stop; or an error. */
static int look(struct pmraid_target *target, int stop_fd, int wait_ms)
{
	struct pollfd fds[2 + MOST_SESSIONS * LINK_FDS] = {
		{ stop_fd, POLLIN, 0 }, { listener_fd(target->listener), POLLIN, 0 }
	};
	struct pollfd *next = fds + 2;

	for_each_session (session, target) {
		if (session->state != SESSION_FREE) {
			link_fds(session->link, next);
			next += LINK_FDS;
		}
	}
	if (poll(fds, (nfds_t)(next - fds), wait_ms) <= 0)
		return 0;
	if (fds[0].revents & POLLNVAL)
		return refuse(-EBADF, "descriptor %d is not open; pass one that is, or -1",
			      stop_fd);
	if (fds[0].revents)
		return 1;
	next = fds + 2;
	for_each_session (session, target) {
		if (session->state == SESSION_FREE)
			continue;
		if (next[0].revents || next[1].revents)
			link_wake(session->link);
		next += LINK_FDS;
	}
	return fds[1].revents ? door_answer(target) : 0;
}

/* Return: false if work came meanwhile. */
static bool prepare_to_sleep(struct pmraid_target *target)
{
	for_each_session (session, target)
		if (session->state != SESSION_FREE)
			link_arm(session->link);
	return !target_work(target);
}

int target_loop(struct pmraid_target *target, int stop_fd)
{
	uint64_t busy_ns = 0, looked_ns = 0, ticked_ns = 0;
	struct spin spin = { 0 };
	int rc = 0;

	while (!rc) {
		bool busy = target_work(target);
		uint64_t now = monotonic_ns();
		bool sleeps;

		if (now - ticked_ns >= TICK_NS) {
			tick(target, ticked_ns = now);
			continue;
		}
		sleeps = !busy && spin_is_over(&spin, busy_ns, now);
		if (busy || (sleeps && !prepare_to_sleep(target))) {
			busy_ns = now;
			sleeps = false;
		}
		if (sleeps || now - looked_ns >= LOOK_NS) {
			rc = look(target, stop_fd, sleeps ? (int)(TICK_NS / MS_NS) : 0);
			looked_ns = now;
		} else {
			spin_pause(&spin, busy_ns, now);
		}
	}
	return rc < 0 ? rc : 0;
}
