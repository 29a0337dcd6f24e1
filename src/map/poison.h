/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Acting on the kernel's signals for poison.
 *
 * Such a signal names a page, not an access. If the page is mapped more than once, the address may
 * be that of any mapping: a member's when a map was loaded, a map's when a member was, or another
 * handle's. On a huge page it may be that of the page's head. So an address is first turned into a
 * site on the volume's members, and all else goes by that.
 */
#ifndef MAP_POISON_H
#define MAP_POISON_H

#include "volume/volume.h"

/* From now until address_table_close(), signals for the handle's members and maps are dealt with.
 */
int poison_watch(struct pmraid *vol);

/* Probes where signals have warned of poison, and lists the bad blocks for heal_group(). */
void poison_heed_warnings(struct pmraid *vol);

#endif
