/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents of a remote member's server. */
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

#define LONGEST_STALL_US 50000

void kill_server(const struct outage *outage)
{
	set_server(outage->slot, SERVER_DOWN);
}

/* The stall is well within the timeout, so the member stays. */
void stall_server(const struct outage *outage)
{
	set_server(outage->slot, SERVER_FROZEN);
	nap_us(pick(LONGEST_STALL_US));
	set_server(outage->slot, SERVER_UP);
}

void restart_server(const struct outage *outage)
{
	set_server(outage->slot, SERVER_UP);
}

/* The second death comes while the member is catching up. */
void restart_server_twice(const struct outage *outage)
{
	must(pmraid_limit_rate(writer.vol, SLOW_BYTES_PER_SECOND));
	restart_server(outage);
	await(state_of(outage->slot) == PMRAID_MEMBER_REBUILDING ||
	      state_of(outage->slot) == PMRAID_MEMBER_ACTIVE);
	await_traffic();
	kill_server(outage);
	await(state_of(outage->slot) == PMRAID_MEMBER_FAILED);
	must(pmraid_limit_rate(writer.vol, 0));
	restart_server(outage);
}
