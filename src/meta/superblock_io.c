/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/superblock_io.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "format/bytes.h"

static int copy_length(struct member *member, uint64_t offset, size_t *len)
{
	char prefix[SUPERBLOCK_PREFIX_BYTES];

	if (member->bytes < 2 * SUPERBLOCK_BYTES)
		return -ENODATA;
	if (!member_load(member, offset, prefix, sizeof(prefix)))
		return -EBADMSG;
	return superblock_length(prefix, len);
}

static int read_copy(struct member *member, unsigned copy, struct superblock *found,
		     uint32_t *stamp)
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
	if (!rc)
		*stamp = get32(bytes + SUPERBLOCK_CRC_OFFSET);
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

static void take_label(struct member *member, const struct label *label, const int rc[2],
		       const uint32_t stamps[2])
{
	memcpy(member->uuid, label->uuid, UUID_BYTES);
	member->sequence = label->sequence;
	member->spare = label->spare;
	stamps_forget(member);
	for (unsigned age = 1; age <= 2; age++) { /* the older first */
		enum stamp_id copy = (enum stamp_id)((label->sequence + age) & 1);

		if (!rc[copy])
			stamp_set(member, copy, stamps[copy]);
	}
}

int label_read(struct member *member, struct superblock *found)
{
	struct superblock *second = malloc(sizeof(*second));
	uint32_t stamps[2] = { 0 };
	int copies[2];
	int rc;

	if (!second)
		return no_memory();
	copies[0] = read_copy(member, 0, found, &stamps[0]);
	copies[1] = read_copy(member, 1, second, &stamps[1]);
	rc = explain(member, copies);
	if (!rc && !copies[1] && (copies[0] || second->label.sequence > found->label.sequence))
		*found = *second;
	free(second);
	if (rc)
		return rc;
	take_label(member, &found->label, copies, stamps);
	return !copies[0] + !copies[1];
}

bool label_was_erased(struct member *member)
{
	size_t len;

	return copy_length(member, superblock_offset(member->sequence + 1), &len) == -ENODATA;
}

void label_write(struct member *member, const struct state *state, char *scratch,
		 struct batch *batch)
{
	struct label label = { .sequence = member->sequence + 1, .spare = member->spare };
	enum stamp_id copy;

	/* Where the newer copy has been destroyed, the older is all that a crash could leave. */
	label.sequence += stamps_intact(member) == bit(label.sequence & 1);
	copy = (enum stamp_id)(label.sequence & 1);
	member->sequence = label.sequence;
	memcpy(label.uuid, member->uuid, UUID_BYTES);
	stamp_drop(member, copy);
	if (member_store(member, superblock_offset(copy), scratch,
			 superblock_encode(scratch, &label, state), batch))
		stamp_set(member, copy, get32(scratch + SUPERBLOCK_CRC_OFFSET));
}

bool label_repair(struct member *member, const struct state *state, char *scratch)
{
	struct batch batch;

	for (unsigned copy = 0; copy < 2 && stamps_intact(member) != BOTH_SUPERBLOCKS; copy++) {
		batch_init(&batch);
		label_flush(member, &batch);
		label_write(member, state, scratch, &batch);
		/* Both copies are durable before an epoch overwrites either. */
		batch_fence(&batch, FENCE_CREATED);
		stamps_verify(member);
	}
	if (damage_is_fatal(&member->damage) || stamps_intact(member) != BOTH_SUPERBLOCKS)
		return false;
	stamps_pardon(member);
	return true;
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
