/* SPDX-License-Identifier: BSD-3-Clause */
/* What the commands say of members that fail their checksums. */
#ifndef CLI_CHECKSUMS_H
#define CLI_CHECKSUMS_H

#include "describe.h"

/* Each warning ends with a command to type, for the VOLUME that @operands give. */

/* Of the active members that are to be replaced, and are not being replaced yet. */
void checksums_warn_of_unreliable(const struct description *volume, const char *const operands[],
				  size_t count);

/* Of the errors that were found between two looks at the volume. */
void checksums_warn_of_errors(const struct description *before, const struct description *now,
			      const char *const operands[], size_t count);

#endif
