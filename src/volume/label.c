/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/label.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static int copy_length(struct member *member, uint64_t offset, size_t *len)
{
	char prefix[SUPERBLOCK_PREFIX_BYTES];

	if (member->bytes < 2 * SUPERBLOCK_BYTES)
		return -ENODATA;
	if (!member_load(member, offset, prefix, sizeof(prefix)))
		return -EBADMSG;
	return superblock_length(prefix, len);
}

static int read_copy(struct member *member, unsigned copy, struct superblock *found)
{
	uint64_t offset = superblock_offset(copy);
	size_t len;
	char *bytes;
	int rc = copy_length(member, offset, &len);

	if (rc)
		return rc;
	bytes = malloc(len);
	if (!bytes)
		return -ENOMEM;
	rc = member_load(member, offset, bytes, len) ? superblock_decode(bytes, len, found)
						     : -EBADMSG;
	free(bytes);
	return !rc && superblock_offset(found->label.sequence) != offset ? -EBADMSG : rc;
}

static int explain(const struct member *member, const int rc[2])
{
	if (rc[0] == -ENOMEM || rc[1] == -ENOMEM)
		return no_memory();
	if (member->link && damage_is_fatal(&member->damage))
		return refuse(-ENXIO, "%s %s; check its NBD server", member->path,
			      member->damage.cause);
	if (rc[0] == -ENOTSUP || rc[1] == -ENOTSUP)
		return refuse(-ENOTSUP,
			      "%s is in a newer format than libpmraid " PMRAID_VERSION
			      " reads; upgrade the library",
			      member->path);
	if (!rc[0] || !rc[1])
		return 0;
	if (rc[0] == -ENODATA && rc[1] == -ENODATA)
		return refuse(-ENODATA, "%s is not a member of a volume: it has no superblock",
			      member->path);
	return refuse(-EBADMSG, "both superblocks of %s are damaged%s", member->path,
		      member->link ? ", or its server cannot read them" : "");
}

int label_peek(struct member *member, struct superblock *found)
{
	struct superblock *second = malloc(sizeof(*second));
	int copies[2];
	int rc;

	if (!second)
		return no_memory();
	copies[0] = read_copy(member, 0, found);
	copies[1] = read_copy(member, 1, second);
	rc = explain(member, copies);
	if (!rc && !copies[1] && (copies[0] || second->label.sequence > found->label.sequence))
		*found = *second;
	free(second);
	return rc ? rc : !copies[0] + !copies[1];
}

int label_read(struct member *member, struct superblock *found)
{
	int copies = label_peek(member, found);

	if (copies < 0)
		return copies;
	memcpy(member->uuid, found->label.uuid, UUID_BYTES);
	member->epoch_id = found->state.epoch_id;
	member->sequence = found->label.sequence;
	member->spare = found->label.spare;
	return copies;
}

void label_write(struct member *member, const struct state *state, char *scratch,
		 struct batch *batch)
{
	struct label label = { .sequence = ++member->sequence, .spare = member->spare };

	memcpy(label.uuid, member->uuid, UUID_BYTES);
	member->epoch_id = state->epoch_id;
	member_store(member, superblock_offset(label.sequence), scratch,
		     superblock_encode(scratch, &label, state), batch);
}

void label_flush(struct member *member, struct batch *batch)
{
	uint64_t offset = superblock_offset(member->sequence);
	size_t len;

	if (!copy_length(member, offset, &len))
		member_flush(member, offset, len, batch);
}

static bool is_blank(struct member *member, uint64_t offset, uint64_t len)
{
	char bytes[8 * BLOCK_BYTES]; /* each load may be a round trip */

	for (uint64_t at = offset, part; at < offset + len; at += part) {
		part = min64(offset + len - at, sizeof(bytes));
		if (!member_load(member, at, bytes, part) || memcmp(bytes, zeros, part) != 0)
			return false;
	}
	return true;
}

bool member_holds_data(struct member *member)
{
	uint64_t len = min64(member->bytes, MIB);

	return !is_blank(member, 0, len) || !is_blank(member, member->bytes - len, len);
}
