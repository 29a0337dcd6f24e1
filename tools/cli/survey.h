/* SPDX-License-Identifier: BSD-3-Clause */
/* The members that a VOLUME's paths and directories hold, whatever the volume makes of them. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include <libpmraid.h>
#include <stddef.h>

/* An array to free. Passes over what has no superblock, and over name= and uuid=. */
struct pmraid_examination *survey_members(const char *const operands[], size_t count,
					  size_t *found_count);
/* survey_members() without connecting to any server. */
struct pmraid_examination *survey_local_members(const char *const operands[], size_t count,
						size_t *found_count);

#endif
