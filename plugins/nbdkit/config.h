/* SPDX-License-Identifier: BSD-3-Clause */
/* The plugin's parameters. */
#ifndef PMRAID_NBDKIT_CONFIG_H
#define PMRAID_NBDKIT_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a crash leaves all old or all new. */
enum atomic_unit {
	ATOMIC_WORDS,
	ATOMIC_BLOCKS,
	ATOMIC_REQUESTS
};

struct config {
	const char **members; /* for pmraid_open(), from any working directory */
	size_t count;
	uint64_t timeout_ms;
	bool readonly, degraded;
	enum atomic_unit atomic;
	unsigned given; /* mask of the settings that were given */
};

/* These return 0, or -1 when they have logged why. */
int config_set(struct config *config, const char *key, const char *value);
int config_finish(struct config *config);

void config_free(struct config *config);

#endif
