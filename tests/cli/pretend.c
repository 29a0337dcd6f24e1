/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Linked into pmraid in front of the library, so that files pass for members that need hardware.
 * The start of a file's name gives its kind, and the directory "pmem" is all that a search finds.
 */
#include <libpmraid.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(pmraid_survey_take) __real_pmraid_survey_take, __wrap_pmraid_survey_take;
__typeof__(pmraid_member_get_info) __real_pmraid_member_get_info, __wrap_pmraid_member_get_info;
__typeof__(pmraid_spare_get_info) __real_pmraid_spare_get_info, __wrap_pmraid_spare_get_info;
__typeof__(pmraid_zone_get_info) __real_pmraid_zone_get_info, __wrap_pmraid_zone_get_info;
__typeof__(pmraid_examine) __real_pmraid_examine, __wrap_pmraid_examine;

static int is_called(const char *path, const char *kind)
{
	const char *slash = strrchr(path, '/');

	return slash && !strncmp(slash + 1, kind, strlen(kind));
}

static enum pmraid_persistence persistence_of(const char *path)
{
	if (is_called(path, "dax") || is_called(path, "memmap"))
		return PMRAID_PERSISTENCE_DAX;
	return is_called(path, "disk") ? PMRAID_PERSISTENCE_PAGE : PMRAID_PERSISTENCE_VOLATILE;
}

static int disguise(int err, struct pmraid_member_info *info)
{
	if (err || !info->path[0])
		return err;
	info->persistence = persistence_of(info->path);
	info->emulated = (unsigned)is_called(info->path, "memmap");
	snprintf(info->caveat, sizeof(info->caveat), "%s",
		 is_called(info->path, "unarmed") ? "its module is not armed" : "");
	return 0;
}

int __wrap_pmraid_survey_take(struct pmraid_survey **survey, const char *const directories[],
			      size_t count, unsigned flags)
{
	static const char *const system[] = { "pmem" };

	return __real_pmraid_survey_take(survey, count ? directories : system, count ? count : 1,
					 flags);
}

int __wrap_pmraid_member_get_info(struct pmraid *vol, unsigned slot,
				  struct pmraid_member_info *info)
{
	return disguise(__real_pmraid_member_get_info(vol, slot, info), info);
}

int __wrap_pmraid_spare_get_info(struct pmraid *vol, unsigned index,
				 struct pmraid_member_info *info)
{
	return disguise(__real_pmraid_spare_get_info(vol, index, info), info);
}

/* A member called "near" puts its zone on node 0, and one called "far" puts it on node 1. */
int __wrap_pmraid_zone_get_info(struct pmraid *vol, unsigned zone, struct pmraid_zone_info *info)
{
	int err = __real_pmraid_zone_get_info(vol, zone, info);

	for (unsigned i = 0; !err && i < info->member_count; i++) {
		struct pmraid_member_info member = { .sz = sizeof(member) };

		err = __real_pmraid_member_get_info(vol, info->first_slot + i, &member);
		info->node_mask |= (is_called(member.path, "near") ? 1U : 0) |
				   (is_called(member.path, "far") ? 2U : 0);
	}
	return err;
}

int __wrap_pmraid_examine(const char *member, struct pmraid_examination *found)
{
	int err = __real_pmraid_examine(member, found);

	if (!err)
		found->persistence = persistence_of(found->path);
	return err;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
