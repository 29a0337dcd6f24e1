/* SPDX-License-Identifier: BSD-3-Clause */
/* Parsers that fit struct cli_option. */
#ifndef BENCH_CHOICES_H
#define BENCH_CHOICES_H

#include <stdbool.h>

/* These take a list with commas, and fill a struct choices. */
bool parse_levels(const char *option, const char *text, void *target);
bool parse_sizes(const char *option, const char *text, void *target);
bool parse_patterns(const char *option, const char *text, void *target);
bool parse_operations(const char *option, const char *text, void *target);
bool parse_threads(const char *option, const char *text, void *target);
bool parse_flags(const char *option, const char *text, void *target);

/* These fill an unsigned. */
bool parse_rounds(const char *option, const char *text, void *target);
bool parse_processes(const char *option, const char *text, void *target);
bool parse_members(const char *option, const char *text, void *target);

/* This fills a uint64_t. */
bool parse_page_bytes(const char *option, const char *text, void *target);

#endif
