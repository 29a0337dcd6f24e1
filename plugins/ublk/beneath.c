/* SPDX-License-Identifier: BSD-3-Clause */
#include "beneath.h"

#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define MOST_LAYERS 16
#define DIRECTORY_BYTES 40

/* The directory in /sys of the device that holds a file, or would hold it once it is made. */
static bool find_holder(const char *file, char directory[DIRECTORY_BYTES])
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s", file);
	while (stat(path, &status)) {
		char *slash = strrchr(path, '/');

		if (path[0] != '/' || !slash)
			return false;
		*slash = '\0';
	}
	snprintf(directory, DIRECTORY_BYTES, "/sys/dev/block/%u:%u", major(status.st_dev),
		 minor(status.st_dev));
	return true;
}

static bool find_holder_of_loop(const char *disk, char directory[DIRECTORY_BYTES])
{
	char path[PATH_MAX];
	FILE *file;
	bool found;

	if (snprintf(path, sizeof(path), "%s/loop/backing_file", disk) >= (int)sizeof(path))
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fgets(path, sizeof(path), file);
	(void)fclose(file);
	if (found)
		path[strcspn(path, "\n")] = '\0';
	return found && find_holder(path, directory);
}

/* Follows the link, and takes a partition for its disk. */
static bool find_disk(const char *directory, char disk[PATH_MAX])
{
	struct stat status;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/partition", directory);
	snprintf(path, sizeof(path), "%s%s", directory, stat(path, &status) ? "" : "/..");
	return realpath(path, disk);
}

/* NOLINTNEXTLINE(misc-no-recursion): @layers bounds it */
static bool rests_on(const char *directory, const char *name, unsigned layers)
{
	char disk[PATH_MAX], pattern[PATH_MAX + 16], holder[DIRECTORY_BYTES];
	bool found = false;
	glob_t slaves;

	if (!layers || !find_disk(directory, disk))
		return false;
	if (!strcmp(basename(disk), name))
		return true;
	if (find_holder_of_loop(disk, holder))
		return rests_on(holder, name, layers - 1);
	snprintf(pattern, sizeof(pattern), "%s/slaves/*", disk);
	if (glob(pattern, 0, NULL, &slaves))
		return false;
	for (size_t i = 0; !found && i < slaves.gl_pathc; i++)
		found = rests_on(slaves.gl_pathv[i], name, layers - 1);
	globfree(&slaves);
	return found;
}

const char *beneath_veto(void *arg, const char *member)
{
	char holder[DIRECTORY_BYTES];

	if (!find_holder(member, holder) || !rests_on(holder, basename(arg), MOST_LAYERS))
		return NULL;
	return "it lies on the block device of this very volume; choose another file system";
}
