/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Telling the holes of a sparse copy, which stand for zeros, from those that lost data: a file that
 * was cut short and made long again, or had a hole punched in it.
 */
#ifndef GROUP_HOLES_H
#define GROUP_HOLES_H

#include "group/group.h"

/*
 * Whether the holders in the positions `references` say that `member` should have data where it has
 * a hole. The member holds `position`, or is about to. Takes the row locks, and reads only where a
 * reference has been written.
 */
bool holes_hide_data(struct group *group, const struct member *member, unsigned position,
		     uint64_t references);

#endif
