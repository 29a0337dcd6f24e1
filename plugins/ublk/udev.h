/* SPDX-License-Identifier: BSD-3-Clause */
/* Telling udev which volume a device is, so that 61-pmraid-ublk.rules can give it stable names. */
#ifndef PMRAID_UBLK_UDEV_H
#define PMRAID_UBLK_UDEV_H

#include <libpmraid.h>

/* Once the block device is there. A failure draws only a warning. */
void udev_announce(uint32_t id, const struct pmraid_info *info);

void udev_forget(uint32_t id);

#endif
