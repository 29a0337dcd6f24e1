/* SPDX-License-Identifier: BSD-3-Clause */
/* The public calls of a rescue. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <uuid/uuid.h>

#include "assemble/assemble.h"
#include "base/sized.h"
#include "member/sigbus.h"
#include "meta/meta.h"
#include "rescue/private.h"

/* Whether the head already lists all that is in doubt in a group. */
static bool is_recorded(const struct pmraid_rescue *rescue, const struct group *group)
{
	unsigned position;

	for_each_bit (position, holders_of(rescue, group, STANDING_COMPLETE, STANDING_STALE))
		if (!entry_at(rescue, group, position)->resumed)
			return false;
	return !rescue->all_suspect;
}

/* Replaying a batch takes its extents off the list, and each may split a range. */
static unsigned room_for_recovery(struct pmraid_rescue *rescue)
{
	if (!head_state(rescue)->in_use)
		return 0;
	return (unsigned)min64(max64(count_logged_extents(rescue), ATOMIC_MAX_EXTENTS),
			       MAX_RANGES - 1);
}

static int find_doubt(struct pmraid_rescue *rescue)
{
	const struct state *head = head_state(rescue);
	int rc = 0;

	for_each_group (group, rescue->vol->geometry)
		if (rescue->taken_over & group_bit(rescue, group))
			rescue->total_bytes += group->data_bytes;
	for_each_group (group, rescue->vol->geometry) {
		if (rescue->all_suspect ||
		    holders_of(rescue, group, STANDING_COMPLETE, STANDING_STALE))
			note_hidden_batches(rescue, group);
		if (rc || is_recorded(rescue, group))
			continue;
		find_missed(rescue, group);
		rc = compare_members(rescue, group);
		rescue->done_bytes += group->data_bytes;
	}
	for (unsigned i = 0; i < head->lost.count; i++)
		doubt_add(&rescue->doubt, head->lost.at[i]);
	doubt_list(&rescue->doubt, MAX_RANGES - room_for_recovery(rescue), &rescue->lost);
	return rc;
}

/* Makes the handle a reader of the holders, for which nothing is lost that was not before. */
static int open_reader(struct pmraid_rescue *rescue)
{
	struct membership *membership = calloc(1, sizeof(*membership));
	int rc = membership ? meta_new(rescue->vol) : no_memory();

	if (rc) {
		free(membership);
		return rc;
	}
	describe_outcome(rescue, &membership->state);
	for (unsigned slot = 0; slot < membership->state.slot_count; slot++) {
		struct entry *entry = rescue->slots[slot];

		membership->state.slots[slot].joining = false;
		if (!will_hold(entry))
			continue;
		membership->slots[slot].holder = entry->member;
		entry->candidate->member = NULL;
	}
	return meta_open(rescue->vol, membership);
}

/* Reduces a plan to what an open would do. */
static void leave_alone(struct pmraid_rescue *rescue)
{
	for_each_entry(entry, rescue) entry->use =
		entry->standing == STANDING_CURRENT ? PMRAID_RESCUE_CURRENT : PMRAID_RESCUE_UNUSED;
	rescue->lost = head_state(rescue)->lost;
}

static int make_plan(struct pmraid_rescue *rescue, const char *const members[], size_t count)
{
	int rc = volume_new(MEMBER_READ, 0, rescue->opts.timeout_ms, &rescue->vol);

	if (!rc)
		rc = scan_with_wiped(members, count, rescue->vol->timeout_ms, rescue->vol->kernel,
				     &rescue->scan);
	if (!rc)
		rc = choose_freshest(rescue->scan, rescue->opts.winner, &rescue->head);
	if (!rc)
		rc = volume_set_geometry(rescue->vol, head_state(rescue));
	if (rc)
		return rc;
	judge_members(rescue);
	rc = choose_members(rescue);
	if (rc)
		return rc;
	if (!rescue->needed) {
		leave_alone(rescue);
		return 0;
	}
	for_each_entry(entry,
		       rescue) if (entry->use != PMRAID_RESCUE_UNUSED && head_state(rescue)->in_use)
		member_await_late_writes(entry->member, NULL);
	rc = find_doubt(rescue);
	return rc ? rc : open_reader(rescue);
}

static void discard(struct pmraid_rescue *rescue)
{
	volume_discard(rescue->vol);
	if (rescue->scan)
		scan_free(rescue->scan);
	free(rescue);
}

int pmraid_rescue_plan(struct pmraid_rescue **plan, const char *const members[], size_t count,
		       const struct pmraid_rescue_opts *opts)
{
	ENTER_LIBRARY();
	struct pmraid_rescue *rescue;
	int rc;

	if (!plan)
		return refuse(-EINVAL, "the place for the plan is NULL; pass a pointer's address");
	*plan = NULL;
	rescue = calloc(1, sizeof(*rescue));
	if (!rescue)
		return no_memory();
	rc = sized_read(&rescue->opts, sizeof(rescue->opts), opts, "pmraid_rescue_opts");
	if (!rc && rescue->opts.flags)
		rc = refuse(-EINVAL, "a rescue takes no flags; pass 0");
	if (!rc)
		rc = make_plan(rescue, members, count);
	if (rc)
		discard(rescue);
	else
		*plan = rescue;
	return rc;
}

static int check_plan(const struct pmraid_rescue *plan)
{
	if (!plan)
		return refuse(-EINVAL, "the plan is NULL; pass one from pmraid_rescue_plan()");
	return volume_check_handle(plan->vol);
}

/* A member that is failed or detached is told so while the volume is in use, and no more after. */
static bool head_had_left(const struct pmraid_rescue *plan)
{
	const struct entry *entry = &plan->entries[plan->head - plan->scan->at];

	return entry->slot == PMRAID_NO_SLOT ||
	       (head_state(plan)->slots[entry->slot].failed && !entry->joins);
}

int pmraid_rescue_get_info(const struct pmraid_rescue *plan, struct pmraid_rescue_info *info)
{
	ENTER_LIBRARY();
	struct pmraid_rescue_info ours = { 0 };
	const struct state *head;
	int rc = check_plan(plan);

	if (rc)
		return rc;
	head = head_state(plan);
	ours.needed = plan->needed;
	ours.crashed = head->in_use && !head_had_left(plan);
	ours.joined = plan->doubt.joined;
	ours.member_count = (unsigned)plan->scan->count;
	ours.range_count = plan->lost.count;
	ours.level = head->level;
	ours.unknown_slots = plan->unknown_slots;
	for (unsigned slot = 0; slot < head->slot_count; slot++)
		if (!plan->slots[slot] || plan->slots[slot]->use == PMRAID_RESCUE_UNUSED)
			ours.empty_slots |= bit(slot);
	ours.size_bytes = state_bytes(head);
	ours.lost_bytes = ranges_bytes(&plan->lost);
	uuid_unparse_lower(head->uuid, ours.uuid);
	memcpy(ours.name, head->name, strlen(head->name));
	return sized_write(info, &ours, sizeof(ours), "pmraid_rescue_info");
}

static const char *describe_extent(const struct pmraid_rescue *plan, const struct entry *entry)
{
	if (!will_hold(entry))
		return "";
	if (plan->unknown_slots & bit(entry->slot))
		return "; the extent of what it has missed is unknown";
	if (entry->tracked &&
	    plan->with_dirty_map & group_bit(plan, group_of_slot(plan->vol, entry->slot)))
		return "; the dirty map says what it has missed";
	return "";
}

int pmraid_rescue_get_member(const struct pmraid_rescue *plan, unsigned index,
			     struct pmraid_rescue_member *info)
{
	ENTER_LIBRARY();
	struct pmraid_rescue_member ours = { 0 };
	const struct entry *entry;
	int rc = check_plan(plan);

	if (rc)
		return rc;
	if (index >= plan->scan->count)
		return refuse(-ERANGE, "there is no member %u; the plan has %zu", index,
			      plan->scan->count);
	entry = &plan->entries[index];
	ours.use = entry->use;
	ours.slot = entry->slot;
	ours.epoch = entry->candidate->superblock ? state_of(entry->candidate)->epoch_number : 0;
	(void)snprintf(ours.path, sizeof(ours.path), "%s", entry->member->path);
	(void)snprintf(ours.message, sizeof(ours.message), "%s%s%s", entry->why,
		       describe_extent(plan, entry),
		       entry->hides_batch
			       ? "; its group's atomic log may be gone, so it is unknown "
				 "whether a batch is half done, or where"
			       : "");
	return sized_write(info, &ours, sizeof(ours), "pmraid_rescue_member");
}

int pmraid_rescue_next_lost(const struct pmraid_rescue *plan, uint64_t offset,
			    struct pmraid_extent *extent)
{
	ENTER_LIBRARY();
	struct pmraid_extent ours = { .sz = sizeof(ours), .slot = PMRAID_NO_SLOT, .node = -1 };
	const struct range *range;
	int rc = check_plan(plan);

	if (rc)
		return rc;
	range = ranges_next(&plan->lost, offset);
	if (!range)
		return refuse(-ENOENT, "the plan loses nothing at or after offset %" PRIu64,
			      offset);
	ours.offset = max64(range->start, offset);
	ours.len = range->end - ours.offset;
	return sized_write(extent, &ours, sizeof(ours), "pmraid_extent");
}

static int check_pending(const struct pmraid_rescue *plan)
{
	int rc = check_plan(plan);

	if (!rc && plan->applied)
		return refuse(-EINVAL, "the plan has been used; free it, and open the volume or "
				       "make another plan");
	return rc;
}

int pmraid_rescue_read(struct pmraid_rescue *plan, void *buf, size_t len, uint64_t offset)
{
	ENTER_LIBRARY();
	int rc = check_pending(plan);

	if (!rc && !plan->needed)
		rc = refuse(-EINVAL, "the volume needs no rescue; open it, and read it as usual");
	return rc ? rc : pmraid_read(plan->vol, buf, len, offset);
}

int pmraid_rescue_apply(struct pmraid_rescue *plan)
{
	ENTER_LIBRARY();
	int rc = check_pending(plan);

	if (rc)
		return rc;
	plan->applied = true;
	return plan->needed ? apply_plan(plan) : 0;
}

void pmraid_rescue_free(struct pmraid_rescue *plan)
{
	ENTER_LIBRARY();

	if (plan)
		discard(plan);
}
