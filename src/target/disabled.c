/* SPDX-License-Identifier: BSD-3-Clause */
/* The target of a build without verbs, which refuses to open. */
#include <errno.h>
#include <libpmraid.h>

#include "base/error.h"

static int refuse_target(void)
{
	return refuse(-ENOTSUP, "this libpmraid was built without RDMA; install rdma-core and "
				"OpenSSL, and build it with -Drdma=enabled");
}

int pmraid_target_open(struct pmraid_target **target, const char *member,
		       const struct pmraid_target_opts *opts)
{
	(void)member;
	(void)opts;
	if (target)
		*target = NULL;
	return refuse_target();
}

int pmraid_target_serve(struct pmraid_target *target, int stop_fd)
{
	(void)target;
	(void)stop_fd;
	return refuse_target();
}

void pmraid_target_close(struct pmraid_target *target)
{
	(void)target;
}
