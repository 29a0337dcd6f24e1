/* SPDX-License-Identifier: BSD-3-Clause */
/* What operators and the program itself do to a volume, as accidents and as repairs. */
#include <errno.h>
#include <string.h>

#include "kill.h"
#include "maps.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

#define CANCELLATIONS 8

void fail_slot(const struct outage *outage)
{
	must(pmraid_fail(writer.vol, outage->slot));
}

void replace_working_member(const struct outage *outage)
{
	struct path path = new_member_path();

	/* A writable map stands in the way of replacing a member that it shows. */
	if (writer.map_is_writable && (has_traits(NOT_REDUNDANT) || is_primary(outage->slot))) {
		must_give(pmraid_replace(writer.vol, outage->slot, path.text, 0), -EBUSY);
		unmap();
	}
	must(pmraid_replace(writer.vol, outage->slot, path.text, 0));
	kill_point(MOMENT_REBUILD);
	must(await_idle().error);
	if (strcmp(path_of(outage->slot).text, path.text))
		report(FOUND_WRONG_STATE, "%s has not taken slot %u", path.text, outage->slot);
}

/* take_all_events() reports any mismatch that the scrub finds. */
void scrub_meanwhile(const struct outage *outage)
{
	(void)outage;
	scrub(pick(2) ? PMRAID_SCRUB_REPAIR : 0);
}

void cancel_a_scrub(const struct outage *outage)
{
	(void)outage;
	await_idle(); /* The rate would hold up a resync too. */
	must(pmraid_limit_rate(writer.vol, SLOW_BYTES_PER_SECOND));
	must(pmraid_scrub(writer.vol, 0));
	await_traffic();
	must(pmraid_scrub_cancel(writer.vol));
	must_give(await_idle().error, -ECANCELED);
	must(pmraid_limit_rate(writer.vol, 0));
}

void add_spare(const struct outage *outage)
{
	(void)outage;
	must(pmraid_spare_add(writer.vol, new_member_path().text, 0));
}

void add_and_remove_spare(const struct outage *outage)
{
	struct path path = new_member_path();

	(void)outage;
	must(pmraid_spare_add(writer.vol, path.text, 0));
	await_traffic();
	must(pmraid_spare_remove(writer.vol, path.text));
}

void cancel_threads(const struct outage *outage)
{
	(void)outage;
	workers_hurry(true);
	for (unsigned i = 0; i < CANCELLATIONS; i++)
		workers_cancel_one();
	workers_hurry(false);
}

/* Until the next open, faults then reach the library through the program's own handler. */
void displace_the_handler(const struct outage *outage)
{
	(void)outage;
	if (sigbus_is_own())
		return;
	/* A request has the handle see that its handler is in front, if it has not yet. */
	must(pmraid_limit_rate(writer.vol, 0));
	writer.allowed_events = EVENT(HANDLER_DISPLACED);
	writer.seen_events = 0;
	sigbus_use_own();
	hasten_check();
	await(writer.seen_events & EVENT(HANDLER_DISPLACED));
}

void readd(const struct outage *outage)
{
	must(pmraid_readd(writer.vol, outage->path.text, 0));
}

void replace_with_new_file(const struct outage *outage)
{
	must(pmraid_replace(writer.vol, outage->slot, new_member_path().text, 0));
}

void replace_in_place(const struct outage *outage)
{
	must(pmraid_replace(writer.vol, outage->slot, outage->path.text, PMRAID_JOIN_FORCE));
}

void leave_to_the_spare(const struct outage *outage)
{
	(void)outage;
}
