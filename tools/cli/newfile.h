/* SPDX-License-Identifier: BSD-3-Clause */
/* Words that would become member files, and were probably meant as something else. */
#ifndef CLI_NEWFILE_H
#define CLI_NEWFILE_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the word would be made as a file in the working directory. */
bool newfile_is_bare(const char *word);

/* Complains and returns false if one of @members is clearly no path. ./WORD is always a path. */
bool newfile_check(const char *const members[], size_t count);

/* Warns of words that are merely odd as file names. Call it before the files are made. */
void newfile_warn(const char *const members[], size_t count);

/*
 * Checks and warns likewise for an option's value. It fits struct cli_option, and fills a string.
 */
bool parse_new_member(const char *option, const char *text, void *target);

#endif
