/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/poison.h"

#include "map/address_table.h"
#include "map/remap.h"

/* What is worked out about one signal. */
struct inquiry {
	struct blame blame;
	bool in_view;
	uint8_t uuid[UUID_BYTES]; /* of the volume */
	struct site site;

	const struct member *guarded; /* a member that the thread may have been touching */
	bool hopeless;		      /* a view shows the poison, and has no other copy to show */
};

static bool find_in_views(const struct pmraid *vol, const void *address, struct site *site)
{
	struct place place;
	uint64_t offset;

	if (!views_find(vol, address, &offset))
		return false;
	place = volume_place(vol, offset);
	site->slots = low_bits(place.group->width) << place.group->first_slot;
	site->offset = place.group->data_offset + place.offset;
	return true;
}

static bool find_site(struct pmraid *vol, void *arg)
{
	struct inquiry *inquiry = arg;
	struct site *site = &inquiry->site;
	unsigned slot;

	inquiry->in_view = find_in_views(vol, inquiry->blame.address, site);
	if (!inquiry->in_view) {
		if (!atlas_find(vol, inquiry->blame.address, &slot, &site->offset))
			return false;
		site->slots = slot == PMRAID_NO_SLOT ? 0 : bit(slot);
	}
	site->len = inquiry->blame.span;
	site->offset = round_down(site->offset, site->len);
	memcpy(inquiry->uuid, vol->atlas->uuid, UUID_BYTES);
	return true;
}

static bool is_concerned(const struct pmraid *vol, const struct inquiry *inquiry)
{
	return inquiry->site.slots && !memcmp(vol->atlas->uuid, inquiry->uuid, UUID_BYTES) &&
	       lowest_bit(inquiry->site.slots) < vol->slot_count;
}

/*
 * The first block of a member's data in the site that faults and is not yet listed, or UINT64_MAX.
 * Metadata is left for the next store there to clear, as only that store's thread may do so safely.
 */
static uint64_t find_new_poison(struct member *member, const struct site *site)
{
	uint64_t span = max64(site->len, member->align);
	uint64_t start = round_down(site->offset, span);
	uint64_t end = min64(start + span, member->bytes);
	char block[BLOCK_BYTES];

	for (uint64_t at = max64(start, member->data_offset); member->base && at < end;
	     at += BLOCK_BYTES)
		if (!damage_touches(&member->damage, at, BLOCK_BYTES) &&
		    !member_load(member, at, block, sizeof(block)))
			return at;
	return UINT64_MAX;
}

static void probe(const struct group *group, const struct site *site)
{
	const struct roster *roster = group_roster(group);

	for (unsigned i = 0; i < roster->count; i++) {
		struct member *member = roster->all[i];
		uint64_t at = site->slots & bit(member->slot) ? find_new_poison(member, site)
							      : UINT64_MAX;

		if (at != UINT64_MAX)
			member_note_fault(&(struct fault){ member, at, site->len });
	}
}

static const struct group *group_of_site(const struct pmraid *vol, const struct site *site)
{
	return group_of_slot(vol, lowest_bit(site->slots));
}

/* The part of a site that is in its group's data, as offsets from the start of that. */
static struct span data_of_site(const struct group *group, const struct site *site)
{
	uint64_t start = max64(site->offset, group->data_offset);
	uint64_t end = min64(site->offset + site->len, group->data_offset + group->data_bytes);

	return (struct span){ start - group->data_offset, end > start ? end - start : 0 };
}

/* Where some view shows the site; NULL if none does. */
static char *shown_at(const struct pmraid *vol, const struct site *site)
{
	const struct group *group = group_of_site(vol, site);

	return views_showing(vol, group, data_of_site(group, site));
}

/*
 * Lists the site's bad blocks and takes them out of the views. A copy that a view may move to is
 * probed too. It needs `membership`.
 */
static void avoid(struct pmraid *vol, const struct site *site)
{
	const struct group *group = group_of_site(vol, site);
	struct site probed = *site;

	if (shown_at(vol, site))
		probed.slots = UINT64_MAX;
	probe(group, &probed);
	views_avoid(vol, group, data_of_site(group, site));
}

static bool warn_handle(struct pmraid *vol, void *arg)
{
	const struct inquiry *inquiry = arg;

	if (is_concerned(vol, inquiry))
		atlas_warn(vol, &inquiry->site);
	return false;
}

static bool warn(struct blame blame)
{
	struct inquiry inquiry = { .blame = blame };

	if (!atlases_visit(find_site, &inquiry))
		return false;
	atlases_visit(warn_handle, &inquiry);
	return true;
}

static bool has_guarded_in_site(struct pmraid *vol, void *arg)
{
	const struct inquiry *inquiry = arg;
	uint64_t offset;
	unsigned slot;

	return is_concerned(vol, inquiry) &&
	       atlas_find(vol, inquiry->guarded->base, &slot, &offset) && slot != PMRAID_NO_SLOT &&
	       inquiry->site.slots & bit(slot);
}

static bool find_alias(struct blame blame, struct member *const members[], unsigned count,
		       struct fault *fault)
{
	struct inquiry inquiry = { .blame = blame };

	if (!atlases_visit(find_site, &inquiry))
		return false;
	for (unsigned i = 0; i < count; i++) {
		inquiry.guarded = members[i];
		if (atlases_visit(has_guarded_in_site, &inquiry)) {
			*fault = (struct fault){ members[i], inquiry.site.offset, blame.span };
			return true;
		}
	}
	return false;
}

/*
 * The access that faulted may have been to the source of a write, in a view of the same handle. The
 * write would then fault for ever, so that view has to move first. No caller's buffer is touched
 * by a thread that holds `membership` already, which is when the lock is refused.
 */
static bool avoid_in_own_views(struct pmraid *vol, void *arg)
{
	const struct fault *fault = arg;
	struct site site = { 0, round_down(fault->offset, fault->span), fault->span };
	uint64_t offset;
	unsigned slot;

	if (!atlas_find(vol, fault->member->base, &slot, &offset) || slot == PMRAID_NO_SLOT)
		return false;
	site.slots = bit(slot);
	if (vol->access == MEMBER_WRITE && shown_at(vol, &site) &&
	    !pthread_mutex_lock(&vol->membership)) {
		avoid(vol, &site);
		pthread_mutex_unlock(&vol->membership);
	}
	return true;
}

static void follow_up(struct member *const suspects[], unsigned count, struct fault *fault)
{
	struct site site = { 0, fault->offset, fault->span };

	for (unsigned i = 0; count > 1 && i < count; i++) {
		if (find_new_poison(suspects[i], &site) != UINT64_MAX) {
			fault->member = suspects[i];
			break;
		}
	}
	atlases_visit(avoid_in_own_views, fault);
}

/* Whether the site is a single block, and no local member of the group can be read there. */
static bool has_no_copy(const struct group *group, const struct site *site)
{
	const struct roster *roster = group_roster(group);
	unsigned position;

	for_each_bit (position, roster->local)
		if (!damage_touches(&roster->holder[position]->damage, site->offset, site->len))
			return false;
	return site->len == BLOCK_BYTES;
}

/*
 * Where every copy of a mirror has a bad block somewhere in a larger site, the view is left hidden
 * there. The load then faults again with its exact address, and gets the copy that it needs.
 */
static bool mend_views(struct pmraid *vol, void *arg)
{
	struct inquiry *inquiry = arg;
	const struct site *site = &inquiry->site;
	char *shown = is_concerned(vol, inquiry) ? shown_at(vol, site) : NULL;
	const struct group *group;

	if (!shown || pthread_mutex_lock(&vol->membership))
		return false;
	group = group_of_site(vol, site);
	if (group->tolerance)
		avoid(vol, site);
	if (!group->tolerance || has_no_copy(group, site)) {
		inquiry->hopeless = true;
		if (!inquiry->in_view)
			inquiry->blame.address = shown;
	}
	pthread_mutex_unlock(&vol->membership);
	return false;
}

static bool rescue_exactly(struct pmraid *vol, void *arg)
{
	const struct blame *blame = arg;
	uint64_t offset;
	bool mended;

	if (!views_find(vol, blame->address, &offset) || pthread_mutex_lock(&vol->membership))
		return false;
	mended = views_rescue(vol, blame->address);
	pthread_mutex_unlock(&vol->membership);
	return mended;
}

/* The program may since have mapped something of its own where a member was. */
static bool forget_closed_member(struct pmraid *vol, void *arg)
{
	const struct blame *blame = arg;
	uint64_t offset;
	unsigned slot;

	if (atlas_find(vol, blame->address, &slot, &offset))
		poison_follow_members(vol);
	return false;
}

/*
 * If no view shows the site, the access was through a mapping that is not ours. The kernel has by
 * now unmapped the page everywhere, so the access, tried again, is reported with its own address.
 */
static bool rescue(struct blame *blame)
{
	struct inquiry inquiry = { .blame = *blame };

	if (!blame->span)
		return atlases_visit(rescue_exactly, blame);
	atlases_visit(forget_closed_member, blame);
	if (!atlases_visit(find_site, &inquiry))
		return false;
	atlases_visit(mend_views, &inquiry);
	atlases_visit(warn_handle, &inquiry);
	*blame = inquiry.blame;
	return !inquiry.hopeless;
}

int poison_watch(struct pmraid *vol)
{
	static const struct rescuer rescuer = { warn, find_alias, follow_up, rescue };

	guard_set_rescuer(&rescuer);
	return atlas_open(vol);
}

void poison_heed_warnings(struct pmraid *vol)
{
	struct site site;

	for (unsigned i = 0; i < MOST_WARNINGS && atlas_take_warning(vol, &site); i++) {
		pthread_mutex_lock(&vol->membership);
		avoid(vol, &site);
		pthread_mutex_unlock(&vol->membership);
	}
}

void poison_follow_members(struct pmraid *vol)
{
	if (pthread_mutex_lock(&vol->membership))
		return;
	atlas_refresh(vol);
	pthread_mutex_unlock(&vol->membership);
}
