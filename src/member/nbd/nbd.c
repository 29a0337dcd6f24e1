/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd/nbd.h"

#include "member/nbd/connection.h"
#include "member/token.h"

static void release(struct member *member)
{
	(void)connection_drain(member, 0);
}

const struct member_ops nbd_ops = {
	.caps = NBD_CAPS,
	.remedy = "check its NBD server",
	.open = connection_open,
	.release = release,
	.close = connection_close,
	.read = connection_read,
	.read_start = connection_read_start,
	.read_finish = connection_read_finish,
	.write = connection_write,
	.fence = connection_fence,
	.await_late_writes = connection_await_late_writes,
	.drain = connection_drain,
	.advertise = token_store,
	.find_token = token_load,
};
