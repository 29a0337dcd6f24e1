/* SPDX-License-Identifier: BSD-3-Clause */
/* A VOLUME, as it ends a command that the user is told to type. */
#ifndef CLI_TYPED_H
#define CLI_TYPED_H

#include "describe.h"

/*
 * The operands quoted for a shell, to free; or "VOLUME" if a message would alter them. They follow
 * --degraded if @volume, which may be NULL, would not open without it.
 */
char *typed_volume(const struct description *volume, const char *const operands[], size_t count);

#endif
