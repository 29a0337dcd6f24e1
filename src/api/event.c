/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_event_fd() and pmraid_event_next(). */
#include "base/sized.h"
#include "control/control.h"
#include "repair/watch.h"

static int check_has_events(const struct pmraid *vol)
{
	int rc = volume_check_handle(vol);

	if (!rc && !vol->client && vol->access == MEMBER_INSPECT)
		return refuse(-ENOTCONN,
			      "no writing handle can be reached, so there are no events; "
			      "try again when the application runs");
	return rc;
}

int pmraid_event_fd(struct pmraid *vol)
{
	DEFER_CANCELLATION();
	int rc = check_has_events(vol);

	if (rc)
		return rc;
	return vol->client ? control_event_fd(vol->client) : events_fd(&vol->events);
}

int pmraid_event_next(struct pmraid *vol, struct pmraid_event *event)
{
	DEFER_CANCELLATION();
	struct pmraid_event ours = { .sz = sizeof(ours) };
	int rc = check_has_events(vol);

	/* A bad struct is refused before an event is used up. */
	if (!rc)
		rc = sized_write(event, &ours, sizeof(ours), "pmraid_event");
	if (!rc && !vol->client)
		watch_sigbus_handler(vol->repair);
	if (!rc)
		rc = vol->client ? control_event_next(vol->client, &ours)
				 : events_take(&vol->events, &ours);
	return rc ? rc : sized_write(event, &ours, sizeof(ours), "pmraid_event");
}
