/* SPDX-License-Identifier: BSD-3-Clause */
/* Comparing an open volume with names and files that it does not hold in a slot. */
#ifndef META_OUTSIDER_H
#define META_OUTSIDER_H

#include "format/superblock.h"
#include "meta/meta.h"

/* Whether the volume has this UUID or, if `uuid` is NULL, this name. */
bool meta_is_called(struct pmraid *vol, const char *name, const uint8_t *uuid);

bool meta_has_spare(struct pmraid *vol, const struct member_identity *identity);

/*
 * Whether a member that the handle does not hold may lie beside those that it does, as a failed or
 * replaced one may. `named_slots` is a mask of the slots whose own members were named with it.
 *
 * Return: 0; -EINVAL if it is another volume's; -ENOTUNIQ if it is a clone's.
 */
int meta_check_outsider(struct pmraid *vol, const struct member *member,
			const struct superblock *superblock, uint64_t named_slots);

#endif
