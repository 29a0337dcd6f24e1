/* SPDX-License-Identifier: BSD-3-Clause */
/* Which of a volume's members a name leads to. */
#ifndef REPAIR_AT_PATH_H
#define REPAIR_AT_PATH_H

#include "volume/volume.h"

/* Whether a path names this open member, which may be NULL. */
bool is_at_path(const struct member *member, const char *path);

/* The holder or joiner at a path, or NULL. */
struct member *member_at(const struct pmraid *vol, const char *path);

#endif
