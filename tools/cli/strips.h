/* SPDX-License-Identifier: BSD-3-Clause */
/* What page strips cost on a volume's members, and what would cost less. Silent without strips. */
#ifndef CLI_STRIPS_H
#define CLI_STRIPS_H

#include "advice.h"
#include "describe.h"

/* The capacity that a zone gives up: to round its fragments up, and at the end of each row. */
uint64_t strips_padding_bytes(const struct description *volume,
			      const struct pmraid_zone_info *zone);

/* The fields for fragments and padding. */
void strips_print(const struct description *volume);

/* For each zone whose members do not fit the page: the counts, or the page size, that would. */
void strips_print_fits(const struct description *volume);
void strips_add_fits(struct json_object *object, const struct description *volume);

/* Warns of much padding, of fragments that Optane is slow to write, and of pages across nodes. */
void strips_warn(const struct description *volume, const struct advice *advice);

#endif
