/* SPDX-License-Identifier: BSD-3-Clause */
/* Connecting to a target: the handshake, and then a hello and its welcome. */
#include <stdio.h>
#include <stdlib.h>

#include "base/fork.h"
#include "base/system.h"
#include "member/rdma/initiator.h"
#include "member/rdma/uri.h"

#define CANCEL_CHECK_MS 20
/* A flood of calls can make a target forget a challenge, and it then gives another. */
#define MOST_CALLS 4

static int refuse_answer(const char *path, const struct greeting *answer)
{
	if (greeting_check(answer) || answer->kind == GREETING_WRONG_VERSION)
		return refuse(
			-ENOTSUP,
			"%.768s speaks another version of the protocol; upgrade the older end",
			path);
	switch (answer->kind) {
	case GREETING_WRONG_KEY:
		return refuse(-EACCES,
			      "%.768s has another key; copy the target's key file here byte for "
			      "byte, and restart the target if that file has changed",
			      path);
	case GREETING_FULL:
		return refuse(-ENXIO, "%.768s has all the connections that it can take; try again",
			      path);
	case GREETING_NO_MEMORY:
		return refuse(-ENXIO, "%.768s could not make a connection; see its log", path);
	default:
		return refuse(-ENXIO, "%.768s did not finish the handshake; see its log", path);
	}
}

static bool is_proof_of_target(const struct greeting *ours, const struct greeting *answer,
			       const struct key *key)
{
	return ours->kind == GREETING_PROVE && !greeting_check(answer) &&
	       answer->kind == GREETING_ACCEPT &&
	       !memcmp(answer->nonce, ours->nonce, NONCE_BYTES) &&
	       !memcmp(answer->challenge, ours->challenge, NONCE_BYTES) &&
	       greeting_is_signed(answer, key);
}

static int shake_hands(const char *path, const struct dial *dial, const struct key *key,
		       struct link **link)
{
	struct greeting ours, answer;
	int rc;

	greeting_init(&ours, GREETING_ASK);
	rc = nonce_make(ours.nonce);
	for (unsigned calls = 1; !rc; calls++) {
		answer = ours;
		rc = link_connect(dial, &answer, link);
		if (!rc)
			break;
		if (rc != -ECONNREFUSED)
			return refuse(rc, "%.400s cannot be used: %.600s", path, pmraid_errormsg());
		if (greeting_check(&answer) || answer.kind != GREETING_CHALLENGE ||
		    calls == MOST_CALLS)
			return refuse_answer(path, &answer);
		ours.kind = GREETING_PROVE;
		memcpy(ours.challenge, answer.challenge, NONCE_BYTES);
		rc = greeting_sign(&ours, key);
	}
	if (rc || is_proof_of_target(&ours, &answer, key))
		return rc;
	return refuse(-EACCES, "what answers at %.768s does not have the key; check the address",
		      path);
}

/* The hello's own completion is waited for too, so that request 1 is the next to complete. */
static int await_welcome(struct initiator *initiator, const char *path, const struct dial *dial)
{
	struct completions *completions = &initiator->completions;
	struct pollfd fds[LINK_FDS];

	for (;;) {
		bool late = monotonic_ns() >= dial->deadline_ns ||
			    (dial->cancel && atomic_load(dial->cancel));

		link_arm(initiator->link);
		link_poll(initiator->link, completions);
		if (completions->received && (completions->sent || completions->broken))
			return 0;
		if (completions->broken || late)
			return refuse(-ENXIO, "%.768s %s; check its pmraid-target", path,
				      late ? "did not answer in time" : "broke off the connection");
		link_fds(initiator->link, fds);
		(void)poll(fds, LINK_FDS, CANCEL_CHECK_MS);
		link_wake(initiator->link);
	}
}

static int refuse_appliance(const char *path, const char *why)
{
	return refuse(-ENOTSUP,
		      "%.600s cannot use the appliance method: %s, or leave out method=appliance",
		      path, why);
}

static int check_welcome(const char *path, const struct welcome *welcome,
			 const struct connect_opts *how)
{
	const char *holder = welcome->reservation.initiator;

	switch (welcome->status) {
	case STATUS_OK:
		return 0;
	case STATUS_BUSY:
		return refuse(
			-EBUSY,
			"%.768s is in use by a %s; unless the same target is named twice, close "
			"that, or end it with pmraid takeover",
			path, welcome->flags & FLAG_HAS_WRITER ? "writer" : "reader");
	case STATUS_SUPERSEDED:
		if (how->superseded)
			*how->superseded = true;
		return refuse(-ESTALE, "%.768s has been taken over by %s; close the volume", path,
			      holder);
	case STATUS_RESERVED:
		return refuse(-ESTALE,
			      "%.700s is reserved for the initiator %s; write from there, or if "
			      "that is no "
			      "longer the primary, run pmraid takeover here",
			      path, holder);
	case STATUS_NO_VOLUME:
		return refuse(-ENODATA,
			      "%.768s is not a member of a volume, so there is nothing to take "
			      "over; check the address",
			      path);
	case STATUS_PAGE_CACHE:
		return refuse_appliance(path, "its member is in the page cache, which only the "
					      "target can write back; serve a devdax device");
	case STATUS_DDIO:
		return refuse_appliance(
			path,
			"writes could stop in the CPU's cache, which the target's host loses with "
			"its power; switch DDIO off there and give pmraid-target --ddio-off");
	case STATUS_CANNOT_REGISTER:
		return refuse_appliance(path, "its member cannot be registered with the adapter, "
					      "as a file on fsdax cannot; serve a devdax device");
	case STATUS_MEMLOCK:
		return refuse_appliance(path, "the target may not lock as much memory as its "
					      "member has; raise its memlock limit");
	default:
		return refuse(-ENXIO, "the target of %.768s cannot serve its member; see its log",
			      path);
	}
}

static void describe(struct member *member, const struct welcome *welcome)
{
	struct initiator *initiator = initiator_of(member);

	member->persistence = PMRAID_PERSISTENCE_REMOTE;
	member->align = BLOCK_BYTES;
	member->bytes = round_down(min64(welcome->bytes, MAX_MEMBER_BYTES), BLOCK_BYTES);
	member->tenure = welcome->reservation.tenure;
	member->is_volatile = welcome->flags & FLAG_FRAIL;
	if (member->is_volatile)
		member->caveat = "its target's device only passes for persistent memory";
	else if (welcome->flags & FLAG_DRAM)
		member->caveat = "its target keeps it in DRAM, which loses its data with the power";
	initiator->window = welcome->window;
	atomic_store(&initiator->flags, welcome->flags);
}

/* Only a writer is refused, so the others would not know. */
static void note_holder(struct member *member, const char *holder, const char *ours)
{
	struct initiator *initiator = initiator_of(member);

	if (!*holder || !strcmp(holder, ours))
		return;
	(void)snprintf(initiator->caveat, sizeof(initiator->caveat),
		       "%s%sit is reserved for the initiator %s, so %s can write to it only after "
		       "pmraid takeover",
		       member->caveat ? member->caveat : "", member->caveat ? "; " : "", holder,
		       ours);
	member->caveat = initiator->caveat;
}

static int log_in(struct member *member, const struct rdma_uri *uri, const struct dial *dial,
		  const struct connect_opts *how)
{
	struct initiator *initiator = initiator_of(member);
	struct hello hello = { .role = how->takeover			? ROLE_TAKE_OVER
				       : member->access == MEMBER_WRITE ? ROLE_WRITE
				       : member->access == MEMBER_READ	? ROLE_READ
									: ROLE_INSPECT,
			       .appliance = initiator->appliance,
			       .claim.tenure = how->tenure };
	struct link *link = initiator->link;
	struct welcome welcome;
	int rc = link_equip(link);

	if (rc)
		return refuse(rc, "%.400s cannot be used: %.600s", member->path, pmraid_errormsg());
	memcpy(hello.claim.initiator, uri->initiator, INITIATOR_BYTES);
	(void)link_send(link, link_outbox(link, 0), hello_encode(link_outbox(link, 0), &hello));
	rc = await_welcome(initiator, member->path, dial);
	if (rc)
		return rc;
	if (!welcome_decode(link_inbox(link, 0), initiator->completions.lengths[0], &welcome))
		return refuse(-ENXIO, "the target of %.768s broke the protocol; see its log",
			      member->path);
	initiator->taken = initiator->completions.sent = 1;
	(void)link_offer(link, link_inbox(link, 0));
	describe(member, &welcome);
	note_holder(member, welcome.reservation.initiator, uri->initiator);
	return check_welcome(member->path, &welcome, how);
}

static struct initiator *initiator_new(struct member *member, const struct connect_opts *how)
{
	struct initiator *initiator = calloc(1, sizeof(*initiator));
	pthread_condattr_t monotonic;

	if (!initiator)
		return NULL;
	watch_forks();
	initiator->generation = fork_generation;
	initiator->damage = &member->damage;
	initiator->needs_full_copy = &member->needs_full_copy;
	initiator->timeout_ns = how->timeout_ms * MS_NS;
	pthread_mutex_init(&initiator->mutex, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&initiator->progress, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return initiator;
}

int initiator_open(struct member *member, const struct connect_opts *how)
{
	struct initiator *initiator;
	struct rdma_uri uri;
	struct dial dial;
	struct key key;
	int rc = rdma_uri_parse(member->path, &uri);

	if (rc)
		return rc;
	member->backend_data = initiator = initiator_new(member, how);
	if (!initiator)
		return no_memory();
	initiator->appliance = uri.appliance && member->access == MEMBER_WRITE && !how->takeover;
	rc = key_load(uri.key_file, &key);
	if (rc)
		return rc;
	dial = (struct dial){ &uri.address, monotonic_ns() + initiator->timeout_ns, how->cancel,
			      initiator->appliance };
	rc = shake_hands(member->path, &dial, &key, &initiator->link);
	key_forget(&key);
	return rc ? rc : log_in(member, &uri, &dial, how);
}

void initiator_close(struct member *member)
{
	struct initiator *initiator = initiator_of(member);

	if (!initiator || initiator->generation != fork_generation)
		return;
	link_free(initiator->link);
	pthread_cond_destroy(&initiator->progress);
	pthread_mutex_destroy(&initiator->mutex);
	free(initiator);
}
