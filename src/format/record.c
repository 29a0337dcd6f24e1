/* SPDX-License-Identifier: BSD-3-Clause */
/* Decoding log records, and encoding and decoding the lanes of the atomic log. */
#include "format/record.h"

#define EXTENT_ZEROS 1U

_Static_assert(RECORD_HEADER_BYTES + MAX_PAYLOAD_BYTES <= CELL_BYTES, "a record fits its cell");
_Static_assert(LANE_MAX_HEADER_BYTES + ATOMIC_MAX_BYTES + (size_t)ATOMIC_MAX_EXTENTS * LINE_BYTES <=
		       LANE_BYTES,
	       "the largest batch fits its lane");

bool record_decode(const char header[RECORD_HEADER_BYTES], struct record *record)
{
	uint32_t kind = get32(header + 8);

	*record = (struct record){ .kind = (enum record_kind)kind,
				   .payload_bytes = get32(header + 12),
				   .offset = get64(header + 16),
				   .len = get64(header + 24),
				   .mask = get64(header + 32) };
	if (kind == RECORD_REDO)
		return record->len && record->len <= MAX_PAYLOAD_BYTES &&
		       record->payload_bytes == record->len;
	if (kind < RECORD_INTENT || kind > RECORD_REPAIR || !record->len ||
	    record->len > MAX_RECORD_RANGE_BYTES)
		return false;
	return !record->payload_bytes ||
	       (kind == RECORD_PARITY && record->len <= MAX_PAYLOAD_BYTES &&
		record->payload_bytes == record->len);
}

static uint64_t lane_check(const struct record_key *key, const char *header, size_t count,
			   uint64_t data_check)
{
	return key->kernel->hash(header + 8, 8 + 16 * count, data_check);
}

void lane_encode(const struct record_key *key, char header[LANE_MAX_HEADER_BYTES],
		 const struct pmraid_iov *extents, size_t count, uint64_t data_check)
{
	memset(header + lane_header_bytes(count) - LINE_BYTES, 0, LINE_BYTES);
	put32(header + 8, RECORD_ATOMIC);
	put32(header + 12, (uint32_t)count);
	for (size_t i = 0; i < count; i++) {
		char *at = header + 16 + 16 * i;

		put64(at, extents[i].offset);
		put32(at + 8, (uint32_t)extents[i].len);
		put32(at + 12, extents[i].buf ? 0 : EXTENT_ZEROS);
	}
	put64(header, lane_check(key, header, count, data_check));
}

bool lane_is_started(const char line[LINE_BYTES])
{
	return get32(line + 8) == RECORD_ATOMIC && get32(line + 12) &&
	       get32(line + 12) <= ATOMIC_MAX_EXTENTS;
}

size_t lane_decode(const struct record_key *key, const char lane[LANE_BYTES], uint64_t size,
		   struct pmraid_iov extents[ATOMIC_MAX_EXTENTS])
{
	size_t count = get32(lane + 12);
	uint64_t check = key->seed;
	uint64_t total = 0;
	const char *payload;

	if (!lane_is_started(lane))
		return 0;
	payload = lane + lane_header_bytes(count);
	for (size_t i = 0; i < count; i++) {
		const char *at = lane + 16 + 16 * i;

		extents[i] = (struct pmraid_iov){ .offset = get64(at),
						  .len = get32(at + 8),
						  .buf = get32(at + 12) & EXTENT_ZEROS ? NULL
										       : payload };
		total += extents[i].len;
		if (total > ATOMIC_MAX_BYTES || !fits(extents[i].offset, extents[i].len, size))
			return 0;
		for (size_t done = 0; extents[i].buf && done < extents[i].len; done += BLOCK_BYTES)
			check = key->kernel->hash(payload + done,
						  min64(extents[i].len - done, BLOCK_BYTES), check);
		payload += lane_extent_bytes(&extents[i]);
	}
	return get64(lane) == lane_check(key, lane, count, check) ? count : 0;
}
