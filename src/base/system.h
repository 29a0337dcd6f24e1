/* SPDX-License-Identifier: BSD-3-Clause */
/* The clock and random numbers. */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <stdint.h>

/* 64 random bits, which are never all 0. */
uint64_t random_id(void);

uint64_t monotonic_ns(void);

#endif
