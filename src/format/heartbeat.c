/* SPDX-License-Identifier: BSD-3-Clause */
/* Encoding and decoding a heartbeat word: a count, and a checksum that ties it to its epoch. */
#include "format/heartbeat.h"

#include <isa-l/crc.h>

#include "format/bytes.h"
#include "format/superblock.h"

static uint32_t checksum(const uint8_t *uuid, uint64_t epoch_id, uint32_t count)
{
	char bytes[sizeof(epoch_id) + sizeof(count) + UUID_BYTES];

	put64(bytes, epoch_id);
	put32(bytes + sizeof(epoch_id), count);
	memcpy(bytes + sizeof(epoch_id) + sizeof(count), uuid, UUID_BYTES);
	return ~crc32_iscsi((unsigned char *)bytes, sizeof(bytes), ~0U);
}

void heartbeat_encode(char word[HEARTBEAT_BYTES], const uint8_t *uuid, uint64_t epoch_id,
		      uint32_t count)
{
	put32(word, count);
	put32(word + HEARTBEAT_CRC_OFFSET, checksum(uuid, epoch_id, count));
}

uint32_t heartbeat_decode(const char word[HEARTBEAT_BYTES], const uint8_t *uuid, uint64_t epoch_id)
{
	uint32_t count = get32(word);

	return get32(word + HEARTBEAT_CRC_OFFSET) == checksum(uuid, epoch_id, count) ? count : 0;
}
