/* SPDX-License-Identifier: BSD-3-Clause */
/* What word processors, web pages and Windows editors put in a command line. */
#ifndef CLI_PASTE_H
#define CLI_PASTE_H

#include <stdbool.h>
#include <stddef.h>

/* The text after the leading run of dashes, typed or typographic. */
const char *paste_skip_dashes(const char *text);

/* The text after the leading run of spaces, of any width. */
const char *paste_skip_spaces(const char *text);

/* Whether the word starts or ends with a typographic quotation mark, which no shell removes. */
bool paste_is_quoted(const char *word);

/* What is wrong with a word that pasting has spoilt, and the remedy; NULL for any other word. */
const char *paste_damage(const char *word);

#endif
