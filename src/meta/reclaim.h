/* SPDX-License-Identifier: BSD-3-Clause */
/* Freeing the members that have left the volume, and old member sets, while the handle is open. */
#ifndef META_RECLAIM_H
#define META_RECLAIM_H

#include "repair/repair.h"

/* Frees what no call can still be using. It waits for none, so call it again. Needs `admin`. */
void reclaim(struct repair *repair);

#endif
