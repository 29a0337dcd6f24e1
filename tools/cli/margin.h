/* SPDX-License-Identifier: BSD-3-Clause */
/* What create says of --limit, and of the room that it leaves. A @limit_bytes of 0 is none. */
#ifndef CLI_MARGIN_H
#define CLI_MARGIN_H

#include "describe.h"

void margin_print(const struct description *volume, uint64_t limit_bytes);
void margin_add(struct json_object *object, const struct description *volume, uint64_t limit_bytes);
void margin_warn(const struct description *volume, uint64_t limit_bytes);

#endif
