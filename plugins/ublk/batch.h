/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying out the requests that a queue has found, in as few calls to the library as may be. */
#ifndef PMRAID_UBLK_BATCH_H
#define PMRAID_UBLK_BATCH_H

#include <libpmraid.h>

#include <stdbool.h>

#include "geometry.h"

struct target {
	struct pmraid *vol;
	struct pmraid_info info;
	bool atomic; /* no crash may tear an aligned block */
};

struct request {
	unsigned op; /* UBLK_IO_OP_* */
	int result;  /* for the kernel: the bytes that were read or written, else 0; or -errno */
	uint64_t offset, len;
	char *buf; /* of MOST_REQUEST_BYTES */
};

/*
 * Gives each of up to QUEUE_DEPTH requests its result, which does not depend on the others. They
 * were all in flight together, so they are served in any order, also where they overlap.
 */
void batch_serve(const struct target *target, struct request requests[], unsigned count);

#endif
