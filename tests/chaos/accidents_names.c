/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes of a volume's name and UUID under the workers. */
#include <stdio.h>
#include <string.h>

#include "kill.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

/* One rename is over so soon that few kills would hit it. */
#define RENAMES 4

static bool is_the_old(const struct pmraid_info *info)
{
	return !strcmp(info->name, shared->identity.name) &&
	       !strcmp(info->uuid, shared->identity.uuid);
}

static bool is_the_new(const struct pmraid_info *info)
{
	bool has_new_uuid = strcmp(info->uuid, shared->identity.uuid) != 0;

	return shared->renaming.under_way && !strcmp(info->name, shared->renaming.name) &&
	       has_new_uuid == !!(shared->renaming.flags & PMRAID_RENAME_NEW_UUID);
}

static void take_identity(bool may_be_old)
{
	struct pmraid_info info = volume_info(writer.vol);

	if (!is_the_new(&info) && !(may_be_old && is_the_old(&info)))
		report(FOUND_WRONG_STATE,
		       "the volume is \"%s\", %s. It was \"%s\", %s; the last rename was to "
		       "\"%s\"%s",
		       info.name, info.uuid, shared->identity.name, shared->identity.uuid,
		       shared->renaming.name, shared->renaming.flags ? ", with a new UUID" : "");
	memcpy(shared->identity.name, info.name, sizeof(info.name));
	memcpy(shared->identity.uuid, info.uuid, sizeof(info.uuid));
	shared->renaming.under_way = false;
}

void check_identity(void)
{
	take_identity(true);
}

/* The rename must be on the members once it has returned, and not only after the next epoch. */
static void check_superblocks(void)
{
	for (unsigned slot = 0; slot < slot_count(); slot++) {
		struct pmraid_examination found = { .sz = sizeof(found) };

		if (is_remote(slot) || shared->outages[slot].phase)
			continue;
		must(pmraid_examine(path_of(slot).text, &found));
		if (strcmp(found.name, shared->identity.name) ||
		    strcmp(found.volume_uuid, shared->identity.uuid))
			report(FOUND_WRONG_STATE, "after a rename, slot %u is still of \"%s\", %s",
			       slot, found.name, found.volume_uuid);
	}
}

static void rename_with(unsigned flags)
{
	struct renaming *renaming = &shared->renaming;

	workers_hurry(true);
	kill_point(MOMENT_AFTER_ACCIDENT);
	for (unsigned i = 0; i < RENAMES; i++) {
		bool keeps_name = flags && pick(2);

		if (keeps_name)
			memcpy(renaming->name, shared->identity.name, sizeof(renaming->name));
		else
			(void)snprintf(renaming->name, sizeof(renaming->name), "chaos-%0*u",
				       (int)pick(PMRAID_NAME_BYTES - 6), pick(UINT32_MAX));
		renaming->flags = flags;
		renaming->under_way = true;
		must(pmraid_rename(writer.vol, keeps_name ? NULL : renaming->name, flags));
		kill_hold();
		take_identity(false);
		kill_release();
	}
	workers_hurry(false);
	check_superblocks();
}

/* Members that are out keep an old name, and must be able to come back. */
void rename_volume(const struct outage *outage)
{
	(void)outage;
	rename_with(0);
}

/* A program that looks for the handle must still find it. */
void give_new_uuid(const struct outage *outage)
{
	struct pmraid *other;

	(void)outage;
	rename_with(PMRAID_RENAME_NEW_UUID);
	must(pmraid_match(writer.vol, (const char *[]){ shared->home.text }, 1));
	must(try_open_another(&other, PMRAID_OPEN_CONTROL));
	if (strcmp(volume_info(other).uuid, shared->identity.uuid))
		report(FOUND_WRONG_STATE, "a handle that reaches the writer sees another UUID");
	must(pmraid_close(other));
}
