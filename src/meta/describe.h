/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Describing a volume, for the public calls that report on it. Each fills a whole struct, `sz` too.
 */
#ifndef META_DESCRIBE_H
#define META_DESCRIBE_H

#include "volume/volume.h"

void describe_volume(struct pmraid *vol, struct pmraid_info *info);
int describe_zone(struct pmraid *vol, unsigned zone, struct pmraid_zone_info *info);
int describe_slot(struct pmraid *vol, unsigned slot, struct pmraid_member_info *info);
int describe_spare(struct pmraid *vol, unsigned index, struct pmraid_member_info *info);
int describe_lost(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent);

#endif
