/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a volume with checksums promises beside its bytes: every sector fits its sum, and no alarm
 * is raised, except where a workload has corrupted it. The media are read without the library, so
 * that checking heals nothing. Each check notes a failure in the world.
 */
#ifndef CRASH_SECTORS_H
#define CRASH_SECTORS_H

#include "explore.h"
#include "group/sector.h"

/* The sector that has a byte of the windows. */
struct sector window_sector(const struct life *life, size_t at, struct group **group);

/* Where a holder has these. */
char *sector_bytes(const struct group *group, const struct member *member, struct sector sector);
char *sector_sum(const struct group *group, const struct member *member, struct sector sector);
bool sector_fits(const struct group *group, const struct member *member, struct sector sector);

/* These durably give a sector, or the windows' rows, the sums of the bytes that they have. */
void sector_reseal(const struct group *group, const struct member *member, struct sector sector);
void reseal_windows(struct life *life);

/* windows_read(), but doomed bytes may give -EIO, and then count as the old ones. */
int read_around_harm(struct life *life, uint8_t *out);

/* Checks the sums of the windows' rows, and the events and counts. */
void check_sums(struct life *life);
/* Checks every sum of the holders of these slots. */
void check_all_sums(struct life *life, uint64_t slots);

#endif
