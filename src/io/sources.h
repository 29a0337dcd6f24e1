/* SPDX-License-Identifier: BSD-3-Clause */
/* With checksums: checking the members that poison is about to be repaired from. */
#ifndef IO_SOURCES_H
#define IO_SOURCES_H

#include "volume/volume.h"

/*
 * Once repaired, a member would agree with its sources, and so vouch for them, however wrong they
 * were. So this records as lost each sector of the span for which nothing vouches, or whose old sum
 * shows that a source is out of date. Needs the row's lock.
 * Return: 0, an error, or -EAGAIN once a fault is noted.
 */
int sources_check(struct pmraid *vol, const struct group *group, struct span span);

#endif
