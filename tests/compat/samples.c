/* SPDX-License-Identifier: BSD-3-Clause */
#include "samples.h"

#include <stdio.h>

#define CHUNK UINT64_C(4096)
#define SHAPE(name, count, chunk) STRIPS(name, count, chunk, 0)
#define STRIPS(name, count, chunk, page)                                                           \
	.shape = { .level = PMRAID_LEVEL_##name,                                                   \
		   .members = (count),                                                             \
		   .chunk_bytes = (chunk),                                                         \
		   .page_bytes = (page) }
#define CHECKED(name, count, chunk, page)                                                          \
	.shape = { PMRAID_LEVEL_##name, (count), (chunk), (page), .checksums = true }

const struct sample samples[] = {
	{ "v1-level-0", SHAPE(0, 2, CHUNK) },
	{ "v1-linear", SHAPE(LINEAR, 2, 0) },
	{ "v1-level-1", SHAPE(1, 2, 0) },
	{ "v1-level-4", SHAPE(4, 3, CHUNK) },
	{ "v1-level-5", SHAPE(5, 3, CHUNK) },
	{ "v1-level-6", SHAPE(6, 5, CHUNK) },
	{ "v1-level-10", SHAPE(10, 4, CHUNK) },
	{ "v1-degraded", SHAPE(5, 3, CHUNK), DEGRADED, 1, { { 100, 20000 }, { 9 * MIB, 9000 } } },
	/* One for each kind of record: intent, parity, redo and lane. */
	{ "v1-killed-mirror", SHAPE(1, 2, 0), KILLED, 1, { { 1024, 2048 } } },
	{ "v1-killed-part-row", SHAPE(5, 3, CHUNK), KILLED, 2, { { 1024, 2048 } } },
	{ "v1-killed-whole-row", SHAPE(6, 4, CHUNK), KILLED, 2, { { 0, 2 * CHUNK } } },
	{ "v1-killed-batch",
	  SHAPE(5, 3, CHUNK),
	  KILLED_IN_BATCH,
	  2,
	  { { 1001, 2000 }, { 3 * CHUNK, 5000 }, { 9 * MIB, 300 } } },
	/* Page strips: with a short fragment and a tail, and with a member of only padding. */
	{ "v1-strips-level-5", STRIPS(5, 4, 2 * CHUNK, 4096) },
	{ "v1-strips-level-6", STRIPS(6, 7, CHUNK, 512) },
	{ "v1-strips-killed-page", STRIPS(5, 4, 2 * CHUNK, 4096), KILLED, 2, { { 8192, 4096 } } },
	/* Checksums: in two groups, on P and Q, and where a fragment has two sectors and a chunk a
	   tail. */
	{ "v1-checksums-level-1", CHECKED(1, 2, 0, 0) },
	{ "v1-checksums-killed-mirror", CHECKED(10, 4, CHUNK, 0), KILLED, 1, { { 1024, 2048 } } },
	{ "v1-checksums-killed-part-row", CHECKED(6, 4, CHUNK, 0), KILLED, 3, { { 1024, 2048 } } },
	{ "v1-checksums-strips", CHECKED(5, 4, 4 * CHUNK, 16384) },
	/* Map records, whose primary is not the first copy. */
	{ "v1-maps-closed",
	  SHAPE(1, 2, 0),
	  CLOSED,
	  1,
	  { { 1024, 2048 }, { 9 * MIB, 9000 } },
	  true },
	{ "v1-maps-killed",
	  SHAPE(10, 4, CHUNK),
	  KILLED,
	  1,
	  { { 1024, 20000 }, { 9 * MIB, 9000 } },
	  true },
};
const size_t sample_count = COUNT_OF(samples);

/* A whole turn of the parity, the middle, where a linear volume changes members, and the end. */
struct span first_span(unsigned index, uint64_t volume_bytes)
{
	const struct span spans[FIRST_SPANS] = {
		{ 0, 16 * CHUNK },
		{ volume_bytes / 2 - 4099, 9001 },
		{ volume_bytes - 5003, 5003 },
	};

	return spans[index];
}

/* A word that depends on its place, repeated for 256 bytes so that the members compress. */
void sample_fill(uint8_t *buf, struct span span, enum generation generation)
{
	for (uint64_t at = span.offset; at < span.offset + span.len; at++) {
		uint64_t word = (at / 256 * 4 + generation) * UINT64_C(0x9e3779b97f4a7c15);

		*buf++ = (uint8_t)(word >> (at % 8 * 8));
	}
}

struct path sample_member(const char *dir, unsigned slot)
{
	char name[32];

	(void)snprintf(name, sizeof(name), "member%u", slot);
	return path_join(dir, name);
}
