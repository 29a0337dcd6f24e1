/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of a member: opening it, watching it and closing it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "member/file/backing.h"

int member_new(const char *path, enum member_access access, struct member **member)
{
	struct member *fresh = calloc(1, sizeof(*fresh));
	struct member_backing *backing = calloc(1, sizeof(*backing));
	char *copy = strdup(path);

	if (fresh && backing && copy) {
		fresh->path = copy;
		fresh->access = access;
		fresh->caps = member_caps_of(path);
		fresh->node = -1;
		fresh->backing = backing;
		backing->fd = -1;
		backing->lock_fd = -1;
		backing->region = -1;
		if (!backing_track(fresh)) {
			damage_init(&fresh->damage);
			*member = fresh;
			return 0;
		}
	}
	free(copy);
	free(backing);
	free(fresh);
	return no_memory();
}

static int attach(struct member *member)
{
	struct stat status;
	int err;

	/* Opening some devices has effects of its own, so the kind is settled first. */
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
		err = probe_file(member, member->backing->fd);
	return err ? err : mapping_create(member);
}

int file_open(const char *path, enum member_access access, struct member **member)
{
	struct member *opened;
	int err = member_new(path, access, &opened);

	if (err)
		return err;
	err = attach(opened);
	if (err)
		member_close(opened);
	else
		*member = opened;
	return err;
}

void member_close(struct member *member)
{
	if (!member)
		return;
	if (member->link && !backing_is_inherited(member->backing))
		link_close(member);
	mapping_destroy(member);
	backing_release(member->backing);
	fork_hook_remove(&member->backing->fork_hook);
	damage_destroy(&member->damage);
	free(member->backing);
	free(member->path);
	free(member);
}

bool member_has_vanished(const struct member *member)
{
	const struct member_backing *backing = member->backing;
	int saved = errno;
	struct stat status;
	bool vanished;

	if (member->link)
		vanished = false; /* its link says so itself */
	else if (backing->presence_path[0] && access(backing->presence_path, F_OK) &&
		 errno == ENOENT)
		vanished = true;
	else if (fstat(backing->fd, &status))
		vanished = errno != ENOMEM;
	else
		vanished = !backing->is_device && (uint64_t)status.st_size < member->bytes;
	errno = saved;
	return vanished;
}

bool member_is_cut_in_last_page(const struct member *member)
{
	struct stat status;

	return !member->link && !member->backing->is_device &&
	       !fstat(member->backing->fd, &status) && (uint64_t)status.st_size < member->bytes &&
	       (uint64_t)status.st_size > member->bytes - member->align;
}

bool member_is_deleted(const struct member *member)
{
	struct stat status;

	return !member->backing->is_device && !fstat(member->backing->fd, &status) &&
	       !status.st_nlink;
}
