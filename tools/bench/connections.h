/* SPDX-License-Identifier: BSD-3-Clause */
/* Times a SQLite connection for each request: open, one query and close. */
#ifndef BENCH_CONNECTIONS_H
#define BENCH_CONNECTIONS_H

#include "runner.h"

struct connection_case {
	struct summary pmraid_us, peer_us; /* the peer is the default VFS */
	struct summary ratio;		   /* our time over the peer's, round by round */
};

struct connection_result {
	struct layout layout;
	struct connection_case beside; /* another connection stays open */
	struct connection_case first;  /* none does */
};

/* The module must be loaded. Return: 0, or -1 after printing why. */
int connections_time(const struct run *run, const struct layout *layout,
		     struct connection_result *result);

#endif
