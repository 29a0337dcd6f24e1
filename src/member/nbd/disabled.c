/* SPDX-License-Identifier: BSD-3-Clause */
/* In place of the files that need libnbd. No link is ever opened, so the rest is never called. */
#include <errno.h>

#include "base/error.h"
#include "member/file/backing.h"
#include "member/nbd/link.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

int link_open(struct member *member, const struct connect_opts *how)
{
	return refuse(-ENOTSUP,
		      "%s is a remote member, and this libpmraid was built without them; install "
		      "libnbd and build it with -Dremote=enabled",
		      member->path);
}

void link_close(struct member *member)
{
}

void link_disown(struct link *link)
{
}

uint64_t link_write(struct link *link, uint64_t offset, const void *src, size_t len)
{
	return 0;
}

bool link_read(struct link *link, uint64_t offset, void *buf, size_t len)
{
	return false;
}

bool link_fence(struct link *link, uint64_t ticket, bool leftovers, enum fence_site site)
{
	return false;
}

bool link_flushes_leftovers(const struct link *link)
{
	return false;
}

void link_outwait(struct link *link, const atomic_bool *cancel)
{
}

enum drain_result link_drain(struct link *link, uint64_t wait_ms)
{
	return DRAIN_DONE;
}

/* NOLINTEND(misc-unused-parameters) */
