/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"

#define FIRST_PRIVATE_FD (STDERR_FILENO + 1)

int fd_above_stdio(int fd)
{
	int moved;

	if (fd < 0)
		return -errno;
	if (fd >= FIRST_PRIVATE_FD)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
	if (moved < 0)
		moved = -errno;
	close(fd);
	return moved;
}

bool plugs_insert(struct plugs *plugs)
{
	int fd;

	plugs->count = 0;
	while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd < FIRST_PRIVATE_FD &&
	       plugs->count < FIRST_PRIVATE_FD)
		plugs->fds[plugs->count++] = fd;
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

void plugs_remove(struct plugs *plugs)
{
	while (plugs->count)
		close(plugs->fds[--plugs->count]);
}

int open_above_stdio(const char *path, int flags)
{
	struct plugs plugs;
	int fd = -1;

	if (plugs_insert(&plugs))
		do
			fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
		while (fd < 0 && errno == EINTR);
	if (fd < 0)
		fd = -errno;
	plugs_remove(&plugs);
	return fd;
}

int make_eventfd(unsigned initial)
{
	int fd = fd_above_stdio(eventfd(initial, EFD_CLOEXEC | EFD_NONBLOCK));

	return fd < 0 ? refuse(fd, "cannot make a descriptor: %s", error_text(fd)) : fd;
}
