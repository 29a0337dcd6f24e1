/* SPDX-License-Identifier: BSD-3-Clause */
/* The volumes that the chaos test runs on. */
#include <stdlib.h>
#include <string.h>

#include "chaos.h"

#define LEVEL(name, count, chunk_kib)                                                              \
	.shape.level = PMRAID_LEVEL_##name, .shape.members = (count),                              \
	.shape.chunk_bytes = (chunk_kib) * KIB
#define PAGE(bytes) .shape.page_bytes = (bytes)
#define SUMS .shape.checksums = true
#define RDMA(slots, how) .remote = (slots), .method = (how)
#define QUICK .shape.quick = true

const struct chaos_shape chaos_shapes[] = {
	{ "level-0", LEVEL(0, 2, 128) },
	{ "linear", LEVEL(LINEAR, 2, 0) },
	{ "level-1", LEVEL(1, 2, 0), QUICK },
	{ "level-1-three-way", LEVEL(1, 3, 0) },
	{ "level-4", LEVEL(4, 3, 64) },
	{ "level-5", LEVEL(5, 4, 16) },
	{ "level-6", LEVEL(6, 4, 16), QUICK },
	{ "level-10", LEVEL(10, 4, 128) },
	{ "level-6-wide", LEVEL(6, 7, 4), .long_only = true },
	{ "level-5-page", LEVEL(5, 3, 32), .directory = "/var/tmp", .long_only = true },
	{ "level-5-strips", LEVEL(5, 4, 16), PAGE(4 * KIB) },
	{ "level-6-strips", LEVEL(6, 5, 32), PAGE(16 * KIB) },
	{ "level-4-large-strips", LEVEL(4, 3, 64), PAGE(64 * KIB), .long_only = true },
	{ "level-6-wide-strips", LEVEL(6, 7, 4), PAGE(512), .long_only = true },
	{ "level-1-checksums", LEVEL(1, 2, 0), SUMS },
	{ "level-5-strips-checksums", LEVEL(5, 3, 16), PAGE(4 * KIB), SUMS, QUICK },
	{ "level-5-checksums", LEVEL(5, 3, 64), SUMS, .long_only = true },
	{ "level-6-checksums", LEVEL(6, 5, 16), SUMS, .long_only = true },
	{ "level-10-checksums", LEVEL(10, 4, 128), SUMS, .long_only = true },
	{ "level-6-strips-checksums", LEVEL(6, 4, 32), PAGE(16 * KIB), SUMS, .long_only = true },
	{ "level-5-ragged-checksums", LEVEL(5, 4, 16), PAGE(4 * KIB), SUMS, .long_only = true },
#ifdef CHAOS_REMOTE
	{ "level-1-remote", LEVEL(1, 2, 0), .remote = SLOT(1), QUICK },
	{ "level-1-two-remote", LEVEL(1, 3, 0), .remote = SLOT(0) | SLOT(2), .long_only = true },
	{ "level-10-remote", LEVEL(10, 4, 128), .remote = SLOT(1) | SLOT(3), .long_only = true },
	{ "level-1-remote-checksums", LEVEL(1, 2, 0), .remote = SLOT(1), SUMS, .long_only = true },
#endif
#ifdef CHAOS_RDMA
	{ "level-1-rdma", LEVEL(1, 2, 0), RDMA(SLOT(1), "general-purpose") },
	/* This method sends requests too, so it stands for both in a quick run. */
	{ "level-1-appliance", LEVEL(1, 2, 0), RDMA(SLOT(1), "appliance"), QUICK },
	{ "level-1-two-rdma", LEVEL(1, 3, 0), RDMA(SLOT(0) | SLOT(2), "general-purpose"),
	  .long_only = true },
	{ "level-10-appliance", LEVEL(10, 4, 128), RDMA(SLOT(1) | SLOT(3), "appliance"),
	  .long_only = true },
	{ "level-1-rdma-checksums", LEVEL(1, 2, 0), RDMA(SLOT(1), "general-purpose"), SUMS,
	  .long_only = true },
	{ "level-1-appliance-checksums", LEVEL(1, 2, 0), RDMA(SLOT(1), "appliance"), SUMS,
	  .long_only = true },
#endif
};
const unsigned chaos_shape_count = COUNT_OF(chaos_shapes);

const struct chaos_shape *shape_named(const char *name)
{
	for (unsigned i = 0; i < chaos_shape_count; i++)
		if (!strcmp(chaos_shapes[i].name, name))
			return &chaos_shapes[i];
	return NULL;
}

unsigned shape_traits(const struct chaos_shape *shape)
{
	enum pmraid_level level = shape->shape.level;
	bool parity = level == PMRAID_LEVEL_4 || level == PMRAID_LEVEL_5 || level == PMRAID_LEVEL_6;
	unsigned data_members = shape->shape.members - parity - (level == PMRAID_LEVEL_6);
	unsigned traits = shape->remote ? SOME_REMOTE : ALL_LOCAL;

	traits |= shape_survives(&shape->shape, SLOT(0)) ? REDUNDANT : NOT_REDUNDANT;
	traits |= shape_survives(&shape->shape, SLOT(0) | SLOT(1)) ? PROVABLE : 0;
	traits |= level != PMRAID_LEVEL_1 ? SPREAD : ONE_MIRROR;
	traits |= shape->method ? OVER_RDMA : 0;
	traits |= shape->shape.page_bytes ? STRIPS : 0;
	traits |= shape->shape.checksums ? CHECKSUMS : NO_CHECKSUMS;
	traits |= shape->shape.checksums && shape->shape.page_bytes % data_members ? 0 : TILED;
	traits |= parity ? PARITY : traits & REDUNDANT ? MIRRORED : 0;
	traits |= !parity && !shape->shape.checksums ? STORABLE | MAPPABLE : 0;
	traits |= !shape->remote && !shape->shape.page_bytes ? MAPPABLE : 0;
	traits |= !shape->remote && !shape->directory && !getenv("PMRAID_TEST_DIR") ? FILLABLE : 0;
	return traits;
}
