/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/mounts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "platform/sysfs.h"

#define MOUNT_TABLE "/proc/self/mountinfo"

enum {
	FIELD_DEVICE = 2,
	FIELD_ROOT,
	FIELD_DIRECTORY,
	FIELD_COUNT
};

/* Linux writes spaces and the like as a backslash and three octal digits. */
static void unescape(char *text)
{
	char *to = text;

	while (*text) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			*to++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 |
				       (text[3] - '0'));
			text += 4;
		} else {
			*to++ = *text++;
		}
	}
	*to = '\0';
}

static bool has_dax_option(char *options)
{
	while (options) {
		const char *option = strsep(&options, ",\n");

		if (strcmp(option, "dax") == 0 || strcmp(option, "dax=always") == 0)
			return true;
	}
	return false;
}

/* `number` is "MAJOR:MINOR". */
static bool is_pmem_disk(const char *number)
{
	char name[DEVICE_NAME_BYTES];
	char *end;
	unsigned high = (unsigned)strtoul(number, &end, 10);

	return high && *end == ':' &&
	       sysfs_is_pmem_disk(makedev(high, (unsigned)strtoul(end + 1, NULL, 10)), name);
}

/* Whether a line is of a wanted mount that no later mount hides. */
static bool parse_mount(char *line, bool only_dax, struct dax_mount *mount)
{
	char *options = strrchr(line, ' ');
	char *fields[FIELD_COUNT];
	char number[DEVICE_NAME_BYTES];
	struct stat status;

	mount->dax = options && has_dax_option(options + 1);
	for (int i = 0; i < FIELD_COUNT; i++) {
		fields[i] = strsep(&line, " ");
		if (!fields[i])
			return false;
	}
	if (!mount->dax && (only_dax || !is_pmem_disk(fields[FIELD_DEVICE])))
		return false;
	unescape(fields[FIELD_DIRECTORY]);
	if (stat(fields[FIELD_DIRECTORY], &status) || !S_ISDIR(status.st_mode))
		return false;
	mount->directory = fields[FIELD_DIRECTORY];
	mount->device = status.st_dev;
	mount->whole = strcmp(fields[FIELD_ROOT], "/") == 0;
	(void)snprintf(number, sizeof(number), "%u:%u", major(status.st_dev), minor(status.st_dev));
	return strcmp(number, fields[FIELD_DEVICE]) == 0;
}

static int visit_mounts(bool only_dax, int (*visit)(const struct dax_mount *mount, void *context),
			void *context)
{
	FILE *table = fopen(MOUNT_TABLE, "re");
	char *line = NULL;
	size_t capacity = 0;
	int err = 0;

	if (!table)
		return path_error(errno, "read", MOUNT_TABLE);
	while (!err && getline(&line, &capacity, table) > 0) {
		struct dax_mount mount;

		if (parse_mount(line, only_dax, &mount))
			err = visit(&mount, context);
	}
	if (!err && !feof(table))
		err = path_error(errno, "read", MOUNT_TABLE);
	free(line);
	(void)fclose(table);
	return err;
}

int dax_mounts_visit(int (*visit)(const struct dax_mount *mount, void *context), void *context)
{
	return visit_mounts(true, visit, context);
}

int pmem_mounts_visit(int (*visit)(const struct dax_mount *mount, void *context), void *context)
{
	return visit_mounts(false, visit, context);
}
