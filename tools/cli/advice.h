/* SPDX-License-Identifier: BSD-3-Clause */
/* A placement that would keep more accesses local than the one asked for. */
#ifndef CLI_ADVICE_H
#define CLI_ADVICE_H

#include <json.h>
#include <libpmraid.h>
#include <stdbool.h>

struct advice {
	bool found;
	struct pmraid_info better;
};

/* Tries the other placements as dry runs, so call it before the volume is made. */
struct advice advice_find(const char *const members[], size_t count,
			  const struct pmraid_create_opts *opts, const struct pmraid_info *chosen);

void advice_print(const struct advice *advice, const struct pmraid_info *chosen);
void advice_add(struct json_object *object, const struct advice *advice);

#endif
