/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing the shape of a fixture's volume, and keeping its model and its list of members in step.
 */
#ifndef SUPPORT_RESHAPE_H
#define SUPPORT_RESHAPE_H

#include "fixture.h"

/* pmraid_grow() with the next @added of the fixture's paths as new members. */
int try_grow(struct fixture *fix, uint64_t member_bytes, unsigned added, uint64_t flags);

/* Waits for a grow, which must succeed, and lengthens the model. */
void finish_grow(struct fixture *fix);

void grow(struct fixture *fix, uint64_t member_bytes, unsigned added);

/* Each takes note of a slot that has come or gone. Return: the path of the one that has gone. */
void note_attached(struct fixture *fix, unsigned slot, const char *path);
struct path note_detached(struct fixture *fix, unsigned slot);

/* Compares all of the volume with the model. */
void model_check_all(struct fixture *fix);

#endif
