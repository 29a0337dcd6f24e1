/* SPDX-License-Identifier: BSD-3-Clause */
/* The process's budget of memory mappings. */
#ifndef PLATFORM_MAP_COUNT_H
#define PLATFORM_MAP_COUNT_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether `needed` more mappings would leave enough for malloc() and new threads. If not, sets how
 * many are `left` and Linux's `limit`.
 */
bool map_count_allows(uint64_t needed, uint64_t *left, uint64_t *limit);

#endif
