/* SPDX-License-Identifier: BSD-3-Clause */
/* The sides of a volume whose members have diverged, and the command that keeps each. */
#ifndef CLI_SIDES_H
#define CLI_SIDES_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Reports on the VOLUME that @operands name, and changes nothing. Prints nothing and returns false
 * if it finds fewer than two sides, as for mere duplicates, name= and uuid=.
 */
bool sides_report(const char *const operands[], size_t count, bool json);

/*
 * Complains if the volume has gone on without @winner, which an open would pass over in silence.
 * Other faults are left for that open to report.
 */
bool sides_check_winner(const char *const operands[], size_t count, const char *winner);

/* Whether the VOLUME opens only with a winner. */
bool sides_exist(const char *const operands[], size_t count);

#endif
