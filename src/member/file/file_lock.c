/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's descriptors and lock, and keeping them from forked children. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "member/file/backing.h"

#define LARGEST_TOKEN (UINT64_C(1) << 60)

static void close_descriptors(struct member_backing *backing)
{
	int fd = atomic_exchange(&backing->fd, -1);

	if (fd >= 0)
		close(fd);
	if (backing->lock_fd >= 0)
		close(backing->lock_fd);
	backing->lock_fd = -1;
}

/*
 * The child has a gap where the mapping was, yet its copy of the handle still names the range, and
 * would claim the faults of whatever landed there. So the gap is filled, for good.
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

	close_descriptors(member->backing);
	if (member->link)
		link_disown(member->link);
	if (member->backing->fork_hook.owner)
		fill_gap(member);
}

int backing_track(struct member *member)
{
	return fork_hook_add(&member->backing->fork_hook, disown_in_child, member);
}

bool backing_is_inherited(const struct member_backing *backing)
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
		member->backing->fd = fd;
	forks_resume();
	return fd < 0 ? fd : 0;
}

static int open_lock_descriptor(struct member *member)
{
	struct member_backing *backing = member->backing;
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

/* A flock cannot be seen without taking it, so holders also lock byte 0, which can be. */
static struct flock beacon(short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_len = 1 };
}

int backing_lock(struct member *member)
{
	bool exclusive = member->access == MEMBER_WRITE;
	struct flock mark = beacon(exclusive ? F_WRLCK : F_RDLCK);
	int err, fd;

	if (member->access == MEMBER_INSPECT)
		return 0;
	err = open_lock_descriptor(member);
	if (err)
		return err;
	fd = member->backing->lock_fd;
	if (!flock(fd, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) && !fcntl(fd, F_OFD_SETLK, &mark))
		return 0;
	if (errno == EWOULDBLOCK)
		return refuse(-EBUSY,
			      "%s is in use by another program or handle; close it there first",
			      member->path);
	return path_error(errno, "lock", member->path);
}

void backing_release(struct member_backing *backing)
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

bool member_is_held(const struct member *member, bool for_writing)
{
	const struct member_backing *backing = member->backing;
	struct flock query = beacon(for_writing ? F_RDLCK : F_WRLCK);
	/* Asking through our own lock's descriptor leaves that lock out of the answer. */
	int fd = backing->lock_fd >= 0 ? backing->lock_fd : backing->fd;

	return fd >= 0 && !fcntl(fd, F_OFD_GETLK, &query) && query.l_type != F_UNLCK;
}

/* A token is a lock on the byte at that offset, so it goes when its holder does. */
static struct flock every_token(short type)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = 1, .l_len = (off_t)LARGEST_TOKEN
	};
}

int member_advertise(struct member *member, uint64_t token)
{
	struct flock mark = beacon(member->access == MEMBER_WRITE ? F_WRLCK : F_RDLCK);
	struct flock earlier = every_token(F_UNLCK);
	int fd = member->backing->lock_fd;

	if (member->link)
		return remote_advertise(member, token);
	if (fd < 0 || !token || token > LARGEST_TOKEN)
		return refuse(-EINVAL, "%s must be held to advertise a token, from 1 to 2^60",
			      member->path);
	mark.l_start = (off_t)token;
	if (fcntl(fd, F_OFD_SETLK, &earlier) || fcntl(fd, F_OFD_SETLK, &mark))
		return path_error(errno, "lock", member->path);
	return 0;
}

uint64_t member_find_token(const struct member *member)
{
	struct flock query = every_token(F_WRLCK);

	if (member->link)
		return remote_find_token(member);
	if (fcntl(member->backing->fd, F_OFD_GETLK, &query) || query.l_type == F_UNLCK)
		return 0;
	/* The kernel joins token 1 to the beacon. Any other long lock is some other program's. */
	if (query.l_start == 0 && query.l_len == 2)
		return 1;
	return query.l_len == 1 ? (uint64_t)query.l_start : 0;
}
