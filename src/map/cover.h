/* SPDX-License-Identifier: BSD-3-Clause */
/* Covering a part of a map, so that it gives SIGBUS as poison would. */
#ifndef MAP_COVER_H
#define MAP_COVER_H

#include "volume/map_list.h"

/*
 * The range is whole units of the map. Where no descriptor or mapping is left, it gives SIGSEGV
 * instead. Safe in a signal handler. Return: 0, or -errno if the range is as it was.
 */
int map_cover(const struct pmraid *vol, const struct map *map, struct range range);

/* Maps a range of a memfd over a part of a map. Return: whether it could. */
bool map_memfd(const struct map *map, struct range range, int fd, uint64_t fd_offset);

#endif
