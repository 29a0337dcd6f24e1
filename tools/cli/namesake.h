/* SPDX-License-Identifier: BSD-3-Clause */
/* Other volumes that name=NAME would find. */
#ifndef CLI_NAMESAKE_H
#define CLI_NAMESAKE_H

#include "describe.h"

/* Warns of each other volume that has the name of @volume, which is new or planned. */
void namesake_warn(const struct description *volume);

#endif
