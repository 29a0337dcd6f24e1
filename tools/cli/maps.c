/* SPDX-License-Identifier: BSD-3-Clause */
#include "maps.h"

#include <stdlib.h>

#include "message.h"
#include "operand.h"
#include "progress.h"
#include "report.h"
#include "size.h"

/* The superblocks alone do not tell a range that is still mapped from one that was. */
static bool is_resync_known(const struct pmraid_info *info)
{
	return info->live || !info->in_use;
}

/* An absent member holds a resync up, until a write or a recovery records it as failed. */
static const char *remedy(const struct description *volume)
{
	if (volume->info.state == PMRAID_STATE_FAILED)
		return "until the volume can be used again";
	if (description_slots_in(volume, PMRAID_MEMBER_MISSING) ||
	    description_slots_in(volume, PMRAID_MEMBER_STALE))
		return "for the absent members: put them back, or 'pmraid fail --degraded' them";
	return "for 'pmraid recover' or the next writing open";
}

static void print_live_resync(const struct description *volume)
{
	const struct pmraid_progress *job = &volume->progress;
	struct size_text left = size_short(volume->info.resync_bytes);

	if (job->activity == PMRAID_ACTIVITY_RESYNC)
		report_field("Resync", "%s", progress_pace(job).text);
	else if (job->activity == PMRAID_ACTIVITY_REBUILD)
		report_field("Resync", "%s waiting for the rebuild", left.text);
	else if (job->activity == PMRAID_ACTIVITY_SCRUB)
		report_field("Resync", "%s left, in turns with the scrub", left.text);
	else if (job->error)
		report_field("Resync", "%s left, but stopped: %s", left.text, job->message);
	else
		report_field("Resync", "%s waiting", left.text);
}

void maps_print(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	if (!info->mapped_bytes)
		return;
	report_field("Mapped", "%s for stores%s", size_short(info->mapped_bytes).text,
		     !info->live && !info->in_use	 ? ", by an application that has ended"
		     : !info->live || info->resync_bytes ? ", now or before the resync"
							 : "");
	for (unsigned i = 0; i < info->member_count; i++)
		if (volume->members[i].primary_bytes)
			report_field("Primary", "slot %u, for %s", i,
				     size_short(volume->members[i].primary_bytes).text);
	if (!info->resync_bytes || !is_resync_known(info))
		return;
	if (info->live)
		print_live_resync(volume);
	else
		report_field("Resync", "%s waiting %s", size_short(info->resync_bytes).text,
			     remedy(volume));
}

void maps_add(struct json_object *object, const struct pmraid_info *info)
{
	report_add_number(object, "mapped_bytes", info->mapped_bytes);
	report_add_known(object, "resync_bytes", info->resync_bytes,
			 !info->mapped_bytes || is_resync_known(info));
}

void maps_print_resync_left(const struct description *volume)
{
	struct size_text left = size_short(volume->info.resync_bytes);

	if (volume->info.resync_bytes && volume->info.live)
		report_field("Resync", "%s left to the application", left.text);
	else if (volume->info.resync_bytes)
		report_field("Resync", "%s waiting %s", left.text, remedy(volume));
}

void maps_explain_failure(const struct pmraid_member_info *member, bool live)
{
	if (!member->primary_bytes)
		return;
	complain("%s: slot %u was the primary of %s mapped for stores. What was persisted there is "
		 "safe, and other stores may be gone%s",
		 live ? "warning" : "note", member->slot, size_short(member->primary_bytes).text,
		 live ? ". Any writable map that the application has there is revoked: it gives "
			"SIGBUS, until the application unmaps it and maps again"
		      : "");
}

bool maps_inspect(const char *const operands[], size_t count, struct pmraid_info *info)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	const char **local = (const char **)must_have(calloc(count + 1, sizeof(*local)));
	struct pmraid *vol = NULL;
	size_t local_count = 0;
	bool ok;

	for (size_t i = 0; i < count; i++)
		if (!is_uri(operands[i]))
			local[local_count++] = operands[i];
	info->sz = sizeof(*info);
	ok = local_count && !pmraid_open(&vol, local, local_count, &opts) &&
	     !pmraid_get_info(vol, info);
	pmraid_close(vol);
	free((void *)local);
	return ok;
}
