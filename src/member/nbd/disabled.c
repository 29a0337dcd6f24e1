/* SPDX-License-Identifier: BSD-3-Clause */
/* The NBD backend of a build without libnbd, which refuses to open anything. */
#include "member/nbd/nbd.h"

static int refuse_to_open(struct member *member, const struct connect_opts *how)
{
	(void)how;
	return refuse(-ENOTSUP,
		      "%s is a remote member, and this libpmraid was built without them; install "
		      "libnbd and build it with -Dremote=enabled",
		      member->path);
}

const struct member_ops nbd_ops = { .caps = NBD_CAPS, .open = refuse_to_open };
