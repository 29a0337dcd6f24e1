/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The chaos test. A parent process (parent.c) starts one "writer" after another. A writer is a
 * child process that opens the volume, compares it with a model of every byte (oracle.c), starts
 * threads that read and write (workers.c), also through a map (maps.c), and causes accidents and
 * repairs them (outages.c) until a timer kills it (kill.c). The model, and all else that must
 * outlive a writer, is in shared memory (shared.h). Start reading at stages.c.
 *
 * A feature joins with a row in one of these tables:
 *   shapes.c     a kind of volume
 *   writes.c     a way to write
 *   accidents.c  something that happens to a volume, or is done to it
 *   leaks.c      a resource that must stay flat
 */
#ifndef CHAOS_CHAOS_H
#define CHAOS_CHAOS_H

#include "fixture.h"

#define MOST_SLOTS 16
#define MOST_TABLE_ROWS 96 /* in the table of accidents, or of kinds of write */

/* What a shape offers, and an accident or a kind of write needs. */
enum trait {
	NOT_REDUNDANT = 1 << 0,
	REDUNDANT = 1 << 1,
	PROVABLE = 1 << 2, /* Two members can prove a third wrong. */
	MAPPABLE = 1 << 3,
	ALL_LOCAL = 1 << 4,
	SOME_REMOTE = 1 << 5,
	SPREAD = 1 << 6,   /* No one member has all the data. */
	FILLABLE = 1 << 7, /* It gets a tmpfs of its own, where the test may mount one. */
	STRIPS = 1 << 8,
	CHECKSUMS = 1 << 9,
	NO_CHECKSUMS = 1 << 10,
	TILED = 1 << 11, /* No checksum covers parts of two blocks, so a block is lost alone. */
	MIRRORED = 1 << 12,
	PARITY = 1 << 13,
	STORABLE = 1 << 14, /* It can be mapped for stores. */
	OVER_RDMA = 1 << 15,
	ONE_MIRROR = 1 << 16 /* It is of level 1. */
};

struct chaos_shape {
	const char *name;
	struct shape shape;
	uint64_t remote;       /* The mask of the slots that are remote. */
	const char *method;    /* With this they are on RDMA targets, and without it NBD exports. */
	const char *directory; /* The parent of its files, if not the usual one. */
	bool long_only;
};

extern const struct chaos_shape chaos_shapes[];
extern const unsigned chaos_shape_count;

/* Return: NULL if there is none of that name. */
const struct chaos_shape *shape_named(const char *name);
unsigned shape_traits(const struct chaos_shape *shape);

/* What one run does. */
struct plan {
	const struct chaos_shape *shape;
	/* By row of accidents.c. Each that suits the shape happens at least once. */
	bool accidents[MOST_TABLE_ROWS];
	/* How often the writer that is checked for leaks goes through those accidents. */
	unsigned leak_rounds;
	unsigned kills;
	/* For a planted leak: the row of leaks.c that is not given its full time to come down. */
	const char *leaking;
};

enum finding {
	FOUND_NOTHING,
	FOUND_WRONG_BYTES,
	FOUND_TORN_ATOMIC,
	FOUND_MISMATCH, /* A scrub found that the redundancy is wrong. */
	FOUND_WRONG_RESULT,
	FOUND_WRONG_STATE,
	FOUND_LEAK,
	FOUND_HANG,
	FOUND_DEATH,
	FOUND_TOO_LITTLE /* The run did not do all that it should have. */
};

/* Call it first in main(). It may start the program again, with the allocator's caches off. */
void chaos_prepare(char **argv);
/* Runs the plan, and leaves the counts, the trace and any finding in `shared`. */
enum finding chaos_run(const struct plan *plan);
/* A cmocka teardown: ends the servers, and removes the files and the shared memory. */
int chaos_clean_up(void **state);

#endif
