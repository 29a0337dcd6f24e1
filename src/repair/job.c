/* SPDX-License-Identifier: BSD-3-Clause */
/* What rebuild and scrub share: their clock, their error and their thread. */
#include <stdio.h>
#include <sys/eventfd.h>

#include "repair/private.h"

void job_begin(struct repair *repair, uint64_t done_bytes)
{
	repair->began_ns = monotonic_ns();
	repair->began_bytes = done_bytes;
}

void job_keep_error(struct repair *repair, int rc)
{
	repair->resync.error_stands = false; /* so that the resync does not clear another's */
	repair->report.error = rc;
	(void)snprintf(repair->report.message, sizeof(repair->report.message), "%s",
		       rc ? pmraid_errormsg() : "");
}

void job_bind_near(struct repair *repair, int node)
{
	/* Where there is a service thread, no other thread does a job's work. */
	if (!has_service_thread(repair) || repair->near_node == node)
		return;
	repair->near_node = node;
	(void)topology_bind(&repair->vol->topology, node);
}

void job_wake(const struct repair *repair)
{
	if (has_service_thread(repair))
		eventfd_write(repair->wake_fd, 1);
}

/*
 * A handle that was opened without some member must not record it as failed unless it is asked to
 * write.
 */
bool may_change_unasked(const struct pmraid *vol)
{
	if (vol->access != MEMBER_WRITE || atomic_load(&vol->published.suspended))
		return false;
	for (unsigned i = 0; !(atomic_load(&vol->published.allows) & ALLOW_WRITES) &&
			     i < vol->geometry->group_count;
	     i++)
		if (group_members(&vol->geometry->groups[i])->blocked)
			return false;
	return true;
}
