/* SPDX-License-Identifier: BSD-3-Clause */
#include "format/reservation.h"

#include <isa-l/crc.h>

#include "format/bytes.h"

#define MAGIC "PMRAIDRS"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum {
	AT_CRC = RESERVATION_CRC_OFFSET,
	AT_CHECKED = 12,
	AT_ID = 16,
	AT_GENERATION = 24,
	AT_INITIATOR = 32
};

bool initiator_is_valid(const char name[INITIATOR_BYTES])
{
	size_t len = strnlen(name, INITIATOR_BYTES);

	return len && len < INITIATOR_BYTES && strspn(name, NAME_CHARACTERS) == len;
}

static uint32_t checksum(const char bytes[RESERVATION_BYTES])
{
	return ~crc32_iscsi((unsigned char *)bytes + AT_CHECKED, RESERVATION_BYTES - AT_CHECKED,
			    ~0U);
}

void reservation_encode(char bytes[RESERVATION_BYTES], const struct reservation *reservation)
{
	memset(bytes, 0, RESERVATION_BYTES);
	memcpy(bytes, MAGIC, sizeof(MAGIC) - 1);
	put64(bytes + AT_ID, reservation->tenure.id);
	put64(bytes + AT_GENERATION, reservation->tenure.generation);
	memcpy(bytes + AT_INITIATOR, reservation->initiator,
	       strnlen(reservation->initiator, INITIATOR_BYTES - 1));
	put32(bytes + AT_CRC, checksum(bytes));
}

bool reservation_decode(const char bytes[RESERVATION_BYTES], struct reservation *reservation)
{
	if (memcmp(bytes, MAGIC, sizeof(MAGIC) - 1) != 0 ||
	    get32(bytes + AT_CRC) != checksum(bytes))
		return false;
	reservation->tenure = (struct tenure){ get64(bytes + AT_ID), get64(bytes + AT_GENERATION) };
	memcpy(reservation->initiator, bytes + AT_INITIATOR, INITIATOR_BYTES);
	return reservation->tenure.id && reservation->tenure.generation < UINT64_MAX &&
	       initiator_is_valid(reservation->initiator);
}
