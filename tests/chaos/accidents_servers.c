/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents of a remote member's server. */
#include <unistd.h>

#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

#define LONGEST_STALL_US 50000
#define SHORT_TIMEOUT_MS 400
/* A busy machine may keep a member out for as long as the timeout is short. */
#define MOST_HASTE_MS 15000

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

static void give_time_to_return(unsigned slot)
{
	uint64_t end_ns = now_ns() + MOST_HASTE_MS * UINT64_C(1000000);

	await(state_of(slot) == PMRAID_MEMBER_ACTIVE || now_ns() > end_ns);
}

/*
 * The server goes on with its old requests once the workers have written without it. With so short
 * a timeout any remote member may fail at any time, so a handle with the usual one does the checks.
 */
void outlast_the_timeout(const struct outage *outage)
{
	bool quiet = pick(2); /* No later write then hides one that the member has missed. */

	for_each_bit (slot, shared->plan.shape->remote)
		allow_outage(accident_named("server killed"), slot);
	workers_stop();
	close_volume();
	must(try_open_in_haste(PMRAID_OPEN_DEGRADED, SHORT_TIMEOUT_MS));
	workers_start();
	await_traffic();
	give_time_to_return(outage->slot);

	set_server(outage->slot, SERVER_FROZEN);
	await(state_of(outage->slot) == PMRAID_MEMBER_FAILED);
	await_traffic();
	if (quiet)
		workers_stop();
	set_server(outage->slot, SERVER_UP);
	give_time_to_return(outage->slot);
	if (!quiet)
		workers_stop();

	close_volume();
	must(try_open(PMRAID_OPEN_DEGRADED));
	/* A member that is still out may come back only after a write. */
	must(pmraid_write(writer.vol, shared->model, 1, 0, 0));
	make_whole();
	scrub(0); /* take_all_events() reports any mismatch. */
	workers_start();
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
