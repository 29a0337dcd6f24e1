/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Acting on the signals with which Linux reports poison.
 *
 * Such a signal names a page, not an access. If the page is mapped more than once, the address may
 * be in any of the mappings: a member's when the load was from a map, a map's when it was from a
 * member, or another handle's. On a huge page it may be that of the page's head. So an address is
 * first turned into a suspect range on the volume's members, and all else goes by that.
 */
#ifndef MAP_POISON_H
#define MAP_POISON_H

#include "volume/volume.h"

/* Handles the signals for the handle's members and maps, until address_table_close(). */
int poison_watch(struct pmraid *vol);

/* Probes where signals have warned of poison, and lists the bad blocks for heal_group(). */
void poison_probe_warnings(struct pmraid *vol);

/* Whether poison_probe_warnings() has anything to do. */
bool poison_has_warnings(const struct pmraid *vol);

#endif
