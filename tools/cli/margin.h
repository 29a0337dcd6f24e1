/* SPDX-License-Identifier: BSD-3-Clause */
/* What create says of --size, of --limit, and of the room that is left. A size of 0 is none. */
#ifndef CLI_MARGIN_H
#define CLI_MARGIN_H

#include "describe.h"

void margin_print(const struct description *volume, uint64_t limit_bytes);
void margin_add(struct json_object *object, const struct description *volume, uint64_t limit_bytes);
void margin_warn(const struct description *volume, uint64_t limit_bytes);
/* @is_new tells, for each slot, whether its file is made at @bytes. */
void margin_warn_of_unused_size(const struct description *volume, const bool is_new[],
				uint64_t bytes);

#endif
