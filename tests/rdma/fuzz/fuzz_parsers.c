/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The input is a URI, a greeting, a reservation and each message. What is accepted must be sound.
 */
#include <isa-l/crc.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/bytes.h"
#include "member/rdma/uri.h"
#include "script.h"

#define MEMBER_BYTES (32 * MIB)

/* Each low byte stands for a word, so that a short input can be a whole URI. */
static void try_uri(const uint8_t *data, size_t size)
{
	static const char *const words[] = { "h:1?initiator=a&key-file=/",
					     "h:1",
					     "[::1]:7471",
					     "?",
					     "&",
					     "key-file=/",
					     "method=",
					     "appliance",
					     "general-purpose",
					     "initiator=",
					     "%",
					     "%2f",
					     "/",
					     ":",
					     "65535",
					     "=" };
	char text[PMRAID_PATH_BYTES] = "rdma://";
	size_t len = strlen(text);
	struct rdma_uri uri;

	for (size_t i = 0; i < size && len < sizeof(text) - 32; i++)
		len += (size_t)snprintf(text + len, sizeof(text) - len, "%s",
					data[i] < COUNT_OF(words)
						? words[data[i]]
						: (const char[]){ (char)data[i], 0 });
	if (rdma_uri_parse(text, &uri))
		return;
	fuzz_reached("uri");
	require(*uri.key_file == '/' && *uri.address.host && initiator_is_valid(uri.initiator));
	require(strtoul(uri.address.port, NULL, 10) - 1 < UINT16_MAX);
}

static void try_greeting(void)
{
	struct greeting greeting;

	take_bytes(&greeting, sizeof(greeting));
	if (greeting_check(&greeting))
		return;
	fuzz_reached("greeting");
	require(!greeting_sign(&greeting, &script.key) &&
		greeting_is_signed(&greeting, &script.key));
	((unsigned char *)&greeting)[take(1) % sizeof(greeting)] ^= (unsigned char)bit(take(1) % 8);
	require(!greeting_is_signed(&greeting, &script.key));
}

static void try_reservation(const uint8_t *data, size_t size)
{
	char bytes[RESERVATION_BYTES] = "PMRAIDRS", again[RESERVATION_BYTES];
	struct reservation first, second;

	memcpy(bytes + 16, data, min64(size, sizeof(bytes) - 16));
	put32(bytes + 8, ~crc32_iscsi((unsigned char *)bytes + 12, sizeof(bytes) - 12, ~0U));
	if (!reservation_decode(bytes, &first))
		return;
	fuzz_reached("reservation");
	reservation_encode(again, &first);
	require(reservation_decode(again, &second) && !strcmp(first.initiator, second.initiator));
	require(!memcmp(&first.tenure, &second.tenure, sizeof(first.tenure)));
	bytes[size % sizeof(bytes)] ^= 1;
	require(!reservation_decode(bytes, &first));
}

static void try_messages(const char *bytes, size_t size)
{
	struct wire_request request;
	struct welcome welcome;
	struct hello hello;
	struct reply reply;

	if (hello_decode(bytes, size, &hello))
		require(initiator_is_valid(hello.claim.initiator));
	if (welcome_decode(bytes, size, &welcome))
		require(strlen(welcome.reservation.initiator) < INITIATOR_BYTES);
	if (reply_decode(bytes, size, &reply))
		require(reply.status < STATUS_COUNT && reply.data + reply.len == bytes + size);
	if (!request_decode(bytes, size, MEMBER_BYTES, &request))
		return;
	fuzz_reached("request");
	for (const struct wire_op *op = request.ops; op < request.ops + request.count; op++) {
		require(op->offset <= MEMBER_BYTES && op->len <= MEMBER_BYTES - op->offset);
		require(op->kind != OP_WRITE || op->data + op->len <= bytes + size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	script_start(data, size);
	try_uri(data, size);
	try_greeting();
	try_reservation(data, size);
	try_messages((const char *)data, size);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	return mutate_mostly_in_place(data, size, max_size, seed);
}
