/* SPDX-License-Identifier: BSD-3-Clause */
/* The clock and random numbers. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <stdint.h>

#define MS_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MS_NS)

/* 64 random bits, which are never all 0. */
uint64_t random_id(void);

uint64_t monotonic_ns(void);

/* Since 1970. */
uint64_t realtime_ns(void);

#endif
