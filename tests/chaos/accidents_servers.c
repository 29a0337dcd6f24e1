/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents of a remote member's server. */
#include <unistd.h>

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

/* It dies with requests that it has received and not carried out. */
void freeze_and_kill_server(const struct outage *outage)
{
	set_server(outage->slot, SERVER_FROZEN);
	nap_us(pick(LONGEST_STALL_US));
	kill_server(outage);
}

static void harm_far_file(const struct outage *outage, accident_fn *harm)
{
	harm(&(struct outage){ .path = shared->exports[outage->slot] });
}

void cut_far_file(const struct outage *outage)
{
	harm_far_file(outage, cut_at_a_page);
}

void delete_far_file(const struct outage *outage)
{
	harm_far_file(outage, delete_file);
}

void overwrite_far_file(const struct outage *outage)
{
	harm_far_file(outage, overwrite);
}

/* The target is started again on a blank file, which then takes the slot. */
void renew_far_file(const struct outage *outage)
{
	const char *file = shared->exports[outage->slot].text;

	if (state_of(outage->slot) == PMRAID_MEMBER_ACTIVE)
		return; /* A kill came before the accident, or after its repair. */
	kill_server(outage);
	(void)unlink(file);
	file_resize(file, MEMBER_BYTES);
	restart_server(outage);
	must(pmraid_replace(writer.vol, outage->slot, shared->uris[outage->slot].text, 0));
}
