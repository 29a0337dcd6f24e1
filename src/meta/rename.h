/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing a volume's name and UUID. */
#ifndef META_RENAME_H
#define META_RENAME_H

#include "volume/volume.h"

/* Needs the repair lock. `name` is NULL to keep it, and else is checked. */
int meta_rename(struct pmraid *vol, const char *name, bool new_uuid);

#endif
