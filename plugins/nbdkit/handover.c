// SPDX-License-Identifier: BSD-3-Clause
#include "handover.h"

#include <libpmraid.h>
#include <nbdkit-plugin.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int from_server = -1, to_parent = -1;

static void close_end(int *end)
{
	(void)close(*end);
	*end = -1;
}

/* Runs in the parent, before fork() returns. The pipe closes in silence if all is well. */
static void wait_for_server(void)
{
	char failure[PMRAID_MESSAGE_BYTES];
	ssize_t len;

	if (from_server < 0)
		return;
	close_end(&to_parent);
	len = TEMP_FAILURE_RETRY(read(from_server, failure, sizeof(failure)));
	close_end(&from_server);
	if (len <= 0)
		return;
	nbdkit_error("the server did not start: %.*s", (int)len, failure);
	_exit(EXIT_FAILURE);
}

int handover_begin(void)
{
	int ends[2];
	int error = pipe2(ends, O_CLOEXEC) ? errno : 0;

	if (!error) {
		from_server = ends[0];
		to_parent = ends[1];
		error = pthread_atfork(NULL, wait_for_server, NULL);
	}
	if (error)
		nbdkit_error("cannot prepare to fork: %s", strerror(error));
	return error ? -1 : 0;
}

void handover_end(const char *failure)
{
	if (failure && write(to_parent, failure, strnlen(failure, PMRAID_MESSAGE_BYTES)) < 0)
		nbdkit_error("cannot tell the parent process: %s", strerror(errno));
	close_end(&to_parent);
	close_end(&from_server);
}
