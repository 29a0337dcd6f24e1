/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the files and devices that may be members. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "member/member.h"
#include "platform/mounts.h"
#include "platform/sysfs.h"

/* How many directories below the top of a DAX mount are searched. */
#define MOUNT_DEPTH 3

struct entry {
	char *path;
	struct member_identity identity; /* all zero if it cannot be examined */
	bool is_link;
	unsigned depth; /* of a directory: how many more levels to search */
};

struct entries {
	struct entry *at;
	size_t count, capacity;
};

struct search {
	struct entries found, directories;
	uint64_t min_bytes;
	bool system; /* pass over links, and whatever this user may not see */
};

/* Takes over the entry's path, and frees it on failure. */
static int append(struct entries *entries, const struct entry *entry)
{
	if (entries->count == entries->capacity) {
		size_t capacity = entries->capacity * 2 + 16;
		struct entry *grown = reallocarray(entries->at, capacity, sizeof(*grown));

		if (!grown) {
			free(entry->path);
			return no_memory();
		}
		entries->at = grown;
		entries->capacity = capacity;
	}
	entries->at[entries->count++] = *entry;
	return 0;
}

static void free_entries(struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		free(entries->at[i].path);
	free(entries->at);
}

static bool leads_nowhere(int error)
{
	return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG;
}

/* Says which list an entry belongs on, if any. */
static struct entries *classify(struct search *search, struct entry *entry, unsigned depth)
{
	struct stat status;
	int failed = lstat(entry->path, &status);

	entry->is_link = !failed && S_ISLNK(status.st_mode);
	if (entry->is_link && search->system)
		return NULL;
	if (entry->is_link)
		failed = stat(entry->path, &status);
	/* What cannot be examined may be a member: it is listed, and opening it gives the cause. */
	if (failed)
		return leads_nowhere(errno) || (search->system && errno == EACCES) ? NULL
										   : &search->found;
	if (S_ISDIR(status.st_mode) && depth) {
		entry->depth = depth - 1;
		return &search->directories;
	}
	if (S_ISREG(status.st_mode) ? (uint64_t)status.st_size < search->min_bytes
				    : !sysfs_is_dax_device(&status))
		return NULL;
	(void)member_identify(entry->path, &entry->identity);
	return &search->found;
}

static int consider(struct search *search, const char *directory, const char *name, unsigned depth)
{
	struct entry entry = { 0 };
	struct entries *list;

	if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
		return 0;
	if (asprintf(&entry.path, "%s/%s", directory[1] ? directory : "", name) < 0)
		return no_memory();
	list = classify(search, &entry, depth);
	if (list)
		return append(list, &entry);
	free(entry.path);
	return 0;
}

static int list_directory(struct search *search, const char *directory, unsigned depth)
{
	struct dirent **names;
	int count = scandir(directory, &names, NULL, NULL);
	int err = 0;

	if (count < 0) {
		if (search->system && (errno == EACCES || leads_nowhere(errno)))
			return 0;
		return path_error(errno, "list", directory);
	}
	for (int i = 0; i < count; i++) {
		if (!err)
			err = consider(search, directory, names[i]->d_name, depth);
		free(names[i]);
	}
	free((void *)names);
	return err;
}

static int scan_mount(const struct dax_mount *mount, void *context)
{
	struct search *search = context;
	int err = list_directory(search, mount->directory, MOUNT_DEPTH);

	while (!err && search->directories.count) {
		struct entry next = search->directories.at[--search->directories.count];
		struct stat status;

		if (!stat(next.path, &status) && status.st_dev == mount->device)
			err = list_directory(search, next.path, next.depth);
		free(next.path);
	}
	return err;
}

static int compare_identities(const struct entry *a, const struct entry *b)
{
	if (a->identity.device != b->identity.device)
		return a->identity.device < b->identity.device ? -1 : 1;
	if (a->identity.inode != b->identity.inode)
		return a->identity.inode < b->identity.inode ? -1 : 1;
	return 0;
}

/* Brings the names of one file together, with its own name ahead of links to it. */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_identities(a, b);

	if (!order)
		order = a->is_link - b->is_link;
	return order ? order : strcmp(a->path, b->path);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static int collect(struct entries *found, struct path_list *list)
{
	if (!found->count)
		return 0;
	list->paths = (char **)calloc(found->count, sizeof(*list->paths));
	if (!list->paths)
		return no_memory();
	qsort(found->at, found->count, sizeof(*found->at), compare_entries);
	for (size_t i = 0; i < found->count; i++) {
		struct entry *entry = &found->at[i];

		if (i && entry->identity.device && !compare_identities(entry - 1, entry))
			continue;
		list->paths[list->count++] = entry->path;
		entry->path = NULL;
	}
	qsort((void *)list->paths, list->count, sizeof(*list->paths), compare_paths);
	return 0;
}

static int finish(struct search *search, int err, struct path_list *list)
{
	*list = (struct path_list){ 0 };
	if (!err)
		err = collect(&search->found, list);
	free_entries(&search->found);
	free_entries(&search->directories);
	return err;
}

int member_list_directory(const char *directory, uint64_t min_bytes, struct path_list *list)
{
	struct search search = { .min_bytes = min_bytes };
	char *absolute = NULL;
	int err = absolute_path(directory, &absolute);

	if (!err)
		err = list_directory(&search, absolute, 0);
	free(absolute);
	return finish(&search, err, list);
}

int member_list_system(uint64_t min_bytes, struct path_list *list)
{
	struct search search = { .min_bytes = UINT64_MAX, .system = true };
	int err = list_directory(&search, "/dev", 0);

	search.min_bytes = min_bytes;
	if (!err)
		err = dax_mounts_visit(scan_mount, &search);
	return finish(&search, err, list);
}

void path_list_free(struct path_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->paths[i]);
	free((void *)list->paths);
	*list = (struct path_list){ 0 };
}
