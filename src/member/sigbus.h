/* SPDX-License-Identifier: BSD-3-Clause */
/* The process's SIGBUS handler, and the program's handlers that it has taken the place of. */
#ifndef MEMBER_SIGBUS_H
#define MEMBER_SIGBUS_H

#include <stdbool.h>
#include <stddef.h>

/* Puts the library's handler in front of the present one, which still gets all other faults. */
void sigbus_install(void);

/* Whether Linux calls the library's handler first. */
bool sigbus_is_installed(void);

/*
 * For a member that is in no volume, and is only touched under a guard. An early warning of poison
 * in it is dropped, where it would end the process: the next access finds that poison.
 * Return: 0, or -ENOMEM with a message.
 */
int sigbus_excuse(const char *base, size_t bytes);
void sigbus_stop_excusing(const char *base);

#endif
