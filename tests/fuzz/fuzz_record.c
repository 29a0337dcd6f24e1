// SPDX-License-Identifier: BSD-3-Clause
/* The input is the start of a log cell, and of a lane. What is accepted must be within limits. */
#include "fuzz.h"

#define VOLUME_BYTES GIB

static void try_cell(const struct record_key *key, char *cell)
{
	const char *payload = cell + RECORD_HEADER_BYTES;
	char header[RECORD_HEADER_BYTES];
	struct record record;

	if (!record_decode(cell, &record))
		return;
	require(record.len && record.len <= MAX_RECORD_RANGE_BYTES);
	require(record.payload_bytes <= MAX_PAYLOAD_BYTES);
	seal_cell(key, cell);
	require(record_is_whole(key, cell, &record, payload));
	fuzz_reached("cell");
	record_encode(key, header, &record, payload);
	require(!memcmp(header, cell, 8 + RECORD_FIELD_BYTES));
	cell[16] ^= 1;
	require(!record_is_whole(key, cell, &record, payload));
}

static void try_lane(const struct record_key *key, char *lane)
{
	struct pmraid_iov extents[ATOMIC_MAX_EXTENTS];
	uint64_t total = 0;
	size_t count;

	if (lane_is_started(lane))
		seal_lane(key, lane);
	count = lane_decode(key, lane, VOLUME_BYTES, extents);
	if (!count)
		return;
	fuzz_reached("lane");
	require(count <= ATOMIC_MAX_EXTENTS);
	for (const struct pmraid_iov *e = extents; e < extents + count; e++) {
		const char *buf = e->buf;

		require(e->offset <= VOLUME_BYTES && e->len <= VOLUME_BYTES - e->offset);
		require(!buf || (buf > lane && buf + e->len <= lane + LANE_BYTES));
		total += e->len;
	}
	require(total <= ATOMIC_MAX_BYTES);
	lane[16] ^= 1;
	require(!lane_decode(key, lane, VOLUME_BYTES, extents));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char cell[CELL_BYTES], lane[LANE_BYTES];
	struct record_key key = fuzz_key(1);
	size_t in_cell = min64(size, sizeof(cell)), in_lane = min64(size, sizeof(lane));

	memcpy(cell, data, in_cell);
	try_cell(&key, cell);
	memset(cell, 0, max64(in_cell, LINE_BYTES));
	memcpy(lane, data, in_lane);
	try_lane(&key, lane);
	memset(lane, 0, max64(in_lane, LINE_BYTES));
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	return mutate_mostly_in_place(data, size, max_size, seed);
}
