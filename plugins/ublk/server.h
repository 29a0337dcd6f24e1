/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of the block device: its queues are started, watched and ended. */
#ifndef PMRAID_UBLK_SERVER_H
#define PMRAID_UBLK_SERVER_H

#include "batch.h"
#include "device.h"

/*
 * Serves until @stop_fd is readable or somebody removes the device. Returns false when it has
 * logged a failure. If the kernel fails a queue it exits, as only that releases the requests.
 */
bool server_run(struct device *device, const struct target *target,
		const struct geometry_choices *choices, int stop_fd);

#endif
