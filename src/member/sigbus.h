/* SPDX-License-Identifier: BSD-3-Clause */
/* The process's SIGBUS handler, and the program's handlers that it has taken the place of. */
#ifndef MEMBER_SIGBUS_H
#define MEMBER_SIGBUS_H

#include <stdbool.h>

/* Puts the library's handler in front of the present one, which still gets all other faults. */
void sigbus_install(void);

/* Whether Linux calls the library's handler first. */
bool sigbus_is_installed(void);

#endif
