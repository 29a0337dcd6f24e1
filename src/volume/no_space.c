/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/no_space.h"

#include "volume/volume.h"

/* While space stays short, there is at most one event in this time. */
#define EVENT_GAP_NS (10 * UINT64_C(1000000000))

void no_space_announce(struct pmraid *vol, const struct member *member)
{
	uint64_t now = monotonic_ns();
	uint64_t announced = atomic_load(&vol->no_space.announced_ns);

	atomic_store(&vol->no_space.ran_out_ns, now);
	if ((!announced || now >= announced + EVENT_GAP_NS) &&
	    atomic_compare_exchange_strong(&vol->no_space.announced_ns, &announced, now))
		event_raise(&vol->events, PMRAID_EVENT_NO_SPACE,
			    (struct subject){ .slot = member->spare ? PMRAID_NO_SLOT : member->slot,
					      .member = member },
			    "a %s has no space on its file system; free some",
			    member->spare ? "spare" : "member");
}

int no_space_report(struct pmraid *vol, const struct member *member)
{
	no_space_announce(vol, member);
	return refuse(-ENOSPC,
		      "no space for %.768s, which has holes or shares blocks with a copy; free "
		      "some space on its file system, and try again",
		      member->path);
}
