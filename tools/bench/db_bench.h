/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs RocksDB's own db_bench, on a volume or on the default file system, and reads its figures. */
#ifndef BENCH_DB_BENCH_H
#define BENCH_DB_BENCH_H

#include <stdbool.h>
#include <stdint.h>

#define KEY_BYTES 16
#define VALUE_BYTES 100

struct db_bench_job {
	const char *dir; /* of the volume's members, or else of the database */
	bool on_volume;
	bool sync; /* syncs each write, and reads nothing */
	uint64_t writes, reads, memtable_bytes;
	unsigned seed; /* not 0 */
};

struct db_bench_figures {
	double writes_per_second, reads_per_second;
	uint64_t found; /* of the keys that were read */
	char version[16];
};

/* Both return 0, or -1 after printing why; but a signal that ends the program needs no words. */
int db_bench_find_module(void);
/* Writes random keys to a new database, compacts it, and reads random keys. */
int db_bench_run(const struct db_bench_job *job, struct db_bench_figures *figures);

#endif
