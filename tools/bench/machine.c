// SPDX-License-Identifier: BSD-3-Clause
#include "machine.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "cli/message.h"
#include "cli/size.h"
#include "workload.h"

#define ASSUMED_CACHE_BYTES (64 * MIB)

/* Copies the rest of the first line of a file that starts with @prefix. */
static bool read_line(const char *path, const char *prefix, char *value, size_t size)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char line[256];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = strncmp(line, prefix, strlen(prefix)) == 0;
	(void)fclose(file);
	if (found) {
		const char *rest = line + strlen(prefix);

		rest += strspn(rest, " \t:");
		(void)snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
	}
	return found;
}

/* The largest cache that one CPU can use; 0 if sysfs lists none. */
static uint64_t last_level_cache_bytes(void)
{
	uint64_t largest = 0;

	for (unsigned index = 0;; index++) {
		char path[80], kib[32];
		uint64_t bytes;

		(void)snprintf(path, sizeof(path),
			       "/sys/devices/system/cpu/cpu0/cache/index%u/size", index);
		if (!read_line(path, "", kib, sizeof(kib)))
			return largest;
		bytes = strtoull(kib, NULL, 10) * KIB;
		if (bytes > largest)
			largest = bytes;
	}
}

int machine_probe(struct machine *machine, const char *dir)
{
	struct statfs fs;
	char kib[32];

	*machine = (struct machine){ .cpu = "unknown" };
	if (!realpath(dir, machine->dir) || statfs(machine->dir, &fs)) {
		complain("cannot use %s: %s; name a directory on tmpfs or a DAX mount with --dir",
			 dir, strerror(errno));
		return -1;
	}
	machine->on_tmpfs = fs.f_type == TMPFS_MAGIC;
	/* A tmpfs without a size limit reports no blocks at all. */
	machine->free_bytes = fs.f_blocks ? fs.f_bavail * (uint64_t)fs.f_bsize : UINT64_MAX;
	/* A tmpfs may promise more than the memory that is left. */
	if (machine->on_tmpfs && read_line("/proc/meminfo", "MemAvailable", kib, sizeof(kib))) {
		uint64_t available = strtoull(kib, NULL, 10) * KIB;

		if (available < machine->free_bytes)
			machine->free_bytes = available;
	}

	read_line("/proc/cpuinfo", "model name", machine->cpu, sizeof(machine->cpu));
	machine->cache_bytes = last_level_cache_bytes();
	machine->cache_assumed = !machine->cache_bytes;
	if (machine->cache_assumed)
		machine->cache_bytes = ASSUMED_CACHE_BYTES;
	return 0;
}

int machine_check_databases(const struct machine *machine, uint64_t database_bytes,
			    uint64_t needed_bytes)
{
	if (needed_bytes <= machine->free_bytes)
		return 0;
	complain("databases of %s need %" PRIu64 " MiB in %s, which has %" PRIu64
		 " MiB free; make room (Docker: --shm-size), name another tmpfs with --dir, or "
		 "choose a smaller --working-set",
		 size_short(database_bytes).text, needed_bytes >> 20, machine->dir,
		 machine->free_bytes >> 20);
	return -1;
}

uint64_t machine_anonymous_bytes(void)
{
	char kib[32];

	if (!read_line("/proc/self/smaps_rollup", "Anonymous", kib, sizeof(kib)))
		return 0;
	return strtoull(kib, NULL, 10) * KIB;
}
