/* SPDX-License-Identifier: BSD-3-Clause */
/* A ublk device of ours, from taking its number to giving it back. */
#ifndef PMRAID_UBLK_DEVICE_H
#define PMRAID_UBLK_DEVICE_H

#include "control.h"

struct device {
	struct control control;
	struct ublksrv_ctrl_dev_info info;
	int fd;	       /* of /dev/ublkcN, which only one process can have open */
	char path[32]; /* /dev/ublkbN, which is there from control_start() to control_stop() */
};

/*
 * Takes a number, after deleting the devices of servers that were killed. If the machine cannot
 * give one, it logs what is missing and returns false.
 */
bool device_add(struct device *device, unsigned queues);

/* Whether the block device or a partition is mounted, or is a part of another device. */
bool device_is_claimed(const struct device *device);

/* Returns false when it has logged why. */
bool device_delete(struct device *device);

#endif
