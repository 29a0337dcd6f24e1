/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's member backend, on the recorder's devices, which are named "0" to "7". */
#ifndef CRASH_MEMBERS_H
#define CRASH_MEMBERS_H

#include <stdint.h>

extern const char *const device_names[];

/* Devices in `existing` open; the others are blank, and are made first. Also seeds the UUIDs. */
void members_reset(uint64_t existing, uint64_t seed);

#endif
