/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/path.h"

#include <errno.h>
#include <libpmraid.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static const char *remedy_for(int error)
{
	switch (error) {
	case ENOENT:
	case ENOTDIR:
	case ELOOP:
		return "check the path";
	case ENXIO:
	case ENODEV:
		return "check that the device is enabled";
	case EACCES:
	case EPERM:
		return "run as a user who has access, or change its owner or mode";
	case EROFS:
		return "mount its file system for writing";
	case EMFILE:
	case ENFILE:
		return "raise the limit on open files (ulimit -n)";
	case ENOMEM:
		return "free some memory, or raise ulimit -v or vm.max_map_count";
	case ENOSPC:
	case EDQUOT:
		return "free some space or use smaller members";
	case EFBIG:
		return "use smaller members";
	case ENAMETOOLONG:
		return "use a shorter path";
	default:
		return "check the device and its file system (dmesg may say more)";
	}
}

int path_error(int error, const char *action, const char *path)
{
	/* A long path is cut so that the cause and the remedy still fit. */
	return refuse(error > 0 ? -error : -EIO, "cannot %s %.768s: %s; %s", action, path,
		      error_text(error), remedy_for(error));
}

/* Drops "." parts and needless slashes. ".." stays, since symbolic links decide what it means. */
static void tidy(char *path)
{
	const char *from = path;
	char *to = path;

	while (*from) {
		size_t len;

		from += strspn(from, "/");
		len = strcspn(from, "/");
		if (len > 1 || (len == 1 && *from != '.')) {
			*to++ = '/';
			memmove(to, from, len);
			to += len;
		}
		from += len;
	}
	if (to == path)
		to++;
	*to = '\0';
}

int join_path(const char *directory, const char *name, char **path)
{
	char *joined;

	if (asprintf(&joined, "%s/%s", directory, name) < 0)
		return no_memory();
	tidy(joined);
	if (strlen(joined) >= PMRAID_PATH_BYTES) {
		free(joined);
		return path_error(ENAMETOOLONG, "use", name);
	}
	*path = joined;
	return 0;
}

int absolute_path(const char *name, char **path)
{
	char directory[PATH_MAX] = "/";

	if (name[0] != '/' && !getcwd(directory, sizeof(directory)))
		return path_error(errno, "find the working directory for", name);
	return join_path(directory, name, path);
}

const char *split_path(const char *path, char *directory)
{
	const char *slash = strrchr(path, '/');

	if (!slash) {
		(void)snprintf(directory, PATH_MAX, ".");
		return path;
	}
	(void)snprintf(directory, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
	return slash + 1;
}
