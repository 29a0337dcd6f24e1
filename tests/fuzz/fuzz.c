// SPDX-License-Identifier: BSD-3-Clause
/* The fuzzers' checks and counts, and the sealing of their inputs with right checksums. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static struct {
	const char *name;
	unsigned long count;
} stages[8];

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s\nlast error: %s\n", file, line, condition,
		pmraid_errormsg());
	abort();
}

static void print_stages(void)
{
	for (size_t i = 0; i < COUNT_OF(stages) && stages[i].name; i++)
		fprintf(stderr, "reached %s %lu\n", stages[i].name, stages[i].count);
}

void fuzz_reached(const char *stage)
{
	size_t i = 0;

	if (!stages[0].name)
		require(!atexit(print_stages));
	while (stages[i].name && strcmp(stages[i].name, stage))
		require(++i < COUNT_OF(stages));
	stages[i].name = stage;
	stages[i].count++;
}

struct record_key fuzz_key(uint64_t seed)
{
	static const struct kernel *kernel;

	if (!kernel)
		require(!kernel_select(&kernel));
	return (struct record_key){ kernel, seed };
}

void seal_superblock(char *bytes, size_t room)
{
	size_t len;

	if (room >= SUPERBLOCK_PREFIX_BYTES && !superblock_length(bytes, &len) && len <= room)
		superblock_seal(bytes, len);
}

/*
 * seal_cell() and seal_lane() follow doc/format.md and not the decoders, so they also seal what the
 * decoders must refuse.
 */
void seal_cell(const struct record_key *key, char cell[CELL_BYTES])
{
	size_t payload_bytes = get32(cell + 12);

	if (payload_bytes <= CELL_BYTES - RECORD_HEADER_BYTES)
		put64(cell,
		      record_check(key, cell,
				   payload_hash(key, cell + RECORD_HEADER_BYTES, payload_bytes)));
}

void seal_lane(const struct record_key *key, char lane[LANE_BYTES])
{
	size_t count = get32(lane + 12), at = lane_header_bytes(count);
	uint64_t check = key->seed;

	if (at > LANE_BYTES)
		return;
	for (const char *extent = lane + 16; extent < lane + 16 + 16 * count; extent += 16) {
		size_t len = get32(extent + 12) & 1 ? 0 : get32(extent + 8);

		if (!fits(at, len, LANE_BYTES))
			return;
		for (size_t done = 0; done < len; done += BLOCK_BYTES)
			check = key->kernel->hash(lane + at + done, min64(len - done, BLOCK_BYTES),
						  check);
		at += round_up(len, LINE_BYTES);
	}
	put64(lane, key->kernel->hash(lane + 8, 8 + 16 * count, check));
}
