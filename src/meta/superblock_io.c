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
		     uint32_t *fingerprint)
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
		*fingerprint = get32(bytes + SUPERBLOCK_CRC_OFFSET);
	free(bytes);
	return !rc && superblock_offset(found->owner.sequence) != offset ? -EBADMSG : rc;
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

static void take_owner(struct member *member, const struct superblock_owner *owner, const int rc[2],
		       const uint32_t fingerprints[2])
{
	memcpy(member->uuid, owner->uuid, UUID_BYTES);
	member->sequence = owner->sequence;
	member->spare = owner->spare;
	fingerprints_forget(member);
	for (unsigned age = 1; age <= 2; age++) { /* the older first */
		enum fingerprint_id copy = (enum fingerprint_id)((owner->sequence + age) & 1);

		if (!rc[copy])
			fingerprint_set(member, copy, fingerprints[copy]);
	}
}

int superblock_read(struct member *member, struct superblock *found)
{
	struct superblock *second = malloc(sizeof(*second));
	uint32_t fingerprints[2] = { 0 };
	int copies[2];
	int rc;

	if (!second)
		return no_memory();
	copies[0] = read_copy(member, 0, found, &fingerprints[0]);
	copies[1] = read_copy(member, 1, second, &fingerprints[1]);
	rc = explain(member, copies);
	if (!rc && !copies[1] && (copies[0] || second->owner.sequence > found->owner.sequence))
		*found = *second;
	free(second);
	if (rc)
		return rc;
	take_owner(member, &found->owner, copies, fingerprints);
	return !copies[0] + !copies[1];
}

bool superblock_was_erased(struct member *member)
{
	size_t len;

	return copy_length(member, superblock_offset(member->sequence + 1), &len) == -ENODATA;
}

void superblock_write(struct member *member, const struct state *state, char *scratch,
		      struct pending *pending)
{
	struct superblock_owner owner = { .sequence = member->sequence + 1,
					  .spare = member->spare };
	enum fingerprint_id copy;

	/* Where the newer copy has been destroyed, the older is all that a crash could leave. */
	owner.sequence += fingerprints_intact(member) == bit(owner.sequence & 1);
	copy = (enum fingerprint_id)(owner.sequence & 1);
	member->sequence = owner.sequence;
	memcpy(owner.uuid, member->uuid, UUID_BYTES);
	fingerprint_drop(member, copy);
	if (member_store(member, superblock_offset(copy), scratch,
			 superblock_encode(scratch, &owner, state), pending))
		fingerprint_set(member, copy, get32(scratch + SUPERBLOCK_CRC_OFFSET));
}

bool superblock_repair(struct member *member, const struct state *state, char *scratch)
{
	struct pending pending;

	for (unsigned copy = 0; copy < 2 && fingerprints_intact(member) != BOTH_SUPERBLOCKS;
	     copy++) {
		pending_init(&pending);
		superblock_flush(member, &pending);
		superblock_write(member, state, scratch, &pending);
		/* Both copies are durable before an epoch overwrites either. */
		pending_fence(&pending, FENCE_CREATED);
		fingerprints_verify(member);
	}
	if (damage_is_fatal(&member->damage) || fingerprints_intact(member) != BOTH_SUPERBLOCKS)
		return false;
	fingerprints_clear_destroyed(member);
	return true;
}

void superblock_flush(struct member *member, struct pending *pending)
{
	uint64_t offset = superblock_offset(member->sequence);
	size_t len;

	if (!copy_length(member, offset, &len))
		member_flush(member, offset, len, pending);
}

static bool is_zero(struct member *member, uint64_t offset, uint64_t len)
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

	return !is_zero(member, 0, len) || !is_zero(member, member->bytes - len, len);
}
