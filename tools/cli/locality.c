/* SPDX-License-Identifier: BSD-3-Clause */
#include "locality.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "report.h"
#include "size.h"

#define NO_MORE_NODES INT_MAX

/* The lowest node above @after that has a member. The unknown node is -1. */
static int next_node(const struct description *volume, int after)
{
	int next = NO_MORE_NODES;

	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].node > after && volume->members[i].node < next)
			next = volume->members[i].node;
	return next;
}

static uint64_t slots_on(const struct description *volume, int node)
{
	uint64_t slots = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].node == node)
			slots |= UINT64_C(1) << i;
	return slots;
}

void locality_print_nodes(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;
	int node = next_node(volume, -1);

	if (node == NO_MORE_NODES)
		return;
	for (; node != NO_MORE_NODES; node = next_node(volume, node)) {
		char label[24];

		snprintf(label, sizeof(label), "Node %d", node);
		report_field(label, "%s", slots_text(slots_on(volume, node)).text);
	}
	if (slots_on(volume, -1))
		report_field("Node unknown", "%s", slots_text(slots_on(volume, -1)).text);
	if (info->local_read_percent >= 0)
		report_field("Local", "%d%% of reads and %d%% of writes, for a well-bound thread",
			     info->local_read_percent, info->local_write_percent);
}

void locality_print_zones(const struct description *volume)
{
	if (volume->info.zone_count < 2)
		return;
	puts("\nZone   Node            Offset        Size  Slots");
	for (unsigned i = 0; i < volume->info.zone_count; i++) {
		const struct pmraid_zone_info *zone = &volume->zones[i];
		char node[16];

		if (zone->node >= 0)
			snprintf(node, sizeof(node), "%d", zone->node);
		else
			snprintf(node, sizeof(node), "%s", zone->node_mask ? "mixed" : "-");
		printf("%4u  %5s  %16" PRIu64 "  %10s  %u", i, node, zone->offset,
		       size_short(zone->size_bytes).text, zone->first_slot);
		if (zone->member_count > 1)
			printf("-%u", zone->first_slot + zone->member_count - 1);
		putchar('\n');
	}
}

static void print_direction(unsigned slot, const char *name, const struct pmraid_traffic *traffic)
{
	printf("%4u  %-6s  %12" PRIu64 "  %11s  %12" PRIu64 "  %12s\n", slot, name,
	       traffic->local_count, size_short(traffic->local_bytes).text, traffic->remote_count,
	       size_short(traffic->remote_bytes).text);
}

void locality_print_traffic(const struct description *volume)
{
	if (!volume->info.live)
		return;
	puts("\nSlot  Access   Local count  Local bytes  Remote count  Remote bytes");
	for (unsigned i = 0; i < volume->info.member_count; i++) {
		print_direction(i, "reads", &volume->members[i].reads);
		print_direction(i, "writes", &volume->members[i].writes);
	}
}

void locality_add_nodes(struct json_object *object, const struct description *volume)
{
	struct json_object *nodes = report_array();

	for (int node = next_node(volume, INT_MIN); node != NO_MORE_NODES;
	     node = next_node(volume, node)) {
		struct json_object *entry = report_object();

		report_add_node(entry, node);
		report_add_slots(entry, "slots", slots_on(volume, node));
		report_append(nodes, entry);
	}
	report_add(object, "nodes", nodes);
}

void locality_add_shares(struct json_object *object, const struct pmraid_info *info)
{
	report_add_known(object, "local_read_percent", (uint64_t)info->local_read_percent,
			 info->local_read_percent >= 0);
	report_add_known(object, "local_write_percent", (uint64_t)info->local_write_percent,
			 info->local_write_percent >= 0);
}

static struct json_object *traffic_json(const struct pmraid_traffic *traffic)
{
	struct json_object *object = report_object();

	report_add_number(object, "local_count", traffic->local_count);
	report_add_number(object, "local_bytes", traffic->local_bytes);
	report_add_number(object, "remote_count", traffic->remote_count);
	report_add_number(object, "remote_bytes", traffic->remote_bytes);
	return object;
}

void locality_add_traffic(struct json_object *object, const struct pmraid_member_info *member,
			  bool counted)
{
	report_add(object, "reads", counted ? traffic_json(&member->reads) : NULL);
	report_add(object, "writes", counted ? traffic_json(&member->writes) : NULL);
}
