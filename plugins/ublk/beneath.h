/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping members off the volume's own device, where each write would wait for itself. */
#ifndef PMRAID_UBLK_BENEATH_H
#define PMRAID_UBLK_BENEATH_H

/*
 * A pmraid_veto_fn, whose @arg is the device's path. It sees through partitions, device-mapper, md
 * and loop devices, but not through a file system whose files show no device, such as btrfs.
 */
const char *beneath_veto(void *arg, const char *member);

#endif
