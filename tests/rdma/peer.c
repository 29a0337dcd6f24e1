/* SPDX-License-Identifier: BSD-3-Clause */
#include "peer.h"

#include "base/system.h"

void peer_init(struct peer *peer, const struct far *far)
{
	*peer = (struct peer){ 0 };
	assert_ok(address_parse(far->listen.text, strlen(far->listen.text), "", &peer->address));
	assert_ok(key_load(far->key_file.text, &peer->key));
}

void peer_leave(struct peer *peer)
{
	link_free(peer->link);
	peer->link = NULL;
}

enum greeting_kind peer_call(struct peer *peer, struct greeting *greeting)
{
	const struct dial dial = { .address = &peer->address,
				   .deadline_ns =
					   monotonic_ns() + PATIENCE_MS * UINT64_C(1000000) };
	int rc = link_connect(&dial, greeting, &peer->link);

	assert_int_equal(rc, greeting->kind == GREETING_ACCEPT ? 0 : -ECONNREFUSED);
	if (!rc)
		assert_ok(link_equip(peer->link));
	return (enum greeting_kind)greeting->kind;
}

enum greeting_kind peer_prove(struct peer *peer)
{
	struct greeting answer;

	greeting_init(&peer->proof, GREETING_ASK);
	assert_ok(nonce_make(peer->proof.nonce));
	answer = peer->proof;
	assert_int_equal(peer_call(peer, &answer), GREETING_CHALLENGE);
	peer->proof.kind = GREETING_PROVE;
	memcpy(peer->proof.challenge, answer.challenge, NONCE_BYTES);
	assert_ok(greeting_sign(&peer->proof, &peer->key));
	answer = peer->proof;
	return peer_call(peer, &answer);
}

enum wire_status peer_log_in(struct peer *peer, const struct far *far, enum role role)
{
	const struct hello hello = { .role = role,
				     .appliance = !strcmp(far->method, "appliance"),
				     .claim.initiator = "near" };
	char message[MESSAGE_BYTES];
	const char *answer;
	size_t len;

	peer_init(peer, far);
	assert_int_equal(peer_prove(peer), GREETING_ACCEPT);
	peer_send(peer, message, hello_encode(message, &hello));
	len = peer_receive(peer, &answer);
	assert_true(welcome_decode(answer, len, &peer->welcome));
	return peer->welcome.status;
}

void peer_send(struct peer *peer, const void *message, size_t len)
{
	char *outbox = link_outbox(peer->link, peer->sent++);

	memcpy(outbox, message, len);
	(void)link_send(peer->link, outbox, len);
}

size_t peer_receive(struct peer *peer, const char **message)
{
	static char copy[MESSAGE_BYTES];
	struct completions *completions = &peer->completions;
	struct pollfd fds[LINK_FDS];
	char *inbox = link_inbox(peer->link, peer->taken);
	size_t len;

	*message = copy;
	for (;;) {
		link_arm(peer->link);
		link_poll(peer->link, completions);
		if (completions->received > peer->taken)
			break;
		if (completions->broken)
			return 0;
		link_fds(peer->link, fds);
		assert_true(poll(fds, LINK_FDS, PATIENCE_MS) > 0);
		link_wake(peer->link);
	}
	len = completions->lengths[peer->taken++ % RING];
	memcpy(copy, inbox, len);
	(void)link_offer(peer->link, inbox);
	return len;
}

struct reply peer_exchange(struct peer *peer, const void *message, size_t len)
{
	const char *answer;
	struct reply reply;

	peer_send(peer, message, len);
	len = peer_receive(peer, &answer);
	assert_true(reply_decode(answer, len, &reply));
	return reply;
}

size_t make_request(char message[MESSAGE_BYTES], uint64_t number, struct wire_op op)
{
	memset(message, 0x77, MESSAGE_BYTES);
	return request_encode(message, &(struct wire_request){ number, 1, { op } });
}
