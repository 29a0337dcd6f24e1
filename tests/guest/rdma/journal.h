/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which writes to a volume were begun, and which acknowledged. It is a shared mapping of a file, so
 * it outlasts a writer that is killed.
 */
#ifndef GUEST_RDMA_JOURNAL_H
#define GUEST_RDMA_JOURNAL_H

#include <libpmraid.h>

#include "check.h"
#include "rng.h"

#define WRITERS 2
#define BLOCKS_EACH 64
#define BLOCK_WORDS 512

/* One thread's blocks. Their bytes follow from `salt` and their versions; 0 stands for unknown. */
struct share {
	uint64_t salt;
	uint32_t begun[BLOCKS_EACH], acknowledged[BLOCKS_EACH];
	bool atomic; /* the last call that was begun */
};

struct journal {
	struct share shares[WRITERS];
};

/* Makes the file if there is none. */
struct journal *journal_open(const char *path);

/* Writes each block whose version is not certain. Return: as the library's calls. */
int journal_settle(struct journal *journal, struct pmraid *vol);

/* A write, a batch or an atomic batch, to a thread's own blocks. Return: as the library's calls. */
int journal_write(struct journal *journal, unsigned writer, struct pmraid *vol, struct rng *rng);

/* Ends the program unless the volume has every acknowledged write. Return: the blocks compared. */
unsigned journal_check(const struct journal *journal, struct pmraid *vol);

#endif
