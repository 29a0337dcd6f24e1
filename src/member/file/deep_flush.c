/* SPDX-License-Identifier: BSD-3-Clause */
/* Pushing fenced stores past the memory controller's write queues. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/persist.h"
#include "member/file/backing.h"
#include "member/guard.h"

struct lines {
	char *start;
	size_t len;
};

static void flush_lines(void *argument)
{
	const struct lines *lines = argument;

	persist_flush(lines->start, lines->len);
}

/* Has Linux fence and empty the region's write queues. Only root may ask for that. */
static void flush_region(int region)
{
	char path[SYSFS_PATH_BYTES], needed[2];
	int fd;

	(void)snprintf(path, sizeof(path), ND_DEVICES "/region%d/deep_flush", region);
	if (!sysfs_read(path, needed, sizeof(needed)) || needed[0] == '0')
		return;
	fd = open_private(path, O_WRONLY);
	if (fd < 0)
		return;
	(void)!write(fd, "1", 1);
	close(fd);
}

/* The bytes are already durable unless the platform's power-fail flush itself fails. */
void file_deep_flush(struct member *member, uint64_t offset, uint64_t len)
{
	uint64_t lead = offset % member->align;
	struct fault fault;

	if (member->persistence != PMRAID_PERSISTENCE_DAX || backing_of(member)->fd < 0)
		return;
	if (!backing_of(member)->is_device)
		(void)msync(member->base + offset - lead, lead + len, MS_SYNC);
	else if (member->flush || guard_run(&member, 1, flush_lines,
					    &(struct lines){ member->base + offset, len }, &fault))
		flush_region(backing_of(member)->region);
}
