/* SPDX-License-Identifier: BSD-3-Clause */
#include "describe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "names.h"
#include "report.h"
#include "size.h"
#include "text.h"

struct description *describe(struct pmraid *vol)
{
	struct description *volume = must_have(calloc(1, sizeof(*volume)));
	int err;

	volume->info.sz = sizeof(volume->info);
	err = pmraid_get_info(vol, &volume->info);
	for (unsigned i = 0; !err && i < volume->info.zone_count; i++) {
		volume->zones[i].sz = sizeof(volume->zones[i]);
		err = pmraid_zone_get_info(vol, i, &volume->zones[i]);
	}
	for (unsigned i = 0; !err && i < volume->info.member_count; i++) {
		volume->members[i].sz = sizeof(volume->members[i]);
		err = pmraid_member_get_info(vol, i, &volume->members[i]);
	}
	if (!err)
		return volume;
	complain_library();
	free(volume);
	return NULL;
}

static struct identity identity_of(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	return (struct identity){
		.name = info->name,
		.uuid = volume->planned ? NULL : info->uuid,
		.created = volume->planned ? 0 : info->created,
		.level = info->level,
		.placement = info->placement,
		.size_bytes = info->size_bytes,
		.chunk_bytes = info->chunk_bytes,
	};
}

static void print_state(const struct pmraid_info *info)
{
	report_field("State", "%s%s%s", or_unknown(state_name(info->state)),
		     info->in_use ? ", in use" : "",
		     info->needs_recovery ? ", needs recovery (the next read or write does it)"
					  : "");
	if (info->state == PMRAID_STATE_FAILED)
		return;
	if (info->tolerates_now)
		report_field("Survives", "the loss of any %u member%s", info->tolerates_now,
			     info->tolerates_now == 1 ? "" : "s");
	else if (info->tolerates)
		report_field("Survives", "no further loss for certain");
	else
		report_field("Survives", "no loss of a member: this level has no redundancy");
}

static void print_member(const struct pmraid_member_info *member, bool zoned)
{
	const char *persistence = persistence_name(member->persistence);
	const char *path = member->path[0] ? member->path : "-";
	char node[16] = "-";

	if (member->node >= 0)
		snprintf(node, sizeof(node), "%d", member->node);
	printf("%4u  ", member->slot);
	if (zoned)
		printf("%4u  ", member->zone);
	printf("%-10s  %4s  %-11s  %10s  ", or_unknown(member_state_name(member->state)), node,
	       persistence ? persistence : "-",
	       member->size_bytes ? size_short(member->size_bytes).text : "-");
	text_print(stdout, path, strlen(path));
	putchar('\n');
}

void description_print(const struct description *volume)
{
	struct identity identity = identity_of(volume);
	bool zoned = volume->info.zone_count > 1;

	report_identity(&identity);
	print_state(&volume->info);
	printf("\nSlot  %sState       Node  Persistence        Size  Path\n",
	       zoned ? "Zone  " : "");
	for (unsigned i = 0; i < volume->info.member_count; i++)
		print_member(&volume->members[i], zoned);
}

static struct json_object *zone_json(const struct pmraid_zone_info *zone)
{
	struct json_object *object = report_object();

	report_add_number(object, "offset", zone->offset);
	report_add_number(object, "size_bytes", zone->size_bytes);
	report_add_number(object, "row_bytes", zone->row_bytes);
	report_add_number(object, "first_slot", zone->first_slot);
	report_add_number(object, "member_count", zone->member_count);
	report_add_node(object, zone->node);
	return object;
}

static struct json_object *member_json(const struct pmraid_member_info *member, bool planned)
{
	struct json_object *object = report_object();

	report_add_number(object, "slot", member->slot);
	report_add_number(object, "zone", member->zone);
	report_add_string(object, "path", member->path[0] ? member->path : NULL);
	report_add_string(object, "uuid", member->uuid[0] && !planned ? member->uuid : NULL);
	report_add_string(object, "state", member_state_name(member->state));
	report_add_node(object, member->node);
	report_add_string(object, "persistence", persistence_name(member->persistence));
	report_add_bool(object, "emulated", member->emulated);
	report_add_slots(object, "shares_module_with", member->shares_module);
	if (member->size_bytes)
		report_add_number(object, "size_bytes", member->size_bytes);
	else
		report_add(object, "size_bytes", NULL);
	report_add_number(object, "data_offset", member->data_offset);
	report_add_number(object, "data_bytes", member->data_bytes);
	return object;
}

struct json_object *description_json(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;
	struct identity identity = identity_of(volume);
	struct json_object *object = report_object();
	struct json_object *zones = report_array();
	struct json_object *members = report_array();

	report_add_identity(object, &identity);
	report_add_string(object, "state", state_name(info->state));
	report_add_number(object, "tolerates", info->tolerates);
	report_add_number(object, "tolerates_now", info->tolerates_now);
	report_add_bool(object, "in_use", info->in_use);
	report_add_bool(object, "needs_recovery", info->needs_recovery);
	report_add_number(object, "epoch", info->epoch);
	report_add_string(object, "kernel", info->kernel);
	for (unsigned i = 0; i < info->zone_count; i++)
		report_append(zones, zone_json(&volume->zones[i]));
	report_add(object, "zones", zones);
	for (unsigned i = 0; i < info->member_count; i++)
		report_append(members, member_json(&volume->members[i], volume->planned));
	report_add(object, "members", members);
	return object;
}

static void warn_of(uint64_t slots, const char *risk)
{
	if (slots)
		complain("warning: %s: %s", slots_text(slots).text, risk);
}

void description_warn(const struct description *volume)
{
	uint64_t in_ram = 0;
	uint64_t emulated = 0;
	uint64_t sharing = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		uint64_t bit = UINT64_C(1) << i;

		if (member->emulated)
			emulated |= bit;
		else if (member->persistence == PMRAID_PERSISTENCE_VOLATILE)
			in_ram |= bit;
		if (member->shares_module)
			sharing |= bit;
	}
	warn_of(in_ram, "volatile memory, which loses its data at a reboot or power cut");
	warn_of(emulated, "a memmap= region is DRAM, which loses its data with the power");
	warn_of(sharing, "on a shared module, whose failure would take several members of a group "
			 "at once; use namespaces that are not interleaved");
}
