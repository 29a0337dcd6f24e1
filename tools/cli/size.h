/* SPDX-License-Identifier: BSD-3-Clause */
/* Sizes as people type and read them. The parsers fit struct cli_option and fill a uint64_t. */
#ifndef CLI_SIZE_H
#define CLI_SIZE_H

#include <stdbool.h>
#include <stdint.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define MIN_MEMBER_BYTES (32 * MIB)
#define MAX_PAGE_BYTES (64 * KIB)

/* A whole number of bytes, at most INT64_MAX. */
bool parse_size(const char *option, const char *text, void *target);
bool parse_chunk_size(const char *option, const char *text, void *target);
bool parse_page_size(const char *option, const char *text, void *target);
/* Bytes a second. Warns of a number so small that its unit was probably left out. */
bool parse_rate(const char *option, const char *text, void *target);
/* Rounds a size such as 1.1G down to whole bytes. */
bool parse_member_size(const char *option, const char *text, void *target);

bool size_is_valid(const char *text);
/* Whether two arguments are a number and its unit. */
bool size_is_split(const char *number, const char *unit);
bool rate_is_split(const char *number, const char *unit);

struct size_text {
	char text[64];
};

/* "1.5 GiB" */
struct size_text size_short(uint64_t bytes);
/* "1.5 GiB (1610612736 bytes)" */
struct size_text size_exact(uint64_t bytes);

#endif
