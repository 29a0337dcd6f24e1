/* SPDX-License-Identifier: BSD-3-Clause */
#include "fabric/wire.h"

#include "format/bytes.h"

#define CLAIM_BYTES (16 + INITIATOR_BYTES)
#define HELLO_BYTES (8 + CLAIM_BYTES)
#define WELCOME_BYTES (32 + CLAIM_BYTES)

static void put_reservation(char *at, const struct reservation *reservation)
{
	put64(at, reservation->tenure.id);
	put64(at + 8, reservation->tenure.generation);
	memset(at + 16, 0, INITIATOR_BYTES);
	memcpy(at + 16, reservation->initiator, strlen(reservation->initiator));
}

static void get_reservation(const char *at, struct reservation *reservation)
{
	reservation->tenure = (struct tenure){ get64(at), get64(at + 8) };
	memcpy(reservation->initiator, at + 16, INITIATOR_BYTES);
}

size_t hello_encode(char *message, const struct hello *hello)
{
	put32(message, hello->role);
	put32(message + 4, hello->appliance);
	put_reservation(message + 8, &hello->claim);
	return HELLO_BYTES;
}

bool hello_decode(const char *message, size_t len, struct hello *hello)
{
	if (len != HELLO_BYTES || get32(message) < ROLE_INSPECT ||
	    get32(message) > ROLE_TAKE_OVER || get32(message + 4) > 1)
		return false;
	hello->role = (enum role)get32(message);
	hello->appliance = get32(message + 4);
	get_reservation(message + 8, &hello->claim);
	return initiator_is_valid(hello->claim.initiator);
}

size_t welcome_encode(char *message, const struct welcome *welcome)
{
	put32(message, welcome->status);
	put32(message + 4, welcome->flags);
	put64(message + 8, welcome->bytes);
	put64(message + 16, welcome->window.address);
	put64(message + 24, welcome->window.key);
	put_reservation(message + 32, &welcome->reservation);
	return WELCOME_BYTES;
}

bool welcome_decode(const char *message, size_t len, struct welcome *welcome)
{
	if (len != WELCOME_BYTES || get32(message) >= STATUS_COUNT)
		return false;
	welcome->status = (enum wire_status)get32(message);
	welcome->flags = get32(message + 4);
	welcome->bytes = get64(message + 8);
	welcome->window = (struct window){ get64(message + 16), get32(message + 24) };
	get_reservation(message + 32, &welcome->reservation);
	return fits(welcome->window.address, welcome->bytes, UINT64_MAX) &&
	       (!*welcome->reservation.initiator ||
		initiator_is_valid(welcome->reservation.initiator));
}

size_t request_encode(char *message, const struct wire_request *request)
{
	char *at = message + HEADER_BYTES;

	put64(message, request->number);
	put64(message + 8, request->count);
	for (unsigned i = 0; i < request->count; i++) {
		const struct wire_op *op = &request->ops[i];

		put64(at, op->offset);
		put32(at + 8, op->len);
		put32(at + 12, op->kind);
		at += HEADER_BYTES + (op->kind == OP_WRITE ? op->len : 0);
	}
	return (size_t)(at - message);
}

/* `room` is what follows the op's header. */
static bool is_sound(uint32_t kind, uint32_t len, size_t room, bool alone)
{
	switch (kind) {
	case OP_WRITE:
		return len && len <= room;
	case OP_ZERO:
		return len && len <= MOST_ZERO_BYTES && alone;
	case OP_READ:
		return len && len <= MOST_DATA_BYTES && alone;
	default:
		return kind == OP_FLUSH && !len && alone;
	}
}

/* Return: the op's length in the message; 0 if it is bad. */
static size_t op_decode(const char *at, size_t left, bool alone, struct wire_op *op)
{
	if (left < HEADER_BYTES ||
	    !is_sound(get32(at + 12), get32(at + 8), left - HEADER_BYTES, alone))
		return 0;
	*op = (struct wire_op){ (enum op_kind)get32(at + 12), get32(at + 8), get64(at), NULL };
	if (op->kind != OP_WRITE)
		return HEADER_BYTES;
	op->data = at + HEADER_BYTES;
	return HEADER_BYTES + op->len;
}

bool request_decode(const char *message, size_t len, uint64_t member_bytes,
		    struct wire_request *request)
{
	size_t at = HEADER_BYTES;

	if (len < HEADER_BYTES || !get64(message + 8) || get64(message + 8) > MOST_OPS)
		return false;
	request->number = get64(message);
	request->count = (unsigned)get64(message + 8);
	for (unsigned i = 0; i < request->count; i++) {
		struct wire_op *op = &request->ops[i];
		size_t taken = op_decode(message + at, len - at, request->count == 1, op);

		if (!taken || !fits(op->offset, op->len, member_bytes))
			return false;
		at += taken;
	}
	return at == len;
}

size_t reply_encode(char *message, const struct reply *reply)
{
	put64(message, reply->number);
	put32(message + 8, reply->status);
	put32(message + 12, reply->flags);
	return HEADER_BYTES + reply->len;
}

bool reply_decode(const char *message, size_t len, struct reply *reply)
{
	if (len < HEADER_BYTES || get32(message + 8) >= STATUS_COUNT)
		return false;
	*reply = (struct reply){ get64(message), (enum wire_status)get32(message + 8),
				 get32(message + 12), message + HEADER_BYTES, len - HEADER_BYTES };
	return true;
}
