/* SPDX-License-Identifier: BSD-3-Clause */
/* The raw rows of a fixture that has page strips. */
#ifndef SUPPORT_ROWS_H
#define SUPPORT_ROWS_H

#include "fixture.h"
#include "striping.h"

struct striping zone_striping(struct pmraid *vol, unsigned zone);

/*
 * Asserts that the members' files hold the model's bytes where striping.h expects them, and parity
 * that covers the padding too, in each row of the zone's @len bytes from @offset in the volume.
 */
void rows_check(struct fixture *fix, unsigned zone, uint64_t len, uint64_t offset);
/* Puts rubbish, which parity and sums agree with, in the padding of those rows. No I/O may be
 * running.
 */
void rows_spoil_padding(struct fixture *fix, unsigned zone, uint64_t len, uint64_t offset);

#endif
