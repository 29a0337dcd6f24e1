/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_close(). */
#include "api/handle.h"
#include "assemble/assemble.h"
#include "map/map.h"

int pmraid_close(struct pmraid *vol)
{
	ENTER_LIBRARY();
	int drained, rc = 0;

	if (!vol)
		return 0;
	handle_stop_service(vol);
	drained = maps_unmap_all(vol);
	if (!volume_is_inherited(vol))
		rc = volume_stop(vol);
	handle_discard(vol);
	return rc ? rc : drained;
}
