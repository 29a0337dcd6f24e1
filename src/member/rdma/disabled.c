/* SPDX-License-Identifier: BSD-3-Clause */
/* The RDMA backend of a build without verbs, which refuses to open anything. */
#include "member/rdma/rdma.h"

static int refuse_to_open(struct member *member, const struct connect_opts *how)
{
	(void)how;
	return refuse(
		-ENOTSUP,
		"%.768s is an RDMA member, and this libpmraid was built without them; install "
		"rdma-core and OpenSSL, and build it with -Drdma=enabled",
		member->path);
}

const struct member_ops rdma_ops = { .caps = RDMA_CAPS, .open = refuse_to_open };
