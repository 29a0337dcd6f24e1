/* SPDX-License-Identifier: BSD-3-Clause */
/* Reserving aligned address space, for mappings to be placed in. */
#ifndef BASE_ADDRESS_SPACE_H
#define BASE_ADDRESS_SPACE_H

#include <stdint.h>

/*
 * Reserves exactly `bytes`, without access, at an address that equals `phase` modulo `align`, which
 * is a power of two. munmap() frees them. Return: the address; or NULL, with errno set.
 */
char *address_space_reserve(uint64_t bytes, uint64_t align, uint64_t phase);

#endif
