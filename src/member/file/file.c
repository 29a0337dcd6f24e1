/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/file/file.h"

#include <fcntl.h>
#include <unistd.h>

#include "format/superblock.h"
#include "member/file/backing.h"

/* Two reads cost a fraction of a mapping and its page faults. A device can only be mapped. */
static enum glance file_glance(const char *path)
{
	enum glance seen = GLANCE_OTHER;
	struct stat status;
	int fd =
		stat(path, &status) || !S_ISREG(status.st_mode) ? -1 : open_private(path, O_RDONLY);

	if (fd < 0)
		return GLANCE_UNSURE;
	for (unsigned copy = 0; copy < 2 && seen == GLANCE_OTHER; copy++) {
		char prefix[SUPERBLOCK_PREFIX_BYTES];
		size_t len;

		if (pread(fd, prefix, sizeof(prefix), (off_t)superblock_offset(copy)) !=
		    sizeof(prefix))
			seen = GLANCE_UNSURE;
		else if (superblock_length(prefix, &len) != -ENODATA)
			seen = GLANCE_MEMBER;
	}
	close(fd);
	return seen;
}

static int file_open(struct member *member, const struct connect_opts *how)
{
	struct stat status;
	int err = backing_new(member);

	(void)how;
	if (err)
		return err;
	/* Opening some devices has effects of its own, so the kind is checked first. */
	if (stat(member->path, &status))
		return path_error(errno, "open", member->path);
	err = probe_kind(member, &status);
	if (err)
		return err;
	err = backing_open(member, 0);
	if (err)
		return path_error(-err, "open", member->path);
	err = backing_lock(member);
	if (!err)
		err = probe_file(member, backing_of(member)->fd);
	return err ? err : mapping_create(member);
}

static void file_release(struct member *member)
{
	mapping_replace_with_zeros(member);
	backing_release(backing_of(member));
}

static void file_close(struct member *member)
{
	if (!backing_of(member))
		return;
	mapping_destroy(member);
	backing_free(backing_of(member));
}

const struct member_ops file_ops = {
	.caps = MEMBER_MAPPED | MEMBER_LOCKED,
	.resolve = file_resolve,
	.identify = file_identify,
	.glance = file_glance,
	.open = file_open,
	.release = file_release,
	.close = file_close,
	.plan = file_plan,
	.make = file_make,
	.unmake = file_unmake,
	.map_at = file_map_at,
	.prefault = file_prefault,
	.deep_flush = file_deep_flush,
	.measure = file_measure,
	.can_enlarge = file_can_enlarge,
	.check_enlarge = file_check_enlarge,
	.enlarge = file_enlarge,
	.map_whole = file_map_whole,
	.page_bytes = file_page_bytes,
	.clear = file_clear,
	.read_health = file_read_health,
	.has_vanished = file_has_vanished,
	.is_cut_in_last_page = file_is_cut_in_last_page,
	.is_deleted = file_is_deleted,
	.is_held = file_is_held,
	.advertise = file_advertise,
	.find_token = file_find_token,
	.check_space = file_check_space,
	.allocate = file_allocate,
	.allocate_metadata = file_allocate_metadata,
	.is_sparse = file_is_sparse,
	.next_hole = file_next_hole,
	.next_data = file_next_data,
	.reserve_page = file_reserve_page,
	.cover_page = file_cover_page,
	.uncover_page = file_uncover_page,
};
