/* SPDX-License-Identifier: BSD-3-Clause */
/* What a namespace knows of its own health. Whatever it cannot tell is left unknown. */
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <libpmem2.h>
#include <ndctl/libndctl.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "member/file/backing.h"
#include "platform/badblocks.h"
#include "platform/namespace.h"

/* Superblocks keep both values: the sum of the modules' counts, and one hash of all their ids. */
static void read_shutdowns(struct ndctl_region *region, struct member_health *health)
{
	uint64_t count = 0, hash = 0;
	bool named = false;

	for (struct ndctl_dimm *dimm = ndctl_region_get_first_dimm(region); dimm;
	     dimm = ndctl_region_get_next_dimm(region, dimm)) {
		long long shutdowns = ndctl_dimm_get_dirty_shutdown(dimm);
		const char *id = ndctl_dimm_get_unique_id(dimm);

		if (shutdowns < 0 || !id)
			return;
		count += (uint64_t)shutdowns;
		hash = crc64_ecma_refl_base(hash, (const unsigned char *)id, strlen(id));
		named |= id[0] != '\0';
	}
	/* A count means nothing without an id to say whose it is. */
	if (!named)
		return;
	health->device_id = hash ? hash : 1;
	health->shutdown_count = count;
}

static int note_bad_range(const struct bad_range *range, void *context)
{
	struct member *member = context;

	if (range->len && range->offset < member->bytes)
		damage_add(&member->damage, range->offset,
			   min64(range->len, member->bytes - range->offset));
	return 0;
}

/* Most disks list no bad block, which one read shows without a walk through every region. */
static bool disk_lists_nothing(const struct backing *backing)
{
	char path[SYSFS_PATH_BYTES], first[2];

	sysfs_path(S_IFBLK, backing->file_system, "/badblocks", path);
	return sysfs_read(path, first, sizeof(first)) && !first[0];
}

/* Return: whether the whole list was read. */
static bool read_bad_blocks_of_file(struct member *member)
{
	struct pmem2_badblock_context *context;
	struct pmem2_source *source;
	struct pmem2_badblock bad;
	int err;

	if (disk_lists_nothing(backing_of(member)))
		return true;
	if (pmem2_source_from_fd(&source, backing_of(member)->fd))
		return false;
	err = pmem2_badblock_context_new(&context, source);
	if (!err) {
		while (!(err = pmem2_badblock_next(context, &bad)))
			note_bad_range(
				&(struct bad_range){ .offset = bad.offset, .len = bad.length },
				member);
		pmem2_badblock_context_delete(&context);
	}
	pmem2_source_delete(&source);
	return err == PMEM2_E_NO_BAD_BLOCK_FOUND;
}

/* Return: whether the list of a dax device was read, which takes root. */
static bool ask_namespace(struct member *member, struct member_health *health)
{
	struct ndctl_namespace *namespace;
	struct ndctl_ctx *context = NULL;
	bool listed = false;

	if (namespace_new_context(&context))
		return false;
	namespace = namespace_look_up(context, backing_of(member)->device);
	if (namespace) {
		read_shutdowns(ndctl_namespace_get_region(namespace), health);
		listed = backing_of(member)->is_device &&
			 namespace_can_locate_bad_blocks(namespace) &&
			 !badblocks_visit(namespace, note_bad_range, member);
	}
	ndctl_unref(context);
	return listed;
}

void file_read_health(struct member *member, struct member_health *health)
{
	const struct backing *backing = backing_of(member);
	bool listed = false;

	/* libpmem2 answers "no bad blocks" for whatever it fails to find. */
	if (!backing->spans_namespace || backing->fd < 0 || file_has_vanished(member) ||
	    namespace_check_descriptors())
		return;
	/* Asking walks sysfs, and a region without modules has no shutdown count to give. */
	if (backing->is_device || member->module_count)
		listed = ask_namespace(member, health);
	if (!backing->is_device)
		listed = read_bad_blocks_of_file(member);
	health->lists_bad_blocks = listed && backing->list_is_fed;
}
