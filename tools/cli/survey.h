/* SPDX-License-Identifier: BSD-3-Clause */
/* The members that paths, directories or the machine hold, whatever a volume makes of them. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include <libpmraid.h>
#include <stdbool.h>
#include <stddef.h>

/* An array to free. Passes over what has no superblock, and over name= and uuid=. */
struct pmraid_examination *survey_members(const char *const operands[], size_t count,
					  size_t *found_count);
/* survey_members() without connecting to any server. */
struct pmraid_examination *survey_local_members(const char *const operands[], size_t count,
						size_t *found_count);

/* The paths at which the library's survey found members of @volume. */
char **survey_paths(const struct pmraid_survey *survey, const struct pmraid_survey_volume *volume,
		    size_t *count);
void survey_free_paths(char **paths, size_t count);

/* Warns of the places that could not be searched. Returns whether there are any. */
bool survey_warn_of_gaps(const struct pmraid_survey *survey);
/* For a survey with no volume, which was of the whole @system or else of directories. */
void survey_explain_nothing(const struct pmraid_survey *survey, bool system, bool gaps);

#endif
