/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of subject_pmraid, and those of its calls that are about maps. */
#ifndef BENCH_VOLUME_H
#define BENCH_VOLUME_H

#include "library.h"
#include "subject.h"

struct volume {
	struct pmraid *vol;
	struct library calls;
	struct subject_setup setup;
	struct layout layout; /* the setup's, unless the build lacks page strips */
	bool lacks_atomic_each;
	unsigned lost_slot; /* LOST_SLOT, or the primary of the last writable map */
	unsigned char *map;
	uint64_t map_bytes;
};

/* The test is here so that a call which succeeds costs no further one. */
static inline int checked_on(const struct volume *volume, int err)
{
	return err ? library_checked(&volume->calls, err) : 0;
}

/* As in struct subject_ops. */
int volume_map(void *state, enum access access, uint64_t bytes, struct subject_ops *ops);
int volume_unmap(void *state);
int volume_resync(void *state, uint64_t *bytes);

#endif
