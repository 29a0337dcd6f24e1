// SPDX-License-Identifier: BSD-3-Clause
/* libpmraid, used as a program would: the public calls. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "library.h"
#include "scratch.h"
#include "subject.h"
#include "volume.h"

#define LEAST_MEMBER_BYTES (32 * MIB)

/* A member's share of the working set, with room for metadata and for rounding to chunks. */
static uint64_t member_bytes(const struct subject_setup *setup)
{
	uint64_t share = layout_share_bytes(setup->layout, setup->working_set_bytes);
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

	opts.flags = (opts.flags & (PMRAID_CREATE_FORCE | PMRAID_CREATE_CHECKSUMS)) |
		     PMRAID_CREATE_DRY_RUN;
	if (linked_checked(pmraid_create(&vol, setup->named.paths, setup->layout->members, &opts)))
		return -1;
	if (pmraid_size(vol) < setup->working_set_bytes) {
		complain("these members hold only %s; choose a smaller --working-set",
			 size_short(pmraid_size(vol)).text);
		err = -1;
	}
	for (unsigned slot = 0; slot < setup->layout->members && !err; slot++) {
		err = linked_checked(pmraid_member_get_info(vol, slot, &member));
		if (!err && member.persistence != (setup->on_tmpfs ? PMRAID_PERSISTENCE_VOLATILE
								   : PMRAID_PERSISTENCE_DAX)) {
			complain("%s is not on the same kind of memory as %s, where the peers run; "
				 "name a directory that is with --dir",
				 setup->named.paths[slot], setup->dir);
			err = -1;
		}
	}
	return linked_checked(pmraid_close(vol)) ? -1 : err;
}

/* A build from before page strips or checksums refuses their option. */
static bool is_refused(const struct library *calls, const struct members *files,
		       struct pmraid_create_opts opts)
{
	struct pmraid *vol;
	int err;

	opts.flags = (opts.flags & PMRAID_CREATE_CHECKSUMS) | PMRAID_CREATE_DRY_RUN;
	err = calls->create(&vol, files->list, files->count, &opts);
	if (!err)
		(void)calls->close(vol);
	return err == -EINVAL;
}

static int volume_open(void **state, const char *dir, const struct subject_setup *setup)
{
	/* Without the service thread, a repair runs on the thread that times it. */
	struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_PREFAULT | PMRAID_OPEN_NO_THREAD |
			 (setup->named.force ? PMRAID_CREATE_FORCE : 0) |
			 (setup->layout->checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.level = setup->layout->level,
		.chunk_bytes = setup->layout->chunk_bytes,
		.member_bytes = member_bytes(setup),
		.page_bytes = setup->layout->page_bytes,
	};
	const struct library *calls = setup->library ? setup->library : &library_linked;
	static struct members files;
	struct volume *volume;
	struct pmraid *vol;

	members_list(&files, dir, setup->layout->members);
	if (setup->named.count && check_named(setup, opts))
		return -1;
	if (setup->library && setup->layout->checksums && is_refused(calls, &files, opts))
		opts.flags &= ~PMRAID_CREATE_CHECKSUMS;
	if (setup->library && opts.page_bytes && is_refused(calls, &files, opts))
		opts.page_bytes = 0;
	if (library_checked(
		    calls, calls->create(&vol, setup->named.count ? setup->named.paths : files.list,
					 files.count, &opts)))
		return -1;
	volume = must_have(malloc(sizeof(*volume)));
	*volume = (struct volume){
		.vol = vol, .calls = *calls, .setup = *setup, .lost_slot = LOST_SLOT
	};
	volume->layout = *setup->layout;
	volume->layout.page_bytes = opts.page_bytes;
	if (setup->library)
		volume->lacks_atomic_each =
			calls->write(vol, "", 1, 0, PMRAID_WRITE_ATOMIC_EACH) == -EINVAL;
	*state = volume;
	return 0;
}

static int volume_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct volume *volume = state;

	return checked_on(volume, volume->calls.read(volume->vol, buf, len, offset));
}

static int volume_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct volume *volume = state;

	return checked_on(volume, volume->calls.write(volume->vol, buf, len, offset, flags));
}

static int volume_readv(void *state, const struct pmraid_read_iov *iov, size_t count)
{
	const struct volume *volume = state;
	int err = 0;

	if (volume->calls.readv)
		return checked_on(volume, volume->calls.readv(volume->vol, iov, count));
	for (size_t i = 0; i < count && !err; i++)
		err = volume_read(state, iov[i].buf, iov[i].len, iov[i].offset);
	return err;
}

static int volume_writev(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	const struct volume *volume = state;
	int err = 0;

	if (!(flags & PMRAID_WRITE_ATOMIC_EACH) || !volume->lacks_atomic_each)
		return checked_on(volume, volume->calls.writev(volume->vol, iov, count, flags));
	for (size_t i = 0; i < count && !err; i++)
		err = volume_write(state, iov[i].buf, iov[i].len, iov[i].offset,
				   PMRAID_WRITE_ATOMIC);
	return err;
}

static int check_parity_layout(const struct volume *volume)
{
	const struct layout *layout = &volume->layout;

	for (uint64_t at = 0; at < volume->setup.working_set_bytes; at += layout->chunk_bytes) {
		struct pmraid_extent extent = { .sz = sizeof(extent) };

		if (checked_on(volume, volume->calls.locate(volume->vol, at, &extent)))
			return -1;
		if (extent.slot != layout_first_slot(layout, at)) {
			complain("the volume's layout is not the expected one; please report it");
			return -1;
		}
	}
	return 0;
}

static int volume_degrade(void *state)
{
	const struct volume *volume = state;

	if (volume->layout.level != PMRAID_LEVEL_1 && check_parity_layout(volume))
		return -1;
	return checked_on(volume, volume->calls.fail(volume->vol, volume->lost_slot));
}

static int volume_replace(void *state)
{
	const struct volume *volume = state;
	const struct named_members *named = &volume->setup.named;
	static struct members files;
	struct scratch scratch;
	int err;

	if (checked_on(volume, volume->calls.fail(volume->vol, volume->lost_slot)))
		return -1;
	if (named->count)
		return checked_on(volume, volume->calls.replace(volume->vol, volume->lost_slot,
								named->paths[volume->lost_slot],
								PMRAID_JOIN_FORCE));
	if (scratch_make(&scratch, volume->setup.dir))
		return -1;
	members_list(&files, scratch.path, 1);
	err = checked_on(volume,
			 volume->calls.replace(volume->vol, volume->lost_slot, files.list[0], 0));
	return scratch_remove(&scratch) ? -1 : err;
}

static int volume_rebuild(void *state, uint64_t *written_bytes)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	const struct volume *volume = state;

	if (checked_on(volume, volume->calls.wait(volume->vol, -1)) ||
	    checked_on(volume, volume->calls.get_progress(volume->vol, &progress)))
		return -1;
	*written_bytes = progress.copied_bytes;
	return 0;
}

static int volume_scrub(void *state, uint64_t *read_bytes)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	struct pmraid_member_info member = { .sz = sizeof(member) };
	const struct volume *volume = state;

	if (checked_on(volume, volume->calls.scrub(volume->vol, 0)) ||
	    checked_on(volume, volume->calls.wait(volume->vol, -1)) ||
	    checked_on(volume, volume->calls.get_progress(volume->vol, &progress)) ||
	    checked_on(volume, volume->calls.member_get_info(volume->vol, 0, &member)))
		return -1;
	*read_bytes = member.data_bytes * volume->setup.layout->members;
	if (!progress.mismatched_bytes)
		return 0;
	complain("a scrub found a mismatch; this is a bug or faulty memory, so please report it");
	return -1;
}

/* Named members are left blank, ready for the next volume. */
static int volume_close(void *state)
{
	struct volume *volume = state;
	const struct subject_setup *setup = &volume->setup;
	int err = checked_on(volume, volume->calls.close(volume->vol));

	if (setup->named.count)
		err |= linked_checked(pmraid_wipe(setup->named.paths, setup->layout->members, 0));
	free(volume);
	return err;
}

int volume_describe(struct pmraid *vol, struct volume_facts *facts)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid_member_info member = { .sz = sizeof(member) };

	if (linked_checked(pmraid_get_info(vol, &info)) ||
	    linked_checked(pmraid_member_get_info(vol, 0, &member)))
		return -1;
	memcpy(facts->kernel, info.kernel, sizeof(facts->kernel));
	facts->chunk_bytes = info.chunk_bytes;
	facts->emulated = member.emulated || member.persistence == PMRAID_PERSISTENCE_VOLATILE;
	return 0;
}

int subject_pmraid_describe(void *state, struct volume_facts *facts)
{
	return volume_describe(((struct volume *)state)->vol, facts);
}

const struct subject_ops subject_pmraid = {
	.name = "pmraid",
	.footprint_bytes = volume_footprint_bytes,
	.open = volume_open,
	.read = volume_read,
	.write = volume_write,
	.readv = volume_readv,
	.writev = volume_writev,
	.degrade = volume_degrade,
	.replace = volume_replace,
	.rebuild = volume_rebuild,
	.scrub = volume_scrub,
	.map = volume_map,
	.unmap = volume_unmap,
	.resync = volume_resync,
	.close = volume_close,
};

const struct subject_ops subject_one_write = {
	.name = "one write",
	.footprint_bytes = volume_footprint_bytes,
	.open = volume_open,
	.read = volume_read,
	.write = volume_write,
	.close = volume_close,
};
