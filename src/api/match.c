/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * pmraid_match(). A file that the handle holds is known by its identity, which no other file can
 * have meanwhile, and its fingerprints show that it has not been overwritten. Only the other files
 * are opened, and only if some name leads to the handle.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "assemble/search.h"
#include "member/guard.h"
#include "meta/outsider.h"

struct match {
	struct pmraid *vol;
	uint64_t named_slots; /* a mask of those whose members the names lead to */
	bool must_scan;	      /* only a scan can tell whether some name leads to the handle */
	const char *misfit;   /* a name= or uuid= that is not the volume's */
	size_t other_count;
	char *others[MAX_CANDIDATES]; /* names to scan */
	struct {
		dev_t device;
		ino_t inode;
	} files[MAX_CANDIDATES]; /* what each of those leads to; zeros for a search */
};

static int keep_for_scan(struct match *match, const char *name)
{
	if (match->other_count == MAX_CANDIDATES)
		return 0; /* an open takes no more members than that either */
	match->others[match->other_count] = strdup(name);
	return match->others[match->other_count++] ? 0 : no_memory();
}

/* A scan refuses a file that is named twice, as one that a directory has too would seem to be. */
static int keep_file_for_scan(struct match *match, const char *path,
			      const struct member_identity *identity)
{
	size_t count = match->other_count;

	for (size_t i = 0; i < count; i++)
		if (match->files[i].device == identity->device &&
		    match->files[i].inode == identity->inode)
			return 0;
	if (count < MAX_CANDIDATES) {
		match->files[count].device = identity->device;
		match->files[count].inode = identity->inode;
	}
	return keep_for_scan(match, path);
}

/* A remote member is not asked, as that would take round trips. */
static bool is_intact(struct member *member)
{
	if (member->caps & MEMBER_MAPPED)
		fingerprints_verify(member);
	return is_alive(member);
}

/*
 * Notes the slot of the working member that has this identity. A writer changes the fingerprints
 * under a handle that only inspects, so that goes by the superblock that was `found` there instead.
 */
static bool note_if_held(struct match *match, const struct member_identity *identity,
			 const struct superblock *found)
{
	struct pmraid *vol = match->vol;
	unsigned ticket = grace_enter(&vol->grace);
	struct member_list members;
	bool held = false;

	volume_list_members(vol, &members);
	for (unsigned i = 0; !held && i < members.count; i++) {
		struct member *member = members.at[i];

		if (!member_is_at(member, identity))
			continue;
		if (vol->access == MEMBER_INSPECT && member->caps & MEMBER_MAPPED)
			held = found && same_uuid(found->owner.uuid, member->uuid);
		else
			held = is_intact(member);
		match->named_slots |= held ? bit(member->slot) : 0;
	}
	grace_leave(&vol->grace, ticket);
	return held;
}

static int match_path(struct match *match, const char *path)
{
	struct member_identity identity;

	if (member_identify(path, &identity) || note_if_held(match, &identity, NULL) ||
	    !(member_caps_of(path) & MEMBER_MAPPED) || meta_has_spare(match->vol, &identity) ||
	    member_glance(path) == GLANCE_OTHER)
		return 0;
	match->must_scan |= match->vol->access == MEMBER_INSPECT;
	return keep_file_for_scan(match, path, &identity);
}

static int match_directory(struct match *match, const char *directory)
{
	struct path_list list;
	int rc = member_list_directory(directory, LEAST_SEARCHED_BYTES, &list);

	for (size_t i = 0; !rc && i < list.count; i++)
		rc = match_path(match, list.paths[i]);
	path_list_free(&list);
	return rc;
}

/* A mask of the slots whose members a search has found, and would find again where they were. */
static uint64_t slots_found_by_search(struct pmraid *vol)
{
	unsigned ticket = grace_enter(&vol->grace);
	struct member_identity identity;
	struct member_list members;
	uint64_t slots = 0;

	volume_list_members(vol, &members);
	for (unsigned i = 0; vol->access != MEMBER_INSPECT && i < members.count; i++) {
		struct member *member = members.at[i];

		if (member->searched && !member_identify(member->path, &identity) &&
		    member_is_at(member, &identity) && is_intact(member))
			slots |= bit(member->slot);
	}
	grace_leave(&vol->grace, ticket);
	return slots;
}

static int match_search(struct match *match, const char *text)
{
	struct filter filter;
	uint64_t slots;
	int rc = parse_filter(text, &filter);

	if (rc)
		return rc;
	if (!meta_is_called(match->vol, filter.name, filter.by_uuid ? filter.uuid : NULL)) {
		match->misfit = text;
		return 0;
	}
	slots = slots_found_by_search(match->vol);
	match->named_slots |= slots;
	match->must_scan |= !slots;
	return slots ? 0 : keep_for_scan(match, text);
}

static int match_name(struct match *match, const char *name)
{
	struct stat status;
	char *path;
	int rc;

	if (names_a_search(name))
		return match_search(match, name);
	rc = member_resolve(name, &path);
	if (rc)
		return rc == -ENOENT || rc == -ENXIO || rc == -ENODEV ? 0 : rc;
	if (member_caps_of(path) & MEMBER_MAPPED && !stat(path, &status) && S_ISDIR(status.st_mode))
		rc = match_directory(match, path);
	else
		rc = match_path(match, path);
	free(path);
	return rc;
}

static int scan_others(struct match *match)
{
	struct pmraid *vol = match->vol;
	bool held[MAX_CANDIDATES];
	struct scan *scan;
	int rc = scan_members((const char *const *)match->others, match->other_count,
			      MEMBER_INSPECT, vol->timeout_ms, vol->kernel, &scan);

	if (rc)
		return rc;
	for (size_t i = 0; i < scan->count; i++)
		held[i] = note_if_held(match, &scan->at[i].identity, scan->at[i].superblock);
	for (size_t i = 0; !rc && match->named_slots && i < scan->count; i++)
		if (!held[i] && scan->at[i].superblock)
			rc = meta_check_outsider(vol, scan->at[i].member, scan->at[i].superblock,
						 match->named_slots);
	scan_free(scan);
	return rc;
}

int pmraid_match(struct pmraid *vol, const char *const members[], size_t count)
{
	ENTER_LIBRARY();
	struct match match = { .vol = vol };
	int rc = volume_check_handle(vol);

	if (!rc)
		rc = check_names(members, count);
	for (size_t i = 0; !rc && i < count; i++)
		rc = match_name(&match, members[i]);
	if (!rc && match.other_count && (match.named_slots || match.must_scan))
		rc = scan_others(&match);
	while (match.other_count)
		free(match.others[--match.other_count]);
	if (!rc && !match.named_slots)
		return refuse(-ENOENT,
			      "%.768s%s to no working member of the open volume; open what is "
			      "there with a handle of its own",
			      members[0], count == 1 ? " leads" : " and the other names lead");
	if (!rc && match.misfit)
		return refuse(-EINVAL,
			      "%.128s does not match the open volume whose members are named with "
			      "it; correct the one that is wrong",
			      match.misfit);
	return rc;
}
