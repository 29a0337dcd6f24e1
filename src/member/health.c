/* SPDX-License-Identifier: BSD-3-Clause */
/* What a namespace knows of its own health. Whatever it cannot tell is left unknown. */
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <libpmem2.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "member/backing.h"
#include "member/namespace.h"

/* Room for the joined ids of 48 modules. */
#define DEVICE_ID_BYTES 1024

static void read_shutdowns(const struct pmem2_source *source, struct member_health *health)
{
	char id[DEVICE_ID_BYTES] = { 0 }; /* libpmem2 appends to it */
	size_t len = sizeof(id);
	uint64_t count, hash;

	/* A count means nothing without an id to say whose it is. */
	if (pmem2_source_device_usc(source, &count) || pmem2_source_device_id(source, id, &len) ||
	    !id[0])
		return;
	hash = crc64_ecma_refl_base(0, (const unsigned char *)id, strnlen(id, sizeof(id)));
	health->device_id = hash ? hash : 1;
	health->shutdown_count = count;
}

/* The usual answer for a file, at the cost of one read instead of a walk through every region. */
static bool disk_lists_nothing(const struct member_backing *backing)
{
	char path[SYSFS_PATH_BYTES];
	bool empty;
	char first;
	int fd;

	if (backing->is_device)
		return false;
	sysfs_path(S_IFBLK, backing->file_system, "/badblocks", path);
	fd = open_private(path, O_RDONLY);
	if (fd < 0)
		return false;
	empty = read(fd, &first, 1) == 0;
	close(fd);
	return empty;
}

/* Return: whether the whole list was read. For a dax device that takes root. */
static bool read_bad_blocks(struct member *member, const struct pmem2_source *source)
{
	struct pmem2_badblock_context *context;
	struct pmem2_badblock bad;
	int err;

	if (pmem2_badblock_context_new(&context, source))
		return false;
	while (!(err = pmem2_badblock_next(context, &bad)))
		if (bad.length && bad.offset < member->bytes)
			damage_add(&member->damage, bad.offset,
				   min64(bad.length, member->bytes - bad.offset));
	pmem2_badblock_context_delete(&context);
	return err == PMEM2_E_NO_BAD_BLOCK_FOUND;
}

void member_read_health(struct member *member, struct member_health *health)
{
	const struct member_backing *backing = member->backing;
	struct pmem2_source *source;

	*health = (struct member_health){ 0 };
	/* libpmem2 answers "no bad blocks" for whatever it fails to find. */
	if (!backing->spans_namespace || backing->fd < 0 || member_has_vanished(member) ||
	    namespace_check_descriptors() || pmem2_source_from_fd(&source, backing->fd))
		return;
	/* Each question walks sysfs, and a region without modules has no count to give. */
	if (member->module_count)
		read_shutdowns(source, health);
	health->lists_bad_blocks = disk_lists_nothing(backing) || read_bad_blocks(member, source);
	pmem2_source_delete(&source);
}
