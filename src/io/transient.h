/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Blocks whose last copy cannot be read just now, but may be later: a server's read error may pass,
 * and a member that is away may reconnect. Such blocks give -EIO, and are not recorded as lost.
 * Each call needs the row's lock.
 */
#ifndef IO_TRANSIENT_H
#define IO_TRANSIENT_H

#include "volume/volume.h"

/*
 * A server's error is noted for a whole row. This takes the blocks of that row that have no other
 * good copy off the list of bad blocks, so that the next read tries them again.
 */
void forget_transient_errors(const struct group *group, const struct member_set *set,
			     uint64_t offset);

/* For a block that no holder can read. Return: 0 if it may be recorded as lost; else -EIO. */
int check_block_is_gone(struct pmraid *vol, const struct group *group, const struct member_set *set,
			uint64_t offset);

/*
 * Whether a span may be rewritten from the `readable` positions. If there are none it may not, nor
 * if they all fail their checksums and another copy may yet be read.
 */
bool can_spare_unread(const struct group *group, const struct member_set *set, uint64_t readable,
		      struct span span);

#endif
