/* SPDX-License-Identifier: BSD-3-Clause */
#include "udev.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "blockdev/log.h"

/*
 * A record is called ublkbN.DISKSEQ. Linux never repeats the second number, so a record that a
 * killed server has left cannot lend its names to another device.
 */
#define RECORDS "/run/pmraid-ublk"
#define PATH_BYTES 96

static void for_each_match(const char *pattern, int (*act)(const char *path))
{
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		(void)act(found.gl_pathv[i]);
	globfree(&found);
}

static int write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return -1;
	fputs(text, file);
	return fclose(file);
}

static int trigger(const char *uevent_path)
{
	return write_text(uevent_path, "change");
}

static bool find_record_path(uint32_t id, char path[PATH_BYTES])
{
	char sequence[24];
	FILE *file;
	bool found;

	snprintf(path, PATH_BYTES, "/sys/block/ublkb%u/diskseq", id);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fscanf(file, "%23[0-9]", sequence) == 1;
	(void)fclose(file);
	if (found)
		snprintf(path, PATH_BYTES, RECORDS "/ublkb%u.%s", id, sequence);
	return found;
}

/* udev's own way, as in /dev/disk/by-label: \xNN for each byte that a link's name may not have. */
static void escape(char *to, const char *name)
{
	for (; *name; name++) {
		unsigned char byte = (unsigned char)*name;

		if (byte >= 0x80 || isalnum(byte) || strchr("#+-.:=@_", byte))
			*to++ = *name;
		else
			to += sprintf(to, "\\x%02x", byte);
	}
	*to = '\0';
}

void udev_announce(uint32_t id, const struct pmraid_info *info)
{
	char path[PATH_BYTES], name[4 * PMRAID_NAME_BYTES], text[sizeof(name) + 80];

	escape(name, info->name);
	snprintf(text, sizeof(text), "PMRAID_UUID=%s\n%s%s\n", info->uuid,
		 name[0] ? "PMRAID_NAME=" : "", name);
	udev_forget(id);
	(void)mkdir(RECORDS, 0755);
	if (!find_record_path(id, path) || write_text(path, text)) {
		log_trouble("warning: the device gets no name in /dev/disk/by-id: %s: %s", path,
			    strerror(errno));
		return;
	}
	snprintf(path, sizeof(path), "/sys/block/ublkb%u/{,ublkb*/}uevent", id);
	for_each_match(path, trigger);
}

void udev_forget(uint32_t id)
{
	char pattern[PATH_BYTES];

	snprintf(pattern, sizeof(pattern), RECORDS "/ublkb%u.*", id);
	for_each_match(pattern, unlink);
}
