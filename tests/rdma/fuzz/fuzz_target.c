/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The input is what callers do to a target: calls, hellos, requests, any bytes, and hanging up.
 * Only a proof gets a link, a writer is alone, and nobody else changes the member.
 */
#include "format/superblock.h"
#include "member/reserve.h"
#include "script.h"
#include "target/target.h"

static struct pmraid_target *target;
static char message[MESSAGE_BYTES];

static struct caller {
	uint64_t number; /* of its last request */
	enum role role;	 /* that its first message asked for */
	bool holds;	 /* it was welcomed as a reader or a writer */
} callers[MOST_LINKS];

static struct caller *caller_of(const struct link *link)
{
	return &callers[link - script.links];
}

static bool is_writer(const struct link *link)
{
	return link->open && caller_of(link)->holds && caller_of(link)->role == ROLE_WRITE;
}

static void check_welcome(struct link *link, const char *bytes, size_t len)
{
	struct caller *caller = caller_of(link);
	struct welcome welcome;

	require(welcome_decode(bytes, len, &welcome));
	require(!link->exposed || (!welcome.status && caller->role == ROLE_WRITE));
	if (welcome.status)
		return;
	fuzz_reached(caller->role == ROLE_TAKE_OVER ? "taken" : "welcomed");
	if (caller->role != ROLE_READ && caller->role != ROLE_WRITE)
		return;
	for (const struct link *other = script.links; other < script.links + MOST_LINKS; other++)
		if (other->open && caller_of(other)->holds)
			require(caller->role == ROLE_READ && !is_writer(other));
	caller->holds = true;
}

static void check_message(struct link *link, const char *bytes, size_t len)
{
	struct reply reply;

	if (link->posted == 1) {
		check_welcome(link, bytes, len);
		return;
	}
	require(reply_decode(bytes, len, &reply) && reply.len <= MOST_DATA_BYTES);
	require(reply.status == STATUS_OK || reply.status == STATUS_BAD_REQUEST ||
		reply.status == STATUS_SUPERSEDED);
	fuzz_reached(reply.status ? "dismissed" : reply.len ? "read" : "stored");
}

static void call(const struct greeting *greeting)
{
	script.greeting = *greeting;
	script.calling = true;
	require(!door_answer(target));
}

static void call_without_the_key(void)
{
	struct greeting greeting;

	greeting_init(&greeting, (enum greeting_kind)take(1));
	take_bytes((char *)&greeting + take(1) % 2 * offsetof(struct greeting, nonce),
		   take(1) % 53);
	if (greeting_is_signed(&greeting, &script.key))
		return;
	call(&greeting);
	require(!script.accepted);
}

static void deliver(struct link *link, size_t len)
{
	struct hello hello;

	if (!link->done.received && hello_decode(message, len, &hello))
		caller_of(link)->role = hello.role;
	link_deliver(link, message, len);
}

static void log_in(uint64_t choice)
{
	struct hello hello = { (enum role)(1 + (choice + 2) % 4), choice & 4,
			       .claim.initiator = "a" };
	struct greeting greeting;

	greeting_init(&greeting, GREETING_ASK);
	call(&greeting);
	greeting = script.greeting;
	greeting.kind = GREETING_PROVE;
	require(!greeting_sign(&greeting, &script.key));
	call(&greeting);
	if (!script.accepted)
		return;
	*caller_of(script.accepted) = (struct caller){ 0 };
	if (choice & 8)
		hello.claim.initiator[0] = 'b';
	if (choice & 16)
		hello.claim.tenure.id = target->served.reservation.tenure.id;
	if (choice < 224) /* else its hello is whatever comes next */
		deliver(script.accepted, hello_encode(message, &hello));
}

static void send_request(struct link *link, uint64_t choice)
{
	struct wire_request request = { .number = ++caller_of(link)->number,
					.count = choice % 4 ? 1 : 1 + choice / 4 % MOST_OPS };
	size_t room = MESSAGE_BYTES - (1 + MOST_OPS) * HEADER_BYTES, len;

	for (struct wire_op *op = request.ops; op < request.ops + request.count; op++) {
		op->kind = (enum op_kind)(1 + take(1) % 4);
		op->offset = take_near(target->served.member->bytes);
		op->len = op->kind == OP_FLUSH ? 0 : (uint32_t)(take_near(MOST_DATA_BYTES) + 1);
		if (op->kind == OP_WRITE) {
			op->len = (uint32_t)min64(op->len, room);
			room -= op->len;
		}
	}
	memset(message, 'x', sizeof(message));
	len = request_encode(message, &request);
	if (choice >= 224)
		message[take(1) % len] = (char)take(1);
	deliver(link, len);
}

/* Whether any caller has asked to write, or to take over. */
static bool may_store(void)
{
	for (const struct link *link = script.links; link < script.links + MOST_LINKS; link++)
		if (link->open && caller_of(link)->role >= ROLE_WRITE)
			return true;
	return false;
}

static void act(void)
{
	uint64_t action = take(1), choice = take(1);
	struct link *link = &script.links[action / 16 % 4];
	size_t len;

	if (action % 16 == 15) {
		call_without_the_key();
	} else if (!link->open || action % 16 == 14) {
		log_in(choice);
	} else if (action % 16 == 13) {
		link->done.broken = true;
	} else if (action % 16 == 12) {
		take_bytes(message, len = choice);
		deliver(link, len);
	} else if (action % 16 >= 10) {
		link->done.sent = link->posted;
		link->done.probes = link->probes;
	} else {
		for (unsigned count = action % 16 == 9 ? RING : 1; count--;)
			send_request(link, choice);
	}
}

static void reset(void)
{
	struct served *served = &target->served;

	for_each_session (session, target)
		session_end(target, session);
	memset(served->member->base, 0, RESERVATION_END);
	memset(served->marks, 0, sizeof(served->marks));
	reservation_load(served->member, &served->reservation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	script_start(data, min64(size, 512));
	if (!target) {
		const struct pmraid_target_opts opts = { .sz = sizeof(opts),
							 .flags = PMRAID_TARGET_DDIO_OFF,
							 .listen = "script:1",
							 .key_file = script.key_file };
		char path[PMRAID_PATH_BYTES];

		script.on_send = check_message;
		script_make_file("member", MIN_MEMBER_BYTES, path);
		require(!pmraid_target_open(&target, path, &opts));
	}
	while (script.left) {
		uint64_t stored = thread_costs.stored_bytes;
		bool allowed;

		act();
		allowed = may_store();
		while (target_work(target))
			;
		require(allowed || thread_costs.stored_bytes == stored);
	}
	require(!served_is_lost(&target->served));
	reset();
	return 0;
}
