// SPDX-License-Identifier: BSD-3-Clause
/* A level 1 volume of a local member and a remote one. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "library.h"
#include "remote.h"
#include "server.h"

#define FAR_SLOT 1

struct mirror {
	struct pmraid *vol;
	struct export_file file;
	uint64_t data_offset;
};

static uint64_t mirror_footprint_bytes(const struct subject_setup *setup)
{
	return subject_pmraid.footprint_bytes(setup);
}

static int mirror_close(void *state)
{
	struct mirror *mirror = state;
	int err = linked_checked(pmraid_close(mirror->vol));

	close(mirror->file.fd);
	free(mirror);
	return err;
}

static int mirror_open(void **state, const char *dir, const struct subject_setup *setup)
{
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_PREFAULT,
		.level = PMRAID_LEVEL_1,
		.member_bytes = mirror_footprint_bytes(setup) / setup->layout->members,
	};
	struct pmraid_member_info member = { .sz = sizeof(member) };
	static struct members files;
	struct mirror *mirror;
	struct export_file file;

	if (export_file_make(&file, setup->server, "far", opts.member_bytes))
		return -1;
	mirror = must_have(calloc(1, sizeof(*mirror)));
	mirror->file = file;
	members_list(&files, dir, setup->layout->members);
	files.list[FAR_SLOT] = mirror->file.uri;
	if (linked_checked(pmraid_create(&mirror->vol, files.list, files.count, &opts)) ||
	    linked_checked(pmraid_member_get_info(mirror->vol, FAR_SLOT, &member))) {
		mirror_close(mirror);
		return -1;
	}
	mirror->data_offset = member.data_offset;
	*state = mirror;
	return 0;
}

/* Only the checks read, so this looks at both copies. It also shows up a member that was failed. */
static int mirror_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct mirror *mirror = state;
	void *far = must_have(malloc(len));
	int err = linked_checked(pmraid_read(mirror->vol, buf, len, offset)) ||
		  far_file_read(&mirror->file, far, len, mirror->data_offset + offset);

	if (!err && memcmp(buf, far, len) != 0) {
		complain("the far copy differs from the local one at offset %" PRIu64
			 "; unless nbdkit was stopped, this is a bug, so please report it",
			 offset);
		err = 1;
	}
	free(far);
	return err ? -1 : 0;
}

static int mirror_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	return linked_checked(pmraid_write(((struct mirror *)state)->vol, buf, len, offset, flags));
}

static int mirror_writev(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	return linked_checked(pmraid_writev(((struct mirror *)state)->vol, iov, count, flags));
}

int subject_mirror_describe(void *state, struct volume_facts *facts)
{
	return volume_describe(((struct mirror *)state)->vol, facts);
}

const struct subject_ops subject_mirror = {
	.name = "pmraid",
	.footprint_bytes = mirror_footprint_bytes,
	.open = mirror_open,
	.read = mirror_read,
	.write = mirror_write,
	.writev = mirror_writev,
	.close = mirror_close,
};
