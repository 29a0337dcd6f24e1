/* SPDX-License-Identifier: BSD-3-Clause */
/* Crashing a create that leaves a slot empty. */
#ifndef CRASH_EMPTY_SLOTS_H
#define CRASH_EMPTY_SLOTS_H

void a_create_with_an_empty_slot_is_whole_or_nothing(void **state);

#endif
