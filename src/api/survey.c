/* SPDX-License-Identifier: BSD-3-Clause */
/* Surveys: a snapshot of the namespaces, and of the volumes on them or in some directories. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "assemble/scan.h"
#include "base/error.h"
#include "base/sized.h"
#include "member/guard.h"
#include "platform/inventory.h"

struct seen_member {
	struct pmraid_survey_member member;
	struct member_identity identity; /* all zero if the path cannot be examined */
};

struct pmraid_survey {
	struct namespace_list namespaces;
	struct pmraid_survey_volume *volumes;
	struct seen_member *members;
	size_t volume_count, member_count;
};

static int keep_error(int rc, char message[PMRAID_MESSAGE_BYTES])
{
	if (rc)
		(void)snprintf(message, PMRAID_MESSAGE_BYTES, "%s", pmraid_errormsg());
	return rc;
}

/* Whether an error is a shortage in this process, and so says nothing of the member. */
static bool is_shortage(int rc)
{
	return rc == -ENOMEM || rc == -EMFILE || rc == -ENFILE;
}

static int count_member(struct pmraid_survey *survey, const struct pmraid_examination *found)
{
	struct pmraid_survey_volume *volume;

	for (size_t i = 0; i < survey->volume_count; i++) {
		if (!strcmp(survey->volumes[i].uuid, found->volume_uuid)) {
			survey->volumes[i].found_count++;
			return 0;
		}
	}
	volume = reallocarray(survey->volumes, survey->volume_count + 1, sizeof(*volume));
	if (!volume)
		return no_memory();
	survey->volumes = volume;
	volume += survey->volume_count++;
	memset(volume, 0, sizeof(*volume));
	volume->level = found->level;
	volume->member_count = found->member_count;
	volume->found_count = 1;
	volume->size_bytes = found->size_bytes;
	memcpy(volume->uuid, found->volume_uuid, sizeof(volume->uuid));
	memcpy(volume->name, found->name, sizeof(volume->name));
	return 0;
}

static bool was_seen(const struct pmraid_survey *survey, const struct member_identity *identity)
{
	for (size_t i = 0; i < survey->member_count; i++)
		if (same_identity(&survey->members[i].identity, identity))
			return true;
	return false;
}

static int examine_path(struct pmraid_survey *survey, const char *path)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct member_identity identity;
	struct seen_member *seen;
	int rc;

	if (!member_identify(path, &identity) && was_seen(survey, &identity))
		return 0;
	rc = pmraid_examine(path, &found);
	if (rc == -ENODATA || rc == -ENOENT)
		return 0;
	if (is_shortage(rc))
		return rc;
	seen = reallocarray(survey->members, survey->member_count + 1, sizeof(*seen));
	if (!seen)
		return no_memory();
	survey->members = seen;
	seen += survey->member_count++;
	memset(seen, 0, sizeof(*seen));
	seen->identity = identity;
	seen->member.error = keep_error(rc, seen->member.message);
	(void)snprintf(seen->member.path, sizeof(seen->member.path), "%s", path);
	inventory_name_device(path, seen->member.device);
	if (rc)
		return 0;
	memcpy(seen->member.volume_uuid, found.volume_uuid, sizeof(found.volume_uuid));
	return count_member(survey, &found);
}

/* A NULL directory stands for the whole system. */
static int search(struct pmraid_survey *survey, const char *directory)
{
	struct path_list list = { 0 };
	int rc = directory ? member_list_directory(directory, LEAST_SEARCHED_BYTES, &list)
			   : member_list_system(LEAST_SEARCHED_BYTES, &list);

	for (size_t i = 0; !rc && i < list.count; i++)
		rc = examine_path(survey, list.paths[i]);
	path_list_free(&list);
	return rc;
}

static int inspect(const char *const paths[], size_t count, struct pmraid_survey_volume *volume)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol;
	int rc = pmraid_open(&vol, paths, count, &opts);

	if (rc)
		return keep_error(rc, volume->message);
	rc = keep_error(pmraid_get_info(vol, &info), volume->message);
	(void)pmraid_close(vol);
	if (rc)
		return rc;
	volume->level = info.level;
	volume->state = info.state;
	volume->member_count = info.member_count;
	volume->in_use = info.in_use;
	volume->size_bytes = info.size_bytes;
	return 0;
}

/* One superblock may be out of date, so the state comes from all the members together. */
static int inspect_volume(const struct pmraid_survey *survey, struct pmraid_survey_volume *volume)
{
	const char **paths = (const char **)calloc(volume->found_count, sizeof(*paths));
	size_t count = 0;

	if (!paths)
		return no_memory();
	for (size_t i = 0; i < survey->member_count; i++)
		if (!strcmp(survey->members[i].member.volume_uuid, volume->uuid))
			paths[count++] = survey->members[i].member.path;
	volume->error = inspect(paths, count, volume);
	free((void *)paths);
	return is_shortage(volume->error) ? volume->error : 0;
}

/* The member of a volume on a device, or NULL. An empty `uuid` finds one that could not be read. */
static const struct pmraid_survey_member *member_on(const struct pmraid_survey *survey,
						    const char *device, const char *uuid)
{
	for (size_t i = 0; i < survey->member_count; i++) {
		const struct pmraid_survey_member *member = &survey->members[i].member;

		if (!strcmp(member->device, device) && !strcmp(member->volume_uuid, uuid))
			return member;
	}
	return NULL;
}

static void name_volumes(const struct pmraid_survey *survey, struct pmraid_survey_namespace *entry)
{
	const struct pmraid_survey_member *unread = member_on(survey, entry->device, "");

	if (!entry->usable)
		return;
	if (unread && !entry->error) {
		entry->error = unread->error;
		memcpy(entry->message, unread->message, sizeof(entry->message));
	}
	for (size_t i = 0; i < survey->volume_count; i++) {
		const struct pmraid_survey_volume *volume = &survey->volumes[i];

		if (!member_on(survey, entry->device, volume->uuid) || entry->volume_count++)
			continue;
		memcpy(entry->volume_uuid, volume->uuid, sizeof(volume->uuid));
		memcpy(entry->volume_name, volume->name, sizeof(volume->name));
	}
}

static int fill(struct pmraid_survey *survey, const char *const directories[], size_t count)
{
	int rc = count ? 0 : inventory_list(&survey->namespaces);

	if (!rc && !count)
		rc = search(survey, NULL);
	for (size_t i = 0; !rc && i < count; i++) {
		if (!directories || !directories[i] || !*directories[i])
			return refuse(-EINVAL,
				      "directory %zu of the list has no name; give its path",
				      i + 1);
		rc = search(survey, directories[i]);
	}
	for (size_t i = 0; !rc && i < survey->volume_count; i++)
		rc = inspect_volume(survey, &survey->volumes[i]);
	for (size_t i = 0; !rc && i < survey->namespaces.count; i++)
		name_volumes(survey, &survey->namespaces.at[i]);
	return rc;
}

int pmraid_survey_take(struct pmraid_survey **survey, const char *const directories[], size_t count,
		       unsigned flags)
{
	ENTER_LIBRARY();
	struct pmraid_survey *fresh;
	int rc;

	if (!survey)
		return refuse(-EINVAL, "pass somewhere to put the survey, not NULL");
	*survey = NULL;
	if (flags)
		return refuse(-EINVAL, "pmraid_survey_take() knows no flags %#x; pass 0", flags);
	fresh = calloc(1, sizeof(*fresh));
	if (!fresh)
		return no_memory();
	rc = fill(fresh, directories, count);
	if (rc)
		pmraid_survey_free(fresh);
	else
		*survey = fresh;
	return rc;
}

static int refuse_index(const struct pmraid_survey *survey, const char *kind, unsigned index)
{
	if (!survey)
		return refuse(-EINVAL, "pass a survey from pmraid_survey_take(), not NULL");
	return refuse(-ERANGE, "the survey has no %s %u; they count from 0", kind, index);
}

int pmraid_survey_get_namespace(const struct pmraid_survey *survey, unsigned index,
				struct pmraid_survey_namespace *info)
{
	if (!survey || index >= survey->namespaces.count)
		return refuse_index(survey, "namespace", index);
	return sized_write(info, &survey->namespaces.at[index], sizeof(*info),
			   "pmraid_survey_namespace");
}

int pmraid_survey_get_volume(const struct pmraid_survey *survey, unsigned index,
			     struct pmraid_survey_volume *info)
{
	if (!survey || index >= survey->volume_count)
		return refuse_index(survey, "volume", index);
	return sized_write(info, &survey->volumes[index], sizeof(*info), "pmraid_survey_volume");
}

int pmraid_survey_get_member(const struct pmraid_survey *survey, unsigned index,
			     struct pmraid_survey_member *info)
{
	if (!survey || index >= survey->member_count)
		return refuse_index(survey, "member", index);
	return sized_write(info, &survey->members[index].member, sizeof(*info),
			   "pmraid_survey_member");
}

void pmraid_survey_free(struct pmraid_survey *survey)
{
	if (!survey)
		return;
	free(survey->namespaces.at);
	free(survey->volumes);
	free(survey->members);
	free(survey);
}
