/* SPDX-License-Identifier: BSD-3-Clause */
#include "describe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "history.h"
#include "locality.h"
#include "loss.h"
#include "maps.h"
#include "message.h"
#include "names.h"
#include "progress.h"
#include "report.h"
#include "size.h"
#include "strips.h"
#include "text.h"

static int gather_spares(struct pmraid *vol, struct description *volume)
{
	unsigned count = 0;
	int err = 0;

	while (!err && count < volume->info.spare_count && count < MAX_SPARES) {
		volume->spares[count].sz = sizeof(volume->spares[count]);
		err = pmraid_spare_get_info(vol, count, &volume->spares[count]);
		count += !err;
	}
	volume->info.spare_count = count;
	return err == -ERANGE ? 0 : err; /* a spare took a slot meanwhile */
}

static int gather_lost(struct pmraid *vol, struct description *volume)
{
	struct pmraid_extent run = { .sz = sizeof(run) };

	while (volume->info.lost_bytes && volume->lost_count < MAX_LOST_RANGES &&
	       run.offset + run.len < volume->info.size_bytes) {
		int err = pmraid_next_lost(vol, run.offset + run.len, &run);

		if (err)
			return err == -ENOENT ? 0 : err;
		volume->lost[volume->lost_count].offset = run.offset;
		volume->lost[volume->lost_count++].len = run.len;
	}
	return 0;
}

struct description *describe_quietly(struct pmraid *vol)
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
	volume->progress.sz = sizeof(volume->progress);
	if (!err && volume->info.live)
		err = pmraid_get_progress(vol, &volume->progress);
	if (!err && !gather_spares(vol, volume) && !gather_lost(vol, volume))
		return volume;
	free(volume);
	return NULL;
}

struct description *describe(struct pmraid *vol)
{
	struct description *volume = describe_quietly(vol);

	if (!volume)
		complain_library();
	return volume;
}

uint64_t description_slots_in(const struct description *volume, enum pmraid_member_state state)
{
	uint64_t slots = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].state == state)
			slots |= UINT64_C(1) << i;
	return slots;
}

uint64_t description_rebuilding_slots(const struct description *volume)
{
	uint64_t slots = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].rebuilding_path[0])
			slots |= UINT64_C(1) << i;
	return slots;
}

uint64_t description_inactive_slots(const struct description *volume)
{
	uint64_t all = UINT64_MAX >> (PMRAID_MAX_MEMBERS - volume->info.member_count);

	return all & ~description_slots_in(volume, PMRAID_MEMBER_ACTIVE);
}

int description_status(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	if (info->state == PMRAID_STATE_FAILED)
		return STATUS_UNUSABLE;
	if (info->state != PMRAID_STATE_HEALTHY || info->lost_bytes || info->unrepaired_bytes)
		return STATUS_DEGRADED;
	return STATUS_OK;
}

const struct pmraid_member_info *description_find(const struct description *volume,
						  const char *member_uuid)
{
	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (!strcmp(volume->members[i].uuid, member_uuid))
			return &volume->members[i];
	for (unsigned i = 0; i < volume->info.spare_count; i++)
		if (!strcmp(volume->spares[i].uuid, member_uuid))
			return &volume->spares[i];
	return NULL;
}

const struct pmraid_zone_info *description_zone_at(const struct description *volume,
						   uint64_t offset)
{
	const struct pmraid_zone_info *zone = volume->zones;

	while (offset >= zone->offset + zone->size_bytes)
		zone++;
	return zone;
}

uint64_t description_new_checksum_errors(const struct description *before,
					 const struct pmraid_member_info *member)
{
	const struct pmraid_member_info *old = description_find(before, member->uuid);
	uint64_t known = old ? old->checksum_errors : 0;

	return member->checksum_errors > known ? member->checksum_errors - known : 0;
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
		.page_bytes = info->page_bytes,
		.checksum_bytes = info->checksum_bytes,
	};
}

/* An open is refused while a member is missing or stale, and so recovers nothing. */
static const char *recovery_remark(const struct description *volume)
{
	if (!volume->info.needs_recovery)
		return "";
	if (volume->info.state == PMRAID_STATE_FAILED ||
	    description_slots_in(volume, PMRAID_MEMBER_MISSING) ||
	    description_slots_in(volume, PMRAID_MEMBER_STALE))
		return ", needs recovery";
	return ", needs recovery (the next read or write does it)";
}

static void print_state(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	report_field("State", "%s%s%s%s%s%s", or_unknown(state_name(info->state)),
		     info->superseded ? ", taken over" : "",
		     info->lost_bytes ? ", with data lost" : "",
		     info->unrepaired_bytes ? ", with a mismatch" : "",
		     info->live	    ? ", in use (live, as its holder sees it)"
		     : info->in_use ? ", in use"
				    : "",
		     recovery_remark(volume));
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

static void print_work(const struct description *volume)
{
	const struct pmraid_progress *job = &volume->progress;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		const struct pmraid_progress paused = { .done_bytes = member->rebuilt_bytes,
							.total_bytes = member->data_bytes };
		bool running = job->activity == PMRAID_ACTIVITY_REBUILD && job->slot == i;

		if (member->rebuilding_path[0])
			report_field("Rebuild", "slot %u on %s: %s%s", i, member->rebuilding_path,
				     progress_pace(running ? job : &paused).text,
				     running || volume->info.in_use
					     ? ""
					     : ", paused ('pmraid recover' resumes it)");
	}
	if (job->activity == PMRAID_ACTIVITY_GROW)
		report_field("Grow", "%s", progress_pace(job).text);
	if (job->activity == PMRAID_ACTIVITY_SCRUB)
		report_field("Scrub", "%s; %s mismatched so far", progress_pace(job).text,
			     size_short(job->mismatched_bytes).text);
	if (job->rate_limit)
		report_field("Rate limit", "%s/s", size_short(job->rate_limit).text);
}

void description_print_spares(const struct description *volume)
{
	for (unsigned i = 0; i < volume->info.spare_count; i++) {
		const struct pmraid_member_info *spare = &volume->spares[i];

		if (spare->path[0])
			report_field("Spare", "%s", spare->path);
		else
			report_field("Spare", "not found (UUID %s)", spare->uuid);
	}
}

static void print_health(const struct pmraid_member_info *member)
{
	printf("%9s  ",
	       member->bad_bytes < 0 ? "unknown" : size_short((uint64_t)member->bad_bytes).text);
	if (member->shutdown_count < 0)
		printf("%9s  ", "unknown");
	else
		printf("%9" PRId64 "  ", member->shutdown_count);
}

static void print_member(const struct pmraid_member_info *member, bool zoned, bool summed)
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
	print_health(member);
	if (summed)
		printf("%15" PRIu64 "  ", member->checksum_errors);
	text_print(stdout, path, strlen(path));
	putchar('\n');
}

void description_print(const struct description *volume)
{
	struct identity identity = identity_of(volume);
	bool zoned = volume->info.zone_count > 1;
	bool summed = volume->info.checksum_bytes;

	report_identity(&identity);
	strips_print(volume);
	print_state(volume);
	locality_print_nodes(volume);
	maps_print(volume);
	print_work(volume);
	history_print(volume);
	description_print_spares(volume);
	loss_print(volume);
	locality_print_zones(volume);
	printf("\nSlot  %sState       Node  Persistence        Size        Bad  Shutdowns  "
	       "%sPath\n",
	       zoned ? "Zone  " : "", summed ? "Checksum errors  " : "");
	for (unsigned i = 0; i < volume->info.member_count; i++)
		print_member(&volume->members[i], zoned, summed);
	locality_print_traffic(volume);
}

static struct json_object *zone_json(const struct description *volume,
				     const struct pmraid_zone_info *zone)
{
	struct json_object *object = report_object();

	report_add_number(object, "offset", zone->offset);
	report_add_number(object, "size_bytes", zone->size_bytes);
	report_add_number(object, "row_bytes", zone->row_bytes);
	report_add_number(object, "fragment_bytes", zone->fragment_bytes);
	report_add_number(object, "padding_bytes", strips_padding_bytes(volume, zone));
	report_add_number(object, "first_slot", zone->first_slot);
	report_add_number(object, "member_count", zone->member_count);
	report_add_node(object, zone->node);
	report_add_slots(object, "nodes", zone->node_mask);
	return object;
}

static struct json_object *member_json(const struct description *volume,
				       const struct pmraid_member_info *member)
{
	struct json_object *object = report_object();
	bool placed = member->slot != PMRAID_NO_SLOT;

	report_add_known(object, "slot", member->slot, placed);
	report_add_known(object, "zone", member->zone, placed);
	report_add_string(object, "path", member->path[0] ? member->path : NULL);
	report_add_string(object, "uuid",
			  member->uuid[0] && !volume->planned ? member->uuid : NULL);
	report_add_string(object, "state", member_state_name(member->state));
	report_add_node(object, member->node);
	report_add_string(object, "persistence", persistence_name(member->persistence));
	report_add_bool(object, "emulated", member->emulated);
	report_add_string(object, "caveat", member->caveat[0] ? member->caveat : NULL);
	report_add_slots(object, "shares_module_with", member->shares_module);
	report_add_known(object, "size_bytes", member->size_bytes, member->size_bytes != 0);
	report_add_number(object, "data_offset", member->data_offset);
	report_add_number(object, "data_bytes", member->data_bytes);
	report_add_known(object, "bad_bytes", (uint64_t)member->bad_bytes, member->bad_bytes >= 0);
	report_add_known(object, "shutdown_count", (uint64_t)member->shutdown_count,
			 member->shutdown_count >= 0);
	history_add_errors(object, volume, member);
	report_add_string(object, "rebuilding_path",
			  member->rebuilding_path[0] ? member->rebuilding_path : NULL);
	report_add_known(object, "rebuilt_bytes", member->rebuilt_bytes,
			 member->rebuilding_path[0] != '\0');
	report_add_known(object, "primary_bytes", member->primary_bytes, placed);
	locality_add_traffic(object, member, placed && volume->info.live);
	return object;
}

void description_add_spares(struct json_object *object, const struct description *volume)
{
	struct json_object *spares = report_array();

	for (unsigned i = 0; i < volume->info.spare_count; i++)
		report_append(spares, member_json(volume, &volume->spares[i]));
	report_add(object, "spares", spares);
}

struct json_object *description_progress_json(const struct description *volume)
{
	const struct pmraid_progress *job = &volume->progress;
	struct json_object *object;

	if (job->activity == PMRAID_ACTIVITY_IDLE)
		return NULL;
	object = report_object();
	report_add_string(object, "activity", activity_name(job->activity));
	report_add_known(object, "slot", job->slot, job->activity == PMRAID_ACTIVITY_REBUILD);
	report_add_number(object, "done_bytes", job->done_bytes);
	report_add_number(object, "total_bytes", job->total_bytes);
	report_add_known(object, "bytes_per_second", job->bytes_per_second,
			 job->bytes_per_second != 0);
	report_add_known(object, "seconds_left", job->seconds_left, job->bytes_per_second != 0);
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
	report_add_bool(object, "live", info->live);
	report_add_bool(object, "needs_recovery", info->needs_recovery);
	report_add_bool(object, "superseded", info->superseded);
	report_add_number(object, "epoch", info->epoch);
	report_add_string(object, "kernel", info->kernel);
	for (unsigned i = 0; i < info->zone_count; i++)
		report_append(zones, zone_json(volume, &volume->zones[i]));
	report_add(object, "zones", zones);
	locality_add_nodes(object, volume);
	locality_add_shares(object, info);
	for (unsigned i = 0; i < info->member_count; i++)
		report_append(members, member_json(volume, &volume->members[i]));
	report_add(object, "members", members);
	description_add_spares(object, volume);
	loss_add(object, volume);
	maps_add(object, info);
	history_add_scrub(object, info);
	report_add(object, "progress", description_progress_json(volume));
	report_add_number(object, "rate_limit", volume->progress.rate_limit);
	return object;
}
