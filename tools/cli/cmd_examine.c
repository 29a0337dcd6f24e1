/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid examine: what each member's own superblock says. */
#include <inttypes.h>
#include <stdio.h>

#include "command.h"
#include "maps.h"
#include "message.h"
#include "names.h"
#include "report.h"
#include "size.h"
#include "timeout.h"

static bool json;

static const struct cli_option options[] = {
	JSON_OPTION(&json),
	{ 0 },
};

static struct identity identity_of(const struct pmraid_examination *found)
{
	return (struct identity){
		.name = found->name,
		.uuid = found->volume_uuid,
		.level = found->level,
		.placement = found->placement,
		.size_bytes = found->size_bytes,
		.chunk_bytes = found->chunk_bytes,
		.page_bytes = found->page_bytes,
		.checksum_bytes = found->checksum_bytes,
		.created = found->created,
	};
}

/* What a member's own superblock has as mapped for stores. Return: false if that is not known. */
static bool find_mapped_bytes(const struct pmraid_examination *found, uint64_t *bytes)
{
	const char *path = found->path;
	struct pmraid_info info;

	*bytes = 0;
	if ((found->level != PMRAID_LEVEL_1 && found->level != PMRAID_LEVEL_10) ||
	    found->checksum_bytes || found->state == PMRAID_MEMBER_SPARE)
		return true;
	/* A writer answers in the member's place, and may be at another epoch. */
	if (!maps_inspect(&path, 1, &info) || info.epoch != found->epoch)
		return false;
	*bytes = info.mapped_bytes;
	return true;
}

/* A member that has left, or a spare, is not told when the volume is closed. */
static void print_state(const struct pmraid_examination *found)
{
	const char *state = or_unknown(member_state_name(found->state));

	if (found->state == PMRAID_MEMBER_FAILED && found->slot == PMRAID_NO_SLOT)
		report_field("State", "replaced or detached");
	else if (found->in_use &&
		 (found->state == PMRAID_MEMBER_FAILED || found->state == PMRAID_MEMBER_SPARE))
		report_field("State", "%s", state);
	else
		report_field("State", "%s, %s", state,
			     found->in_use ? "in use or crashed" : "clean");
}

static void print_member(const struct pmraid_examination *found)
{
	struct identity identity = identity_of(found);
	uint64_t mapped_bytes;

	report_field("Path", "%s", found->path);
	report_identity(&identity);
	report_field("Member UUID", "%s", found->member_uuid);
	if (found->slot != PMRAID_NO_SLOT)
		report_field("Slot", "%u (of 0 to %u)", found->slot, found->member_count - 1);
	print_state(found);
	if (found->failed_slots)
		report_field("Failed", "%s", slots_text(found->failed_slots).text);
	if (found->reserved_for[0])
		report_field("Reserved for", "%s", found->reserved_for);
	if (find_mapped_bytes(found, &mapped_bytes) && mapped_bytes)
		report_field("Mapped", "%s for stores, or not yet resynced",
			     size_short(mapped_bytes).text);
	report_field("Persistence", "%s", or_unknown(persistence_name(found->persistence)));
	if (found->node >= 0)
		report_field("Node", "%d", found->node);
	report_field("Data", "%s at offset %" PRIu64, size_short(found->data_bytes).text,
		     found->data_offset);
	report_field("Epoch", "%" PRIu64 " (id %016" PRIx64 ")", found->epoch, found->epoch_id);
	report_field("Superblock", "format %u, %u of 2 copies valid", found->format_version,
		     found->valid_copies);
}

static struct json_object *member_json(const struct pmraid_examination *found)
{
	struct identity identity = identity_of(found);
	struct json_object *object = report_object();
	char epoch_id[17]; /* a string: many JSON readers round numbers to 53 bits */
	uint64_t mapped_bytes;
	bool mapped_is_known = find_mapped_bytes(found, &mapped_bytes);

	report_add_string(object, "path", found->path);
	report_add_identity(object, &identity);
	report_add_string(object, "member_uuid", found->member_uuid);
	report_add_known(object, "slot", found->slot, found->slot != PMRAID_NO_SLOT);
	report_add_number(object, "member_count", found->member_count);
	report_add_string(object, "state", member_state_name(found->state));
	report_add_bool(object, "in_use", found->in_use);
	report_add_slots(object, "failed_slots", found->failed_slots);
	report_add_string(object, "reserved_for",
			  found->reserved_for[0] ? found->reserved_for : NULL);
	report_add_known(object, "mapped_bytes", mapped_bytes, mapped_is_known);
	report_add_string(object, "persistence", persistence_name(found->persistence));
	report_add_node(object, found->node);
	report_add_number(object, "data_offset", found->data_offset);
	report_add_number(object, "data_bytes", found->data_bytes);
	report_add_number(object, "epoch", found->epoch);
	snprintf(epoch_id, sizeof(epoch_id), "%016" PRIx64, found->epoch_id);
	report_add_string(object, "epoch_id", epoch_id);
	report_add_number(object, "format_version", found->format_version);
	report_add_number(object, "valid_copies", found->valid_copies);
	return object;
}

static int run(const char *const members[], size_t count)
{
	struct json_object *array = json ? report_array() : NULL;
	size_t shown = 0;

	for (size_t i = 0; i < count; i++) {
		struct pmraid_examination found = { .sz = sizeof(found) };

		if (pmraid_examine(members[i], &found)) {
			if (is_search(members[i]))
				complain("'%s' names a volume; give its members, or use 'pmraid "
					 "detail'",
					 members[i]);
			else
				complain_library();
			continue;
		}
		if (array) {
			report_append(array, member_json(&found));
		} else {
			if (shown)
				putchar('\n');
			print_member(&found);
		}
		shown++;
	}
	if (array)
		report_print_json(array);
	return report_flush() && shown == count ? STATUS_OK : STATUS_FAILED;
}

const struct command examine_command = {
	.name = "examine",
	.summary = "show what each member's superblock says",
	.operands = "MEMBER...",
	.description =
		"Show each member's own superblock, and change nothing. The other members may\n"
		"know it to be out of date: 'pmraid detail' weighs them all.\n",
	.examples = "  pmraid examine /dev/dax0.0\n"
		    "  pmraid examine --json /dev/shm/demo/*\n",
	.options = options,
	.run = run,
};
