/* SPDX-License-Identifier: BSD-3-Clause */
/* One atomic batch in its lane, for atomic.c, which writes it, and atomic_replay.c. */
#ifndef IO_LANE_H
#define IO_LANE_H

#include "volume/volume.h"

struct lane_write {
	struct group *group;
	uint64_t offset; /* of the lane on each member */
	const struct pmraid_iov *extents;
	size_t count;
	unsigned copy_count;
	struct member *copies[MAX_SLOTS];
	char *image; /* of the record, to send to remote copies in one request; or NULL */
	bool begun;  /* the record is durable, and the batch may be partly in place */
	struct pending pending;
	_Alignas(LINE_BYTES) char header[LANE_MAX_HEADER_BYTES];
};

/* Allocates `image` if the group has a remote holder. lane_run_batch() frees it. */
int lane_make_image(struct lane_write *write);

/* Logs the batch, writes it in place, and retires the record. Needs the lane's lock. */
int lane_run_batch(struct pmraid *vol, struct lane_write *write, unsigned lane);

#endif
