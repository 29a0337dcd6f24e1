/* SPDX-License-Identifier: BSD-3-Clause */
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "blockdev/log.h"
#include "cli/interrupt.h"

/*
 * Freeing memory may mean writing to our device. So the server must not wait for such writes when
 * it needs memory itself, nor be killed to make room.
 */
static void guard_against_memory_shortage(void)
{
	static const char never[] = "-1000";
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, never, strlen(never)) < 0 ||
	    prctl(PR_SET_IO_FLUSHER, 1L, 0L, 0L, 0L))
		log_trouble(
			"warning: the device may stall or go when memory is short: %s; give the "
			"server CAP_SYS_RESOURCE",
			strerror(errno));
	if (fd >= 0)
		(void)close(fd);
}

/* Each queue takes a descriptor, and a machine can have more CPUs than the usual soft limit. */
static void allow_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	(void)setrlimit(RLIMIT_NOFILE, &limit);
}

int process_prepare(void)
{
	int fd = interrupt_descriptor();

	if (fd < 0) {
		log_trouble("cannot wait for signals: %s", strerror(errno));
		return -1;
	}
	allow_descriptors();
	guard_against_memory_shortage();
	return fd;
}

/* The protocol of sd_notify(3): one datagram, to a path or, after '@', an abstract name. */
static int notify(const char *socket_name, const char *text)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t len = strlen(socket_name);
	int fd, error = 0;

	if (len >= sizeof(address.sun_path))
		return ENAMETOOLONG;
	memcpy(address.sun_path, socket_name, len + 1);
	if (socket_name[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return errno;
	if (sendto(fd, text, strlen(text), 0, (struct sockaddr *)&address,
		   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + len)) < 0)
		error = errno;
	(void)close(fd);
	return error;
}

bool process_report_ready(const char *device)
{
	const char *socket_name = getenv("NOTIFY_SOCKET");
	char text[64];
	int error;

	/* Ending the output lets a shell's $(...) return while the server goes on. */
	if (puts(device) < 0 || fflush(stdout) || !freopen("/dev/null", "w", stdout)) {
		log_trouble("cannot write the device's name to standard output: %s",
			    strerror(errno));
		return false;
	}
	snprintf(text, sizeof(text), "READY=1\nSTATUS=Serving %s", device);
	error = socket_name && socket_name[0] ? notify(socket_name, text) : 0;
	if (error)
		log_trouble("warning: cannot tell systemd at %s that the device is ready: %s",
			    socket_name, strerror(error));
	return true;
}
