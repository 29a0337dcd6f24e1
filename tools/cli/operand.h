/* SPDX-License-Identifier: BSD-3-Clause */
/* What a word in a VOLUME stands for. It prints nothing, so the nbdkit plugin uses it too. */
#ifndef CLI_OPERAND_H
#define CLI_OPERAND_H

#include <libpmraid.h>
#include <stdbool.h>

/*
 * Whether a word is a URI. Do not examine one while its volume is open: the server may admit only
 * one client.
 */
bool is_uri(const char *member);

/* Whether the word is name=NAME or uuid=UUID. */
bool is_search(const char *word);

bool is_directory(const char *word);
bool is_same_file(const char *left, const char *right);
bool holds_a_member(const char *directory);

struct lineup {
	const struct pmraid_member_info *slots, *spares;
	unsigned slot_count, spare_count;
};

/* Why an open volume makes no use of the word, until the next library call; NULL if it does. */
const char *operand_why_unused(const struct lineup *lineup, const char *word);

#endif
