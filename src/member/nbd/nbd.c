/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd/nbd.h"

#include "format/bytes.h"
#include "member/nbd/connection.h"

static void release(struct member *member)
{
	(void)connection_drain(member, 0);
}

/* An export has no lock to carry the token, so it is stored in the member's metadata. */
static int advertise(struct member *member, uint64_t token)
{
	char word[sizeof(token)];

	put64(word, token);
	/* The token need not outlast a crash, but a tool that starts later must find it. */
	if (connection_fence(member, connection_write(member, TOKEN_OFFSET, word, sizeof(word)),
			     false, FENCE_CLAIMED))
		return 0;
	return refuse(-EIO, "%s %s", member->path, member->damage.cause);
}

static uint64_t find_token(const struct member *member)
{
	char word[sizeof(uint64_t)];

	return connection_read(member, TOKEN_OFFSET, word, sizeof(word)) ? get64(word) : 0;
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
	.advertise = advertise,
	.find_token = find_token,
};
