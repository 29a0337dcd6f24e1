/* SPDX-License-Identifier: BSD-3-Clause */
/* What the reports say of a mirror's writable maps: their primaries, and the resync after them. */
#ifndef CLI_MAPS_H
#define CLI_MAPS_H

#include <json.h>

#include "describe.h"

/* The lines of `detail`. It prints none if nothing is mapped for stores or left to resync. */
void maps_print(const struct description *volume);
void maps_add(struct json_object *object, const struct pmraid_info *info);

/* For the report of a repair, which has closed its handle: the resync that is left, if any. */
void maps_print_resync_left(const struct description *volume);

/* Says what became of the stores to @member, as it was before it was failed, if it was a primary.
 */
void maps_explain_failure(const struct pmraid_member_info *member, bool live);

/* Asks the superblocks of local members. Return: false if they cannot tell. */
bool maps_inspect(const char *const operands[], size_t count, struct pmraid_info *info);

#endif
