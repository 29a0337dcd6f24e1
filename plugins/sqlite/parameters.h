/* SPDX-License-Identifier: BSD-3-Clause */
/* The URI parameters that SQLite and this VFS know. `name` is a database's, from SQLite. */
#ifndef SQLITE_PARAMETERS_H
#define SQLITE_PARAMETERS_H

#include <stdbool.h>

/* Warns in SQLite's log of each parameter that will be ignored. */
void parameters_report(const char *name);

/* Whether SQLite can tell if a parameter is on or off, as it can for one that is absent. */
bool parameter_is_switch(const char *name, const char *key);

#endif
