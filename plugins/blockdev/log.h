/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * This folder holds what the two block servers share: the nbdkit plugin and pmraid-ublk. Each of
 * them defines these two, which write one line to its log from any thread.
 */
#ifndef PMRAID_BLOCKDEV_LOG_H
#define PMRAID_BLOCKDEV_LOG_H

__attribute__((format(printf, 1, 2))) void log_trouble(const char *format, ...);
__attribute__((format(printf, 1, 2))) void log_routine(const char *format, ...);

#endif
