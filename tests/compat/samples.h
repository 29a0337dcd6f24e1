/* SPDX-License-Identifier: BSD-3-Clause */
/* What the volumes in volumes/ hold. They are never made again, so only add to this. */
#ifndef COMPAT_SAMPLES_H
#define COMPAT_SAMPLES_H

#include "fixture.h"

/* What followed the first writes. */
enum ending {
	CLOSED,
	DEGRADED,	 /* `slot` was failed, and the late writes went on without it */
	KILLED,		 /* in the late writes, at the first store to the data of `slot` */
	KILLED_IN_BATCH, /* the same, but they were one atomic batch */
};

struct span {
	uint64_t offset;
	size_t len;
};

#define FIRST_SPANS 3
#define LATE_SPANS 3

struct sample {
	const char *name;
	struct shape shape;
	enum ending ending;
	unsigned slot;
	struct span late[LATE_SPANS]; /* unused ones are empty */
	/* The late writes were stores to a map that showed `slot`; none was persisted or resynced.
	 */
	bool mapped;
};

enum generation {
	FIRST = 1,
	LATE
};

extern const struct sample samples[];
extern const size_t sample_count;

struct span first_span(unsigned index, uint64_t volume_bytes);
/* Fills @buf with what a write of that generation puts at @span. */
void sample_fill(uint8_t *buf, struct span span, enum generation generation);
struct path sample_member(const char *dir, unsigned slot);

#endif
