/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that describe a volume, its zones and its members. */
#include "api/submit.h"
#include "volume/volume.h"

const char *pmraid_version(void)
{
	return PMRAID_VERSION;
}

uint64_t pmraid_size(const struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	/* The handle that this one reaches may have grown the volume. */
	if (vol && vol->client && !pmraid_get_info((struct pmraid *)vol, &info))
		return info.size_bytes;
	return vol ? vol->geometry->size : 0;
}

int pmraid_get_info(struct pmraid *vol, struct pmraid_info *info)
{
	return submit_question(vol, CALL_GET_INFO, 0, info, sizeof(*info), "pmraid_info");
}

int pmraid_zone_get_info(struct pmraid *vol, unsigned zone, struct pmraid_zone_info *info)
{
	return submit_question(vol, CALL_ZONE_INFO, zone, info, sizeof(*info), "pmraid_zone_info");
}

int pmraid_member_get_info(struct pmraid *vol, unsigned slot, struct pmraid_member_info *info)
{
	return submit_question(vol, CALL_MEMBER_INFO, slot, info, sizeof(*info),
			       "pmraid_member_info");
}

int pmraid_spare_get_info(struct pmraid *vol, unsigned index, struct pmraid_member_info *info)
{
	return submit_question(vol, CALL_SPARE_INFO, index, info, sizeof(*info),
			       "pmraid_member_info");
}

int pmraid_next_lost(struct pmraid *vol, uint64_t offset, struct pmraid_extent *extent)
{
	return submit_question(vol, CALL_NEXT_LOST, offset, extent, sizeof(*extent),
			       "pmraid_extent");
}
