/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writers whose every byte is known. Each has keys of its own in both column families, and makes
 * numbered batches that put and delete some, and store the batch's number. That number then says
 * what all of the writer's keys must hold.
 */
#ifndef ROCKSDB_LEDGER_H
#define ROCKSDB_LEDGER_H

#include <pthread.h>
#include <stdatomic.h>

#include "harness.h"

#define WRITERS 2
#define KEYS_EACH 64
/* A key is two bytes: the writer's number, and its own, which also chooses the column family. */
#define KEY_BYTES 2
/* Holds the number of the batch. */
#define NUMBER_KEY KEYS_EACH

struct ledger {
	uint64_t seed;
	/* Each writer's last batch that was begun, and its last that returned. */
	_Atomic uint64_t begun[WRITERS], done[WRITERS];
};

/* Return: NULL, or the status for free(). The next call then makes the same batch. */
char *ledger_write(struct ledger *ledger, struct database *database, unsigned writer, bool sync);
/* So many batches of each writer, every other one of them synced. */
void ledger_fill(struct ledger *ledger, struct database *database, unsigned batches);

/*
 * Compares all of the database, by a scan and by MultiGet. A batch that was begun may be there or
 * not, and the ledger goes on from what is. Return: NULL, or what is wrong, for free().
 */
char *ledger_check(struct ledger *ledger, struct database *database);
/* Opens a database, which must pass ledger_check(), and closes it. */
void assert_holds(struct ledger *ledger, struct fs *fs, const char *path);

/* A thread for each writer. A write that fails ends the process. */
struct load {
	struct ledger *ledger;
	struct database *database;
	unsigned syncing; /* mask of writers */
	atomic_uint started;
	_Atomic uint64_t allowed[WRITERS]; /* the last batch that each may make */
	pthread_t threads[WRITERS];
};

void load_start(struct load *load, struct ledger *ledger, struct database *database,
		unsigned syncing);
/* Waits until each writer has made so many more batches, and has ended. */
void load_finish(struct load *load, unsigned batches);

#endif
