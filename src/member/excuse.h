/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Members that are in no volume, and are only touched under a guard. An early warning of poison in
 * one is dropped, where it would end the process: the next access finds that poison.
 */
#ifndef MEMBER_EXCUSE_H
#define MEMBER_EXCUSE_H

#include <stdbool.h>
#include <stddef.h>

/* Return: 0, or -ENOMEM with a message. */
int excuse_range(const char *base, size_t bytes);
void excuse_end(const char *base);

/* May be called from a signal handler. */
bool excuse_covers(const void *address);

#endif
