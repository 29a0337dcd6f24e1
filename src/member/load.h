/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Loading and flushing the bytes of any member, under a guard of their own. They serve for
 * metadata, and for all of a member that is not mapped. A fault here is not noted in the member's
 * damage.
 */
#ifndef LOAD_H
#define LOAD_H

#include "member/pending.h"

/* Return: false if the range could not be read. A hole that has no space reads as zeros. */
bool member_load(struct member *member, uint64_t offset, void *buf, size_t len);

/* A load that may be on its way, so that several can share a round trip. */
struct early_load {
	struct member *member;
	uint64_t offset;
	size_t len;
	void *sent; /* from the backend's `read_start`; NULL if nothing has been asked for yet */
};

/* member_load() in two halves. Each load that is started must be finished, once. */
struct early_load member_load_start(struct member *member, uint64_t offset, size_t len);
bool member_load_finish(const struct early_load *load, void *buf);

/* Whether a bare load of a mapped byte faults, as it may where member_load() would succeed. */
bool member_faults_at(struct member *member, uint64_t offset);

/* The same for a store, which changes nothing. The member is open for writing. */
bool member_store_faults_at(struct member *member, uint64_t offset);

/* Has the next fence make durable what a killed process may have left in the caches. */
bool member_flush(struct member *member, uint64_t offset, size_t len, struct pending *pending);

#endif
