/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeping the library's descriptors off 0, 1 and 2. A program may have closed those, and what it
 * then printed would go to a member or a socket.
 */
#ifndef BASE_DESCRIPTOR_H
#define BASE_DESCRIPTOR_H

#include <stdbool.h>

/*
 * Takes the result of a call such as socket(), and moves a descriptor that is below 3.
 * Return: the descriptor, or -errno. Sets no message.
 */
int fd_above_stdio(int fd);

/*
 * Plugs are for a descriptor that must not be below 3 even for a moment, or that another library
 * opens. They fill the vacant standard descriptors with ones that cannot be written.
 */
struct plugs {
	int count;
	int fds[3];
};

/* Return: false, with errno set, if no descriptor is left. */
bool plugs_insert(struct plugs *plugs);
void plugs_remove(struct plugs *plugs);

/*
 * open() between plugs: close-on-exec, non-blocking, and with mode 0600 for a new file.
 * Return: the descriptor, or -errno. Sets no message.
 */
int open_above_stdio(const char *path, int flags);

/* A non-blocking eventfd above 2. Return: the descriptor, or -errno with a message. */
int make_eventfd(unsigned initial);

#endif
