/* SPDX-License-Identifier: BSD-3-Clause */
/* The word 'missing', and what create says of the slots that it leaves empty. */
#ifndef CLI_MISSING_H
#define CLI_MISSING_H

#include "describe.h"

bool missing_is_keyword(const char *word);
/* Complains and returns false if @word would become a file, and is 'missing' misspelt. */
bool missing_check_spelling(const char *word);

/* These take a new volume, and say nothing if it has all its members. */
void missing_print(const struct description *volume);
void missing_warn(const struct description *volume);

void missing_add(struct json_object *object, const struct description *volume);

#endif
