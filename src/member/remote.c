/* SPDX-License-Identifier: BSD-3-Clause */
/* A member that is an NBD export: its name, its opening, and what stands in for its lock. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "format/bytes.h"
#include "format/state.h"
#include "member/backing.h"
#include "member/link.h"

int remote_resolve(const char *name, char **path)
{
	static const char *const schemes[] = { "nbd://", "nbds://", "nbd+unix://", "nbds+unix://" };

	if (strlen(name) >= PMRAID_PATH_BYTES)
		return path_error(ENAMETOOLONG, "use", name);
	for (size_t i = 0; i < COUNT_OF(schemes); i++) {
		if (!strncmp(name, schemes[i], strlen(schemes[i]))) {
			*path = strdup(name);
			return *path ? 0 : no_memory();
		}
	}
	return refuse(-ENOTSUP,
		      "%.768s is not an NBD URI; a remote member starts with nbd://, nbds://, "
		      "nbd+unix:// or nbds+unix://, and a file of such a name with ./",
		      name);
}

/* Only the spelling can be compared. No file has this device or inode. */
void remote_identify(const char *uri, struct member_identity *identity)
{
	size_t len = strlen(uri);
	size_t kept = min64(len, sizeof(identity->leaf) - 1);

	identity->device = (dev_t)-1;
	for (size_t i = 0; i < len - kept; i++)
		identity->inode = identity->inode * 31 + (unsigned char)uri[i];
	memcpy(identity->leaf, uri + len - kept, kept);
}

int member_connect(const char *uri, enum member_access access, const struct dialling *how,
		   struct member **member)
{
	struct member *opened;
	int err = member_new(uri, access, &opened);

	if (err)
		return err;
	opened->persistence = PMRAID_PERSISTENCE_REMOTE;
	err = link_open(opened, how);
	if (err)
		member_close(opened);
	else
		*member = opened;
	return err;
}

int remote_advertise(const struct member *member, uint64_t token)
{
	char word[sizeof(token)];

	put64(word, token);
	/* It need not outlast a crash, but a tool that starts after the open must find it. */
	if (link_fence(member->link, link_write(member->link, TOKEN_OFFSET, word, sizeof(word)),
		       false, FENCE_CLAIMED))
		return 0;
	return refuse(-EIO, "%s %s", member->path, member->damage.cause);
}

uint64_t remote_find_token(const struct member *member)
{
	char word[sizeof(uint64_t)];

	return link_read(member->link, TOKEN_OFFSET, word, sizeof(word)) ? get64(word) : 0;
}
