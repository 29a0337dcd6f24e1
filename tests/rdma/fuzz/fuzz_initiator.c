/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The input is an initiator's work, and all that its target answers. A read that succeeds has the
 * bytes that were sent for it, and a fence succeeds only once its writes have been answered.
 */
#include <stdio.h>

#include "member/backend.h"
#include "script.h"

#define MEMBER_BYTES (32 * MIB)
#define MOST_IO_BYTES (40 * MOST_DATA_BYTES)

static char message[MESSAGE_BYTES], pattern[MOST_IO_BYTES + 251], buffer[MOST_IO_BYTES];

static struct {
	bool signed_in, said_hello;
	struct wire_op asked[RING]; /* the first op of each request that was a message */
	uint64_t replied;	    /* the highest number in a reply that said all was well */
	uint64_t last_write, last_put;
} far;

static const char *bytes_at(uint64_t offset)
{
	return pattern + offset % 251;
}

static bool answer(struct greeting *greeting)
{
	bool accepts = greeting->kind == GREETING_PROVE;
	struct greeting right;

	greeting->kind = accepts ? GREETING_ACCEPT : GREETING_CHALLENGE;
	require(!greeting_sign(greeting, &script.key));
	right = *greeting;
	if (take(1) >= 240) {
		((unsigned char *)greeting)[take(1) % sizeof(*greeting)] ^= (unsigned char)take(1);
		accepts ^= take(1) & 1;
	}
	far.signed_in = right.kind == GREETING_ACCEPT && !memcmp(&right, greeting, sizeof(right));
	return accepts;
}

static void note_send(struct link *link, const char *bytes, size_t len)
{
	struct wire_request request;
	struct hello hello;

	require(far.signed_in);
	if (link->posted == 1) {
		require(hello_decode(bytes, len, &hello));
		link->done.sent = 1;
		len = welcome_encode(message, &(struct welcome){ .bytes = MEMBER_BYTES,
								 .flags = (unsigned)take(1) });
		if (take(1) >= 240)
			message[take(1) % len] = (char)take(1);
		link_deliver(link, message, len);
		return;
	}
	require(request_decode(bytes, len, MEMBER_BYTES, &request));
	require(request.number == link->posted - 1);
	far.asked[request.number % RING] = request.ops[0];
	if (request.ops[0].kind != OP_READ)
		far.last_write = request.number;
	for (const struct wire_op *op = request.ops; op < request.ops + request.count; op++)
		require(op->kind != OP_WRITE || !*op->data || *op->data == *bytes_at(op->offset));
}

static void note_put(struct link *link, const struct wire_request *request)
{
	memset(&far.asked[request->number % RING], 0, sizeof(*far.asked));
	far.last_put = link->posted - 1;
}

/* A reply to the next request that needs one, unless the input says otherwise. */
static void reply(struct link *link, uint64_t choice)
{
	struct reply reply = { .number = far.replied + 1 };
	const struct wire_op *op;

	while (reply.number < link->posted && !far.asked[reply.number % RING].kind)
		reply.number++;
	if (choice == 255)
		reply.number = take_near(link->posted);
	else if (choice >= 248)
		reply.number = link->posted - 1;
	else if (reply.number >= link->posted)
		return;
	op = &far.asked[reply.number % RING];
	reply.len = op->kind == OP_READ ? op->len : 0;
	if (choice == 247)
		reply.len = min64(take_near(reply.len), MESSAGE_BYTES - HEADER_BYTES);
	if (choice == 246 || choice == 245)
		reply.status = choice == 245 ? STATUS_UNREADABLE : (enum wire_status)take(1);
	memcpy(message + HEADER_BYTES, reply.status ? pattern : bytes_at(op->offset), reply.len);
	if (!reply.status || reply.status == STATUS_UNREADABLE)
		far.replied = max64(far.replied, reply.number);
	link_deliver(link, message,
		     choice == 244 ? take(1) % HEADER_BYTES : reply_encode(message, &reply));
}

static void progress(struct link *link)
{
	uint64_t choice;

	if (!far.said_hello) {
		far.said_hello = true;
		return;
	}
	link->done.broken |= !script.left;
	choice = take(1);
	if (choice % 4 != 1)
		link->done.sent =
			choice % 4 == 2 ? min64(link->done.sent + 1, link->posted) : link->posted;
	for (unsigned count = choice < 128 ? WINDOW : 1; count--;)
		reply(link, choice);
}

static void work(struct member *member, uint64_t *ticket)
{
	const struct member_ops *ops = member->ops;
	uint64_t action = take(1) % 8;
	size_t len = 1 + take_near(2 * MOST_DATA_BYTES) % MOST_IO_BYTES;
	uint64_t offset = take(3) % (MEMBER_BYTES - len);
	const struct link *link = script.links;
	void *sent;

	if (action < 3) {
		uint64_t next = ops->write(member, offset, action ? bytes_at(offset) : NULL, len);

		require(next ? next >= *ticket : damage_is_fatal(&member->damage));
		*ticket = next;
	} else if (action < 5) {
		if (!ops->fence(member, *ticket, action == 4, FENCE_CLAIMED))
			return;
		require(far.replied >= far.last_write && link->done.sent > far.last_put);
		fuzz_reached("fenced");
	} else {
		sent = action == 5 ? ops->read_start(member, offset, len) : NULL;
		if (sent ? !ops->read_finish(member, sent, offset, buffer, len)
			 : !ops->read(member, offset, buffer, len))
			return;
		require(!memcmp(buffer, bytes_at(offset), len));
		fuzz_reached("read");
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char uri[2 * PMRAID_PATH_BYTES];
	struct member *member;
	uint64_t ticket = 0;

	script_start(data, min64(size, 512));
	for (size_t i = 0; !script.answer && i < sizeof(pattern); i++)
		pattern[i] = (char)(1 + i % 251);
	script.answer = answer;
	script.on_send = note_send;
	script.on_put = note_put;
	script.on_poll = progress;
	memset(&far, 0, sizeof(far));
	(void)snprintf(uri, sizeof(uri), "rdma://script:1?initiator=a&key-file=%s%s",
		       script.key_file, take(1) & 1 ? "&method=appliance" : "");
	if (member_open(uri, MEMBER_WRITE, &(struct connect_opts){ .timeout_ms = 60000 }, &member))
		return 0;
	fuzz_reached("opened");
	while (script.left && !damage_is_fatal(&member->damage))
		work(member, &ticket);
	if (damage_is_fatal(&member->damage))
		fuzz_reached("killed");
	member_close(member);
	return 0;
}
