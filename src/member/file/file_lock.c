/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's lock, and the token that other processes can read from it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "member/file/backing.h"

#define LARGEST_TOKEN (UINT64_C(1) << 60)

/* A flock cannot be seen without taking it, so byte 0 is locked too, as a beacon that can be. */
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
	err = backing_open_for_lock(member);
	if (err)
		return err;
	fd = backing_of(member)->lock_fd;
	if (!flock(fd, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) && !fcntl(fd, F_OFD_SETLK, &mark))
		return 0;
	if (errno == EWOULDBLOCK)
		return refuse(-EBUSY,
			      "%s is in use by another program or handle; close it there first",
			      member->path);
	return path_error(errno, "lock", member->path);
}

bool file_is_held(const struct member *member, bool for_writing)
{
	const struct backing *backing = backing_of(member);
	struct flock query = beacon(for_writing ? F_RDLCK : F_WRLCK);
	/* Asking through our own lock's descriptor leaves that lock out of the answer. */
	int fd = backing->lock_fd >= 0 ? backing->lock_fd : backing->fd;

	return fd >= 0 && !fcntl(fd, F_OFD_GETLK, &query) && query.l_type != F_UNLCK;
}

/* A token is a lock on the byte at that offset, so it goes when its process does. */
static struct flock every_token(short type)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = 1, .l_len = (off_t)LARGEST_TOKEN
	};
}

int file_advertise(struct member *member, uint64_t token)
{
	struct flock mark = beacon(member->access == MEMBER_WRITE ? F_WRLCK : F_RDLCK);
	struct flock earlier = every_token(F_UNLCK);
	int fd = backing_of(member)->lock_fd;

	if (fd < 0 || !token || token > LARGEST_TOKEN)
		return refuse(-EINVAL, "%s must be held to advertise a token, from 1 to 2^60",
			      member->path);
	mark.l_start = (off_t)token;
	if (fcntl(fd, F_OFD_SETLK, &earlier) || fcntl(fd, F_OFD_SETLK, &mark))
		return path_error(errno, "lock", member->path);
	return 0;
}

uint64_t file_find_token(const struct member *member)
{
	struct flock query = every_token(F_WRLCK);

	if (fcntl(backing_of(member)->fd, F_OFD_GETLK, &query) || query.l_type == F_UNLCK)
		return 0;
	/* Linux joins token 1 to the beacon. Any other long lock is some other program's. */
	if (query.l_start == 0 && query.l_len == 2)
		return 1;
	return query.l_len == 1 ? (uint64_t)query.l_start : 0;
}
