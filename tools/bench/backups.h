/* SPDX-License-Identifier: BSD-3-Clause */
/* Times backups beside a raw copy of the same bytes, and a writer's longest wait during one. */
#ifndef BENCH_BACKUPS_H
#define BENCH_BACKUPS_H

#include "benchmark.h"
#include "runner.h"

#define BACKUP_TARGET_RATIO 0.8
#define BACKUP_TARGET_WAIT_NS 50e6

struct backup_result {
	struct layout layout;
	struct volume_facts volume;
	uint64_t size_bytes;
	struct summary raw_bytes_per_second, bytes_per_second;
	struct summary ratio;	  /* through the control socket, as for a volume in use */
	struct summary own_ratio; /* on the caller's own handle, as for one that nobody holds */

	/* Beside a thread that writes all over the volume as fast as it can. */
	struct summary longest_write_ns, pause_ns;
	struct summary copies; /* how many times the volume's size was copied */
};

static inline bool backup_met(const struct backup_result *result)
{
	return result->ratio.median >= BACKUP_TARGET_RATIO &&
	       result->longest_write_ns.max < BACKUP_TARGET_WAIT_NS;
}

/* Return: 0, or -1 after printing why. */
int backups_run(const struct benchmark *benchmark);

#endif
