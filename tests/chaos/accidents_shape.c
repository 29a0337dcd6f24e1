/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes of a volume's shape under the workers. */
#include <inttypes.h>

#include "kill.h"
#include "maps.h"
#include "oracle.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

#define GROW_BYTES (2 * MIB)
#define MOST_MAPPINGS 60000

static void detach(unsigned slot)
{
	note("detaching slot %u", slot);
	writer.allowed_events |= EVENT(SLOT_DETACHED);
	must(pmraid_detach(writer.vol, slot));
	take_all_events();
	if (volume_info(writer.vol).member_count != slot_count())
		report(FOUND_WRONG_STATE, "a slot that was detached is still there");
}

void detach_extra_copy(void)
{
	if (volume_info(writer.vol).member_count > slot_count())
		detach(shape_width());
}

/* An old copy leaves only where all are local, since the test knows a remote one by its slot. */
void attach_and_detach(const struct outage *outage)
{
	bool keeps_new_copy = has_traits(ALL_LOCAL) && pick(2);

	if (keeps_new_copy)
		resync();
	writer.allowed_events = EVENT(SLOT_ATTACHED);
	must(pmraid_attach(writer.vol, new_member_path().text, 0));
	kill_point(MOMENT_REBUILD);
	must(await_idle().error);
	if (state_of(shape_width()) != PMRAID_MEMBER_ACTIVE)
		report(FOUND_WRONG_STATE, "the copy that was attached is not in use");
	await_traffic();
	kill_point(MOMENT_REPAIR);
	detach(keeps_new_copy ? outage->slot : shape_width());
}

/* The model has zeros beyond the old end. A hot spot moves there. */
void follow_a_grow(void)
{
	uint64_t size = pmraid_size(writer.vol), old_size = shared->size;

	if (size < old_size || (size > old_size && !shared->growing))
		report(FOUND_WRONG_STATE, "the size has gone from %" PRIu64 " to %" PRIu64,
		       old_size, size);
	shared->size = size;
	shared->growing = false;
	if (size == old_size)
		return;
	if (volume_info(writer.vol).member_count == slot_count()) {
		shared->grown_bytes += GROW_BYTES;
	} else {
		shared->added_slots = shape_width();
		shared->grown_bytes = 0;
	}
	if (volume_info(writer.vol).member_count != slot_count() ||
	    volume_info(writer.vol).state != PMRAID_STATE_HEALTHY)
		report(FOUND_WRONG_STATE, "the volume has grown, and lacks some of its members");
	oracle_check("new space", (struct range){ old_size, size - old_size });
	shared->hot[2] = size - HOT_BYTES;
	shared->hot[3] = old_size - HOT_BYTES / 2;
}

static void grow_by(const struct pmraid_grow_opts *opts)
{
	writer.allowed_events = EVENT(GROWN);
	shared->growing = true;
	must(pmraid_grow(writer.vol, opts));
	kill_point(MOMENT_REBUILD);
	must(await_idle().error);
	if (pmraid_size(writer.vol) <= shared->size)
		report(FOUND_WRONG_STATE, "the grow has ended, and the volume is no larger");
	unmap();
	workers_stop();
	kill_hold();
	follow_a_grow();
	kill_release();
	workers_start();
}

void grow_the_members(const struct outage *outage)
{
	struct pmraid_grow_opts opts = { .sz = sizeof(opts) };

	(void)outage;
	opts.member_bytes = MEMBER_BYTES + shared->grown_bytes + GROW_BYTES;
	if (opts.member_bytes <= LARGEST_MEMBER_BYTES)
		grow_by(&opts);
}

/* A map takes a mapping for each chunk, and Linux allows a process 65,530. */
static bool two_zones_can_be_mapped(void)
{
	const struct shape *shape = &shared->plan.shape->shape;

	return !shape->chunk_bytes || shape->page_bytes ||
	       2 * LARGEST_MEMBER_BYTES * shape_width() / shape->chunk_bytes < MOST_MAPPINGS;
}

/* It is done once. Later accidents hit the new members as they do the old. */
void add_a_zone(const struct outage *outage)
{
	struct member_paths added;
	const char *names[MOST_SLOTS];
	const struct pmraid_grow_opts opts = { .sz = sizeof(opts),
					       .member_bytes = MEMBER_BYTES,
					       .members = names,
					       .member_count = shape_width() };

	(void)outage;
	if (shared->added_slots || !two_zones_can_be_mapped())
		return;
	for (unsigned i = 0; i < shape_width(); i++) {
		added.paths[i] = new_member_path();
		names[i] = added.paths[i].text;
	}
	grow_by(&opts);
}

/* create_volume() does it, for the slots that are out. */
void leave_empty(const struct outage *outage)
{
	(void)outage;
}
