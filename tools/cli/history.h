/* SPDX-License-Identifier: BSD-3-Clause */
/* What the members remember: the last scrub, and the errors of each. */
#ifndef CLI_HISTORY_H
#define CLI_HISTORY_H

#include "describe.h"

struct history_text {
	char text[192];
};

/* "2026-03-01T02:00:00Z, nothing mismatched"; empty if no scrub has finished. */
struct history_text history_scrub(const struct pmraid_info *info);
/* "3 checksum errors, 4 KiB proved wrong"; empty if the member has had none. */
struct history_text history_errors(const struct pmraid_member_info *member);

/* Warns, before a command copies the volume's bytes, if a scrub has left some in dispute. */
void history_warn_of_mismatch(const struct description *volume, const char *consequence);

/* The lines of `detail`. */
void history_print(const struct description *volume);

void history_add_scrub(struct json_object *object, const struct pmraid_info *info);
void history_add_errors(struct json_object *object, const struct description *volume,
			const struct pmraid_member_info *member);

#endif
