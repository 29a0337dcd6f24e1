// SPDX-License-Identifier: BSD-3-Clause
/* libpmraid, used as a program would: the public calls, with default flags. */
#include <stdio.h>
#include <string.h>

#include "cli/message.h"
#include "scratch.h"
#include "subject.h"
#include "workload.h"

#define LEAST_MEMBER_BYTES (32 * MIB)

static int checked(int err)
{
	if (!err)
		return 0;
	complain_library();
	return -1;
}

/* A member's share of the working set, with room for metadata and for rounding to chunks. */
static uint64_t member_bytes(const struct subject_setup *setup)
{
	uint64_t share = setup->working_set_bytes / setup->layout->data_members;
	uint64_t bytes = (share + share / 256 + 18 * MIB) / (2 * MIB) * (2 * MIB);

	return bytes > LEAST_MEMBER_BYTES ? bytes : LEAST_MEMBER_BYTES;
}

static uint64_t volume_footprint_bytes(const struct subject_setup *setup)
{
	return setup->layout->members * member_bytes(setup);
}

void subject_pmraid_member_path(char *path, const char *dir, unsigned slot)
{
	(void)snprintf(path, SCRATCH_FILE_PATH_BYTES, "%s/member%u", dir, slot);
}

static int volume_open(void **state, const char *dir, const struct subject_setup *setup)
{
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_PREFAULT,
		.level = setup->layout->level,
		.chunk_bytes = setup->layout->chunk_bytes,
		.member_bytes = member_bytes(setup),
	};
	char paths[PMRAID_MAX_MEMBERS][SCRATCH_FILE_PATH_BYTES];
	const char *members[PMRAID_MAX_MEMBERS];
	struct pmraid *vol;

	for (unsigned slot = 0; slot < setup->layout->members; slot++) {
		subject_pmraid_member_path(paths[slot], dir, slot);
		members[slot] = paths[slot];
	}
	if (checked(pmraid_create(&vol, members, setup->layout->members, &opts)))
		return -1;
	*state = vol;
	return 0;
}

static int volume_read(void *state, void *buf, size_t len, uint64_t offset)
{
	return checked(pmraid_read(state, buf, len, offset));
}

static int volume_write(void *state, const void *buf, size_t len, uint64_t offset)
{
	return checked(pmraid_write(state, buf, len, offset, 0));
}

static int volume_close(void *state)
{
	return checked(pmraid_close(state));
}

int subject_pmraid_describe(void *state, struct volume_facts *facts)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid_member_info member = { .sz = sizeof(member) };

	if (checked(pmraid_get_info(state, &info)) ||
	    checked(pmraid_member_get_info(state, 0, &member)))
		return -1;
	memcpy(facts->kernel, info.kernel, sizeof(facts->kernel));
	facts->chunk_bytes = info.chunk_bytes;
	facts->emulated = member.emulated || member.persistence == PMRAID_PERSISTENCE_VOLATILE;
	return 0;
}

const struct subject_ops subject_pmraid = {
	.name = "pmraid",
	.footprint_bytes = volume_footprint_bytes,
	.open = volume_open,
	.read = volume_read,
	.write = volume_write,
	.close = volume_close,
};
