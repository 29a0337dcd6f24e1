/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The bytes and numbers of doc/format.md, on which two releases must agree. The other tests have
 * the same code at both ends, and would not notice a change.
 */
#include <string.h>

#include "check.h"
#include "fabric/handshake.h"
#include "fabric/wire.h"

#define TENURE_BYTES "\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20"

static const struct reservation east = { { 0x0807060504030201, 0x100f0e0d0c0b0a09 }, "east-1" };

static void assert_rising(unsigned first, const unsigned numbers[], size_t count)
{
	for (unsigned i = 0; i < count; i++)
		assert_int_equal(numbers[i], first + i);
}

static void the_numbers_stay(void **state)
{
	const unsigned kinds[] = { GREETING_ASK,       GREETING_PROVE,	      GREETING_CHALLENGE,
				   GREETING_ACCEPT,    GREETING_WRONG_KEY,    GREETING_FULL,
				   GREETING_NO_MEMORY, GREETING_WRONG_VERSION };
	const unsigned roles[] = { ROLE_INSPECT, ROLE_READ, ROLE_WRITE, ROLE_TAKE_OVER };
	const unsigned ops[] = { OP_WRITE, OP_ZERO, OP_FLUSH, OP_READ };
	const unsigned statuses[] = { STATUS_OK,
				      STATUS_BUSY,
				      STATUS_RESERVED,
				      STATUS_SUPERSEDED,
				      STATUS_NO_VOLUME,
				      STATUS_MEMBER_LOST,
				      STATUS_POISON,
				      STATUS_NO_SPACE,
				      STATUS_PAGE_CACHE,
				      STATUS_DDIO,
				      STATUS_CANNOT_REGISTER,
				      STATUS_MEMLOCK,
				      STATUS_BAD_REQUEST,
				      STATUS_UNREADABLE,
				      STATUS_COUNT };
	const unsigned flags[] = { FLAG_DRAM,	    FLAG_FRAIL,	   FLAG_DELETED, FLAG_HAS_READER,
				   FLAG_HAS_WRITER, FLAG_POISONED, FLAG_WAS_LOST };

	(void)state;
	assert_rising(1, kinds, COUNT_OF(kinds));
	assert_rising(1, roles, COUNT_OF(roles));
	assert_rising(1, ops, COUNT_OF(ops));
	assert_rising(0, statuses, COUNT_OF(statuses));
	for (unsigned i = 0; i < COUNT_OF(flags); i++)
		assert_int_equal(flags[i], 1U << i);
	assert_int_equal(WINDOW, 32);
	assert_int_equal(MOST_OPS, 16);
	assert_int_equal(MESSAGE_BYTES, 16896);
	assert_int_equal(MOST_DATA_BYTES, 16384);
	assert_int_equal(MOST_ZERO_BYTES, 1048576);
}

static void a_reservation_stays(void **state)
{
	static const char wanted[256] = "PMRAIDRS\x89\xfe\x7e\x3c\0\0\0\0" TENURE_BYTES "east-1";
	char bytes[RESERVATION_BYTES];

	(void)state;
	assert_int_equal(RESERVATION_OFFSET, 204 * 1024);
	assert_int_equal(RESERVATION_SPACING, 4096);
	reservation_encode(bytes, &east);
	assert_memory_equal(bytes, wanted, sizeof(wanted));
}

static void a_greeting_stays(void **state)
{
	static const char wanted[] =
		"PR\1\2the nonce, of 16a challenge, too\xdc\x0e\x61\xca\xd4\x55"
		"\x84\x29\xe6\x0a\xf9\xe9\x9c\xbb\xb4\x72\x87\x75\xce\x9b";
	const struct key key = { 32, "a key of 32 bytes, for this test" };
	struct greeting greeting;

	(void)state;
	greeting_init(&greeting, GREETING_PROVE);
	memcpy(greeting.nonce, wanted + 4, NONCE_BYTES);
	memcpy(greeting.challenge, wanted + 20, NONCE_BYTES);
	assert_ok(greeting_sign(&greeting, &key));
	assert_memory_equal(&greeting, wanted, sizeof(wanted) - 1);
}

static void the_messages_stay(void **state)
{
	static const char hello[88] = "\3\0\0\0\1\0\0\0" TENURE_BYTES "east-1";
	static const char welcome[112] = "\2\0\0\0\5\0\0\0\6\0\0\0\0\0\0\0\7\0\0\0\0\0\0\0"
					 "\4\0\0\0\0\0\0\0" TENURE_BYTES "east-1";
	static const char request[32] =
		"\5\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\6\0\0\0\0\0\0\0\7\0\0\0\2";
	static const char reply[16] = "\5\0\0\0\0\0\0\0\6\0\0\0\4";
	char bytes[256];

	(void)state;
	assert_int_equal(hello_encode(bytes, &(struct hello){ ROLE_WRITE, true, east }),
			 sizeof(hello));
	assert_memory_equal(bytes, hello, sizeof(hello));
	assert_int_equal(
		welcome_encode(bytes, &(struct welcome){ STATUS_RESERVED, 5, 6, { 7, 4 }, east }),
		sizeof(welcome));
	assert_memory_equal(bytes, welcome, sizeof(welcome));
	assert_int_equal(
		request_encode(bytes, &(struct wire_request){ 5, 1, { { OP_ZERO, 7, 6, NULL } } }),
		sizeof(request));
	assert_memory_equal(bytes, request, sizeof(request));
	assert_int_equal(reply_encode(bytes, &(struct reply){ 5, STATUS_POISON, 4, NULL, 0 }),
			 sizeof(reply));
	assert_memory_equal(bytes, reply, sizeof(reply));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_numbers_stay),
		cmocka_unit_test(a_reservation_stays),
		cmocka_unit_test(a_greeting_stays),
		cmocka_unit_test(the_messages_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
