/* SPDX-License-Identifier: BSD-3-Clause */
/* Names and paths are arbitrary bytes. These make them safe to show. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The length of the UTF-8 character at @text; 0 if it is not valid. */
size_t text_char_len(const char *text, size_t available);

/* Whether the valid character at @text is a C0 or C1 control, or DEL. */
bool text_is_control(const char *text);

/* Whether the bytes are UTF-8 with no controls but tabs and line ends. */
bool text_is_plain(const char *text, size_t len);

/* Whether @word is one of @words, which end with NULL, in any case. */
bool text_is_among(const char *word, const char *const words[]);

/* Prints controls and invalid bytes as \xNN, and the rest as it is. */
void text_print(FILE *out, const char *text, size_t len);

/* A copy to free, with U+FFFD for each invalid byte. */
char *text_to_utf8(const char *text);

#endif
