// SPDX-License-Identifier: BSD-3-Clause
/* libpmraid, used as a program would: the public calls. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "scratch.h"
#include "subject.h"
#include "workload.h"

#define LEAST_MEMBER_BYTES (32 * MIB)

struct volume {
	struct pmraid *vol;
	struct subject_setup setup;
};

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
	return setup->named.count ? 0 : setup->layout->members * member_bytes(setup);
}

void members_list(struct members *members, const char *dir, unsigned count)
{
	members->count = count;
	for (unsigned slot = 0; slot < count; slot++) {
		(void)snprintf(members->paths[slot], SCRATCH_FILE_PATH_BYTES, "%s/member%u", dir,
			       slot);
		members->list[slot] = members->paths[slot];
	}
}

/* Refuses, before anything is written, members on which the figures would mean nothing. */
static int check_named(const struct subject_setup *setup, struct pmraid_create_opts opts)
{
	struct pmraid_member_info member = { .sz = sizeof(member) };
	struct pmraid *vol;
	int err = 0;

	opts.flags = (opts.flags & PMRAID_CREATE_FORCE) | PMRAID_CREATE_DRY_RUN;
	if (checked(pmraid_create(&vol, setup->named.paths, setup->layout->members, &opts)))
		return -1;
	if (pmraid_size(vol) < setup->working_set_bytes) {
		complain("these members hold only %s; choose a smaller --working-set",
			 size_short(pmraid_size(vol)).text);
		err = -1;
	}
	for (unsigned slot = 0; slot < setup->layout->members && !err; slot++) {
		err = checked(pmraid_member_get_info(vol, slot, &member));
		if (!err && member.persistence != (setup->on_tmpfs ? PMRAID_PERSISTENCE_VOLATILE
								   : PMRAID_PERSISTENCE_DAX)) {
			complain("%s is not on the same kind of memory as %s, where the peers run; "
				 "name a directory that is with --dir",
				 setup->named.paths[slot], setup->dir);
			err = -1;
		}
	}
	return checked(pmraid_close(vol)) ? -1 : err;
}

static int volume_open(void **state, const char *dir, const struct subject_setup *setup)
{
	/* Without the service thread, a repair runs on the thread that times it. */
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_PREFAULT | PMRAID_OPEN_NO_THREAD |
			 (setup->named.force ? PMRAID_CREATE_FORCE : 0),
		.level = setup->layout->level,
		.chunk_bytes = setup->layout->chunk_bytes,
		.member_bytes = member_bytes(setup),
	};
	static struct members files;
	struct volume *volume;
	struct pmraid *vol;

	members_list(&files, dir, setup->layout->members);
	if (setup->named.count && check_named(setup, opts))
		return -1;
	if (checked(pmraid_create(&vol, setup->named.count ? setup->named.paths : files.list,
				  files.count, &opts)))
		return -1;
	volume = must_have(malloc(sizeof(*volume)));
	*volume = (struct volume){ vol, *setup };
	*state = volume;
	return 0;
}

static struct pmraid *handle(void *state)
{
	return ((struct volume *)state)->vol;
}

static int volume_read(void *state, void *buf, size_t len, uint64_t offset)
{
	return checked(pmraid_read(handle(state), buf, len, offset));
}

static int volume_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	return checked(pmraid_write(handle(state), buf, len, offset, flags));
}

static int volume_degrade(void *state)
{
	const struct volume *volume = state;
	const struct layout *layout = volume->setup.layout;

	for (uint64_t at = 0; at < volume->setup.working_set_bytes; at += layout->chunk_bytes) {
		struct pmraid_extent extent = { .sz = sizeof(extent) };

		if (checked(pmraid_locate(volume->vol, at, &extent)))
			return -1;
		if (extent.slot != layout_place(layout, at).slot) {
			complain("the volume's layout is not the expected one; please report it");
			return -1;
		}
	}
	return checked(pmraid_fail(volume->vol, LOST_SLOT));
}

static int volume_replace(void *state)
{
	const struct volume *volume = state;
	const struct named_members *named = &volume->setup.named;
	static struct members files;
	struct scratch scratch;
	int err;

	if (checked(pmraid_fail(volume->vol, LOST_SLOT)))
		return -1;
	if (named->count)
		return checked(pmraid_replace(volume->vol, LOST_SLOT, named->paths[LOST_SLOT],
					      PMRAID_JOIN_FORCE));
	if (scratch_make(&scratch, volume->setup.dir))
		return -1;
	members_list(&files, scratch.path, 1);
	err = checked(pmraid_replace(volume->vol, LOST_SLOT, files.list[0], 0));
	return scratch_remove(&scratch) ? -1 : err;
}

static int volume_rebuild(void *state, uint64_t *written_bytes)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	if (checked(pmraid_wait(handle(state), -1)) ||
	    checked(pmraid_get_progress(handle(state), &progress)))
		return -1;
	*written_bytes = progress.copied_bytes;
	return 0;
}

static int volume_scrub(void *state, uint64_t *read_bytes)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	struct pmraid_member_info member = { .sz = sizeof(member) };
	const struct volume *volume = state;

	if (checked(pmraid_scrub(volume->vol, 0)) || checked(pmraid_wait(volume->vol, -1)) ||
	    checked(pmraid_get_progress(volume->vol, &progress)) ||
	    checked(pmraid_member_get_info(volume->vol, 0, &member)))
		return -1;
	*read_bytes = member.data_bytes * volume->setup.layout->members;
	if (!progress.mismatched_bytes)
		return 0;
	complain("a scrub found wrong parity; this is a bug or faulty memory, so please report it");
	return -1;
}

/* Named members are left blank, ready for the next volume. */
static int volume_close(void *state)
{
	struct volume *volume = state;
	const struct subject_setup *setup = &volume->setup;
	int err = checked(pmraid_close(volume->vol));

	if (setup->named.count)
		err |= checked(pmraid_wipe(setup->named.paths, setup->layout->members, 0));
	free(volume);
	return err;
}

int volume_describe(struct pmraid *vol, struct volume_facts *facts)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid_member_info member = { .sz = sizeof(member) };

	if (checked(pmraid_get_info(vol, &info)) ||
	    checked(pmraid_member_get_info(vol, 0, &member)))
		return -1;
	memcpy(facts->kernel, info.kernel, sizeof(facts->kernel));
	facts->chunk_bytes = info.chunk_bytes;
	facts->emulated = member.emulated || member.persistence == PMRAID_PERSISTENCE_VOLATILE;
	return 0;
}

int subject_pmraid_describe(void *state, struct volume_facts *facts)
{
	return volume_describe(handle(state), facts);
}

const struct subject_ops subject_pmraid = {
	.name = "pmraid",
	.footprint_bytes = volume_footprint_bytes,
	.open = volume_open,
	.read = volume_read,
	.write = volume_write,
	.degrade = volume_degrade,
	.replace = volume_replace,
	.rebuild = volume_rebuild,
	.scrub = volume_scrub,
	.close = volume_close,
};
