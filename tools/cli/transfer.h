/* SPDX-License-Identifier: BSD-3-Clause */
/* What the commands that move data have in common. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include <libpmraid.h>
#include <stdbool.h>

#include "describe.h"

struct transfer {
	const char *const *operands;
	size_t operand_count;
	struct pmraid *vol;
	struct description *volume;
	uint64_t offset; /* of the next byte */
	char *buffer;	 /* holds the longest run */
};

/*
 * Opens the volume with PMRAID_OPEN_* @flags, recovering it if need be, to move data between
 * @offset and the standard stream @fd. Complains on failure. Call transfer_end() either way.
 */
bool transfer_begin(struct transfer *transfer, const char *const members[], size_t count,
		    uint64_t flags, int fd, uint64_t offset);

/* How much to move next: a long run, at most @limit, that ends on a row where it can. */
size_t transfer_next_len(const struct transfer *transfer, uint64_t limit);

/* Bytes from the next one to the end of the volume. */
uint64_t transfer_room(const struct transfer *transfer);

/*
 * Warns of members that failed meanwhile, of checksum errors and of lost data, and closes the
 * volume. Complains and returns false if that fails, or if a member may have given wrong bytes.
 */
bool transfer_end(struct transfer *transfer);

#endif
