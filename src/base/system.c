/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include "base/error.h"

unsigned fork_generation;

uint64_t random_id(void)
{
	uint64_t halves[2];
	uuid_t uuid;

	uuid_generate_random(uuid);
	memcpy(halves, uuid, sizeof(halves));
	/* The halves' fixed bits lie in different places, so all 64 come out random. */
	return halves[0] == halves[1] ? 1 : halves[0] ^ halves[1];
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int make_eventfd(unsigned initial)
{
	int fd = eventfd(initial, EFD_CLOEXEC | EFD_NONBLOCK);
	int low = fd;

	if (fd >= 0 && fd <= STDERR_FILENO)
		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (fd < 0)
		fd = refuse(-errno, "cannot make a descriptor: %s", error_text(errno));
	if (low >= 0 && low != fd)
		close(low);
	return fd;
}

static void count_fork(void)
{
	fork_generation++;
}

static void register_handler(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

void watch_forks(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_handler);
}
