// SPDX-License-Identifier: BSD-3-Clause
#include "cli/command.h"
#include "target.h"

#define COPIES(...) WRITES(__VA_ARGS__, .access = ACCESS_COPY)
#define NODRAIN(...) WRITES(__VA_ARGS__, .access = ACCESS_COPY_NODRAIN)
#define STORES(...) WRITES(__VA_ARGS__, .access = ACCESS_STORES)
/* A map of parity takes one of the process's 65,000 mappings for each chunk. */
#define MOST_LOADED_BYTES GIB
#define LOADS(bytes) READS(bytes, .access = ACCESS_LOADS, .most_span_bytes = MOST_LOADED_BYTES)
/* A fifth of the span is on the lost member, and a handle has 64 MiB of stand-ins. */
#define DEGRADED_LOADS(least, most)                                                                \
	{ .operation = OPERATION_DEGRADED_READ,                                                    \
	  .request_bytes = 4 * KIB,                                                                \
	  .round_requests = 5 * ROUND_BYTES / (4 * KIB),                                           \
	  .access = ACCESS_LOADS,                                                                  \
	  .least_span_bytes = (least),                                                             \
	  .most_span_bytes = (most) }
#define RESYNC(after)                                                                              \
	{ .operation = OPERATION_RESYNC, .request_bytes = ROW_BYTES, .access = (after) }

const struct target map_targets[] = {
	{ LEVEL(1), "map, 256 B copy", COPIES(256), &subject_pmemobj, 1.25 },
	{ LEVEL(1), "map, 1 KiB copy", COPIES(KIB), &subject_pmemobj, 1.1 },
	{ LEVEL(1), "map, 4 KiB copy", COPIES(4 * KIB), &subject_pmemobj, 1 },
	{ LEVEL(1), "map, 256 B copy, peer drains once", NODRAIN(256), &subject_pmemobj, 0 },
	{ LEVEL(1), "map, 1 KiB copy, peer drains once", NODRAIN(KIB), &subject_pmemobj, 0 },
	{ LEVEL(1), "map, 4 KiB copy, peer drains once", NODRAIN(4 * KIB), &subject_pmemobj, 0 },
	{ LEVEL(1), "map, 256 B store and persist", STORES(256), &subject_pmemobj, 0 },
	{ LEVEL(1), "map, 1 KiB store and persist", STORES(KIB), &subject_pmemobj, 0 },
	{ LEVEL(1), "map, 4 KiB store and persist", STORES(4 * KIB), &subject_pmemobj, 0 },
	{ LEVEL(1), "map, 16 flushes of 256 B and a drain", STORES(256, .batch = BATCH),
	  &subject_pmemobj, 0 },
	{ LEVEL(1), "map, resync of equal copies", RESYNC(ACCESS_COPY), &subject_raw_copy, 0 },
	{ LEVEL(1), "map, resync of differing copies", RESYNC(ACCESS_UNPERSISTED),
	  &subject_raw_copy, 0 },

	{ LEVEL(1) | LEVEL(5), "map, 64 B load", LOADS(64), &subject_raw, 0 },
	{ LEVEL(1) | LEVEL(5), "map, 4 KiB load", LOADS(4 * KIB), &subject_raw, 0 },
	{ LEVEL(5), "map, degraded load, within stand-ins", DEGRADED_LOADS(0, 256 * MIB),
	  &subject_raw, 0 },
	{ LEVEL(5), "map, degraded load, beyond stand-ins", DEGRADED_LOADS(512 * MIB, 512 * MIB),
	  &subject_raw, 0 },
};

const size_t map_target_count = ARRAY_SIZE(map_targets);

const struct target huge_chunk_targets[] = {
	{ LEVEL(5), "map, 64 B load, 2 MiB chunks", LOADS(64), &subject_raw, 0 },
	{ LEVEL(5), "map, 4 KiB load, 2 MiB chunks", LOADS(4 * KIB), &subject_raw, 0 },
};

const size_t huge_chunk_target_count = ARRAY_SIZE(huge_chunk_targets);
