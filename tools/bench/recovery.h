/* SPDX-License-Identifier: BSD-3-Clause */
/* Times the open of a volume whose writer was killed, beside the open of the same volume clean. */
#ifndef BENCH_RECOVERY_H
#define BENCH_RECOVERY_H

#include "benchmark.h"
#include "runner.h"

struct recovery_result {
	const struct layout *layout;
	struct volume_facts volume;
	uint64_t size_bytes;
	struct summary clean_open_ns, crashed_open_ns, recovery_ns;
	struct summary records, batches; /* that recovery found */
};

/* Return: 0, or -1 after printing why. */
int recovery_run(const struct benchmark *benchmark);

#endif
