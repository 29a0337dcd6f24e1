/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Storing to any member, under a guard of its own. The stores serve for metadata, and for all of a
 * member that is not mapped. `src` may be NULL for zeros. A fault here is diagnosed.
 */
#ifndef STORE_H
#define STORE_H

#include "member/pending.h"

#define ZEROS_BYTES (64 * KIB)
extern const char *const zeros;

/* Makes one attempt, on a mapped member. Return: false after a fault. */
bool member_store_once(struct member *member, uint64_t offset, const void *src, size_t len,
		       struct pending *pending);

/* Tries again after each fault. Return: false if the member is dead, or has no space. */
bool member_try_store(struct member *member, uint64_t offset, const void *src, size_t len,
		      struct pending *pending);

/* member_try_store() for a store that cannot be given up: a member with no space is killed. */
bool member_store(struct member *member, uint64_t offset, const void *src, size_t len,
		  struct pending *pending);

/* Zeroes, durably, the 32-bit checksum of a torn record that is about to be overwritten. */
void member_spoil(struct member *member, uint64_t checksum_offset);

#endif
