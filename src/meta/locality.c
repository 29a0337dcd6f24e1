/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/locality.h"

#include "meta/private.h"

struct shares {
	double reads, writes;
};

static struct shares shares_of_group(const struct group *group, unsigned node)
{
	const struct member_set *set = group_members(group);
	uint64_t local = 0;
	unsigned position;
	double share, reads;

	for_each_bit (position, set->live)
		local |= set->holder[position]->home == (int)node ? bit(position) : 0;
	share = local ? (double)count_bits(local) / count_bits(set->live) : 0;
	if (!group->parities)
		return (struct shares){ local != 0, share };
	if (group->layout != LAYOUT_PARITY_LAST)
		return (struct shares){ share, share };
	reads = (double)count_bits(local & low_bits(group->data_members)) / group->data_members;
	/* The parity member is never read. It takes half of a small write, or its part of a page.
	 */
	return (struct shares){ reads,
				has_strips(group)
					? share
					: (reads + (local > low_bits(group->data_members))) / 2 };
}

static struct shares best_shares(const struct pmraid *vol, const struct zone *zone)
{
	struct shares best = { 0, 0 };
	unsigned node;

	for_each_bit (node, vol->topology.cpu_nodes) {
		struct shares sum = { 0, 0 };

		for (unsigned i = 0; i < zone->group_count; i++) {
			struct shares group = shares_of_group(&zone->groups[i], node);

			sum.reads += group.reads / zone->group_count;
			sum.writes += group.writes / zone->group_count;
		}
		if (sum.reads + sum.writes > best.reads + best.writes)
			best = sum;
	}
	return best;
}

static bool has_unknown_node(const struct pmraid *vol)
{
	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++)
		if (vol->meta->now->slots[slot].holder &&
		    vol->meta->now->slots[slot].holder->node < 0)
			return true;
	return false;
}

void locality_estimate(const struct pmraid *vol, struct pmraid_info *info)
{
	struct shares total = { 0, 0 };

	for_each_zone (zone, vol->geometry) {
		struct shares best = best_shares(vol, zone);
		double weight = (double)(zone->end - zone->offset) / (double)vol->geometry->size;

		total.reads += best.reads * weight;
		total.writes += best.writes * weight;
	}
	info->local_read_percent = has_unknown_node(vol) ? -1 : ((int)(total.reads * 200) + 1) / 2;
	info->local_write_percent =
		has_unknown_node(vol) ? -1 : ((int)(total.writes * 200) + 1) / 2;
}
