/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a member's file larger while it is open. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "member/file/backing.h"

static uint64_t file_bytes(const struct member *member)
{
	struct stat status;

	return fstat(backing_of(member)->fd, &status) ? member->bytes : (uint64_t)status.st_size;
}

uint64_t file_measure(const struct member *member)
{
	return backing_of(member)->is_device ? member->bytes
					     : round_down(file_bytes(member), member->align);
}

bool file_can_enlarge(const struct member *member)
{
	return !backing_of(member)->is_device;
}

static uint64_t bytes_lacking(const struct member *member, uint64_t bytes)
{
	return bytes - min64(bytes, file_bytes(member));
}

int file_check_enlarge(struct member *const members[], size_t count, uint64_t bytes)
{
	const struct member *first = members[0];
	uint64_t wanted = 0;
	int err;

	if (!bytes_lacking(first, bytes))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (members[i]->ops == first->ops && file_can_enlarge(members[i]) &&
		    backing_of(members[i])->file_system == backing_of(first)->file_system)
			wanted += bytes_lacking(members[i], bytes);
	err = space_check_limit(first->path, bytes);
	return err ? err : space_check_free(first, wanted);
}

int file_enlarge(struct member *member, uint64_t bytes)
{
	uint64_t had = file_bytes(member);
	int err;

	/* A file that has been cut short must not be made to look whole. */
	if (had < member->bytes)
		return refuse(-EIO, "%s has shrunk; replace it", member->path);
	err = had < bytes ? space_reserve(member, had, bytes - had, 0) : 0;
	/* Whoever made it larger, its size is durable before a superblock relies on it. */
	if (!err && fsync(backing_of(member)->fd))
		err = path_error(errno, "sync", member->path);
	return err;
}
