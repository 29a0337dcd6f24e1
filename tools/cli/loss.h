/* SPDX-License-Identifier: BSD-3-Clause */
/* How every command says that a volume has bytes with no copy left. */
#ifndef CLI_LOSS_H
#define CLI_LOSS_H

#include "describe.h"

struct loss_text {
	char text[320];
};

/* How much is lost, and what to do. */
struct loss_text loss_sentence(uint64_t lost_bytes);

/* These two do nothing unless data is lost. The first prints a field for each range. */
void loss_print(const struct description *volume);
void loss_complain(const struct description *volume);

/* Adds lost_bytes, lost and remedy. */
void loss_add(struct json_object *object, const struct description *volume);
/* loss_add() without the ranges. */
void loss_add_total(struct json_object *object, uint64_t lost_bytes);

#endif
