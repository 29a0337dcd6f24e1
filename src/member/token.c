/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/token.h"

#include "format/bytes.h"
#include "member/backend.h"

int token_store(struct member *member, uint64_t token)
{
	const struct member_ops *ops = member->ops;
	char word[sizeof(token)];

	put64(word, token);
	/* The token need not outlast a crash, but a tool that starts later must find it. */
	if (ops->fence(member, ops->write(member, TOKEN_OFFSET, word, sizeof(word)), false,
		       FENCE_CLAIMED))
		return 0;
	return refuse(-EIO, "%s %s", member->path, member->damage.cause);
}

uint64_t token_load(const struct member *member)
{
	char word[sizeof(uint64_t)];

	return member->ops->read(member, TOKEN_OFFSET, word, sizeof(word)) ? get64(word) : 0;
}
