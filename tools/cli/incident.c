/* SPDX-License-Identifier: BSD-3-Clause */
#include "incident.h"

#include "message.h"

/* Lost data, mismatches and failed rebuilds are in the commands' own reports. */
static bool is_news(const struct pmraid_event *event, uint64_t known_out)
{
	switch (event->type) {
	case PMRAID_EVENT_MEMBER_FAILED:
		return event->slot >= PMRAID_MAX_MEMBERS || !(known_out >> event->slot & 1);
	case PMRAID_EVENT_SPARE_DROPPED:
	case PMRAID_EVENT_RANGE_IN_DOUBT:
	case PMRAID_EVENT_NO_SPACE:
	case PMRAID_EVENT_MEMBER_DELETED:
	case PMRAID_EVENT_RESYNC_FAILED:
		return true;
	default:
		return false;
	}
}

bool incidents_report(struct pmraid *vol, uint64_t known_out)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	bool sure = true;

	while (!pmraid_event_next(vol, &event)) {
		if (is_news(&event, known_out))
			complain("warning: %s%s%s", event.path, event.path[0] ? ": " : "",
				 event.message);
		sure = sure && event.type != PMRAID_EVENT_RANGE_IN_DOUBT &&
		       event.type != PMRAID_EVENT_MEMBER_DELETED;
	}
	return sure;
}
