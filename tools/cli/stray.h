/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Words in a VOLUME that give no member. The library passes over them, since a member may be
 * absent, or may have been replaced since a script was written. So only a word that was clearly
 * meant as something else is refused, and the rest get a warning.
 */
#ifndef CLI_STRAY_H
#define CLI_STRAY_H

#include "describe.h"

/* Before anything is opened for writing. Complains and returns false if a word is refused. */
bool stray_check(const char *const operands[], size_t count);

/* After the open. @also is a member that an option names, which need have no place yet; or NULL. */
void stray_warn(const struct description *volume, const char *const operands[], size_t count,
		const char *also);

#endif
