/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's descriptors: opening them, keeping them from forked children, and what they show. */
#include "member/file/backing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"

static void close_descriptors(struct backing *backing)
{
	int fd = atomic_exchange(&backing->fd, -1);

	if (fd >= 0)
		close(fd);
	if (backing->lock_fd >= 0)
		close(backing->lock_fd);
	backing->lock_fd = -1;
}

/*
 * A forked child has a gap where the mapping was, yet its copy of the handle still names the range,
 * and would claim the faults of whatever landed there. So the gap is filled, for good.
 */
static void fill_gap(const struct member *member)
{
	if (member->base)
		(void)mmap(member->base, member->bytes, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
			   0);
}

static void disown_in_child(void *context)
{
	struct member *member = context;

	close_descriptors(backing_of(member));
	if (backing_of(member)->fork_hook.owner)
		fill_gap(member);
}

int backing_new(struct member *member)
{
	struct backing *backing = malloc(sizeof(*backing));
	int err;

	if (!backing)
		return no_memory();
	*backing = (struct backing){ .fd = -1, .lock_fd = -1, .region = -1 };
	member->backend_data = backing;
	err = fork_hook_add(&backing->fork_hook, disown_in_child, member);
	if (err) {
		member->backend_data = NULL;
		free(backing);
	}
	return err;
}

void backing_free(struct backing *backing)
{
	backing_release(backing);
	fork_hook_remove(&backing->fork_hook);
	free(backing);
}

bool backing_is_inherited(const struct backing *backing)
{
	return fork_hook_is_inherited(&backing->fork_hook);
}

int open_private(const char *path, int flags)
{
	int fd;

	forks_pause();
	fd = open_above_stdio(path, flags);
	forks_resume();
	return fd;
}

static int access_flags(const struct member *member)
{
	return member->access == MEMBER_WRITE ? O_RDWR : O_RDONLY;
}

int backing_open(struct member *member, int flags)
{
	int fd;

	forks_pause();
	fd = open_above_stdio(member->path, access_flags(member) | flags);
	if (fd >= 0)
		backing_of(member)->fd = fd;
	forks_resume();
	return fd < 0 ? fd : 0;
}

int backing_open_for_lock(struct member *member)
{
	struct backing *backing = backing_of(member);
	struct stat mapped, locked;
	int fd;

	forks_pause();
	fd = open_above_stdio(member->path, access_flags(member));
	if (fd >= 0)
		backing->lock_fd = fd;
	forks_resume();
	if (fd < 0)
		return path_error(-fd, "open", member->path);
	if (fstat(backing->fd, &mapped) || fstat(fd, &locked))
		return path_error(errno, "examine", member->path);
	if (mapped.st_dev != locked.st_dev || mapped.st_ino != locked.st_ino)
		return refuse(-EAGAIN, "%s was replaced while it was being opened; try again",
			      member->path);
	return 0;
}

void backing_release(struct backing *backing)
{
	forks_pause();
	/* Closing is not enough: a child that has yet to run or exec still shares the lock. */
	if (backing->lock_fd >= 0 && !backing_is_inherited(backing)) {
		struct flock all = { .l_type = F_UNLCK, .l_whence = SEEK_SET };

		(void)fcntl(backing->lock_fd, F_OFD_SETLK, &all);
		(void)flock(backing->lock_fd, LOCK_UN);
	}
	close_descriptors(backing);
	forks_resume();
}

bool file_has_vanished(const struct member *member)
{
	const struct backing *backing = backing_of(member);
	int saved = errno;
	struct stat status;
	bool vanished;

	if (backing->presence_path[0] && access(backing->presence_path, F_OK) && errno == ENOENT)
		vanished = true;
	else if (fstat(backing->fd, &status))
		vanished = errno != ENOMEM;
	else
		vanished = !backing->is_device && (uint64_t)status.st_size < member->bytes;
	errno = saved;
	return vanished;
}

bool file_is_cut_in_last_page(const struct member *member)
{
	struct stat status;

	return !backing_of(member)->is_device && !fstat(backing_of(member)->fd, &status) &&
	       (uint64_t)status.st_size < member->bytes &&
	       (uint64_t)status.st_size > member->bytes - member->align;
}

bool file_is_deleted(const struct member *member)
{
	struct stat status;

	return !backing_of(member)->is_device && !fstat(backing_of(member)->fd, &status) &&
	       !status.st_nlink;
}
