/* SPDX-License-Identifier: BSD-3-Clause */
#include "api/handle.h"

#include "assemble/assemble.h"
#include "control/control.h"
#include "control/service.h"
#include "map/map.h"
#include "repair/repair.h"

int handle_start_service(struct pmraid *vol, const char *const names[], size_t count)
{
	int rc = repair_open(vol, names, count);

	if (!rc && vol->access == MEMBER_WRITE && !(vol->flags & PMRAID_OPEN_NO_THREAD))
		rc = service_start(vol);
	return rc;
}

void handle_stop_service(struct pmraid *vol)
{
	service_halt(vol);
	repair_close(vol);
	service_free(vol);
}

void handle_discard(struct pmraid *vol)
{
	if (!vol)
		return;
	handle_stop_service(vol);
	control_disconnect(vol->client);
	maps_close(vol);
	volume_discard(vol);
}
