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

/* One of the two copies, as it was read. */
struct copy {
	int rc;
	uint32_t fingerprint;
	struct superblock *superblock;
};

static int read_copy(struct member *member, unsigned index, struct copy *copy)
{
	uint64_t offset = superblock_offset(index);
	size_t len;
	char *bytes;
	int rc = copy_length(member, offset, &len);

	if (rc)
		return rc;
	bytes = malloc(len);
	copy->superblock = malloc(sizeof(*copy->superblock));
	if (!bytes || !copy->superblock)
		rc = -ENOMEM;
	else if (!member_load(member, offset, bytes, len))
		rc = -EBADMSG;
	else
		rc = superblock_decode(bytes, len, copy->superblock);
	if (rc == -ENOTSUP) {
		char why[UNSUPPORTED_TEXT_BYTES];

		superblock_describe_unsupported(bytes, len, why, sizeof(why));
		set_error("%.512s %s; upgrade the library", member->path, why);
	}
	if (!rc)
		copy->fingerprint = get32(bytes + SUPERBLOCK_CRC_OFFSET);
	free(bytes);
	return !rc && superblock_offset(copy->superblock->owner.sequence) != offset ? -EBADMSG : rc;
}

static int explain(const struct member *member, int first, int second)
{
	if (first == -ENOMEM || second == -ENOMEM)
		return no_memory();
	if (member->caps & MEMBER_RECONNECTS && damage_is_fatal(&member->damage))
		return refuse(-ENXIO, "%s %s; %s", member->path, member->damage.cause,
			      member_remedy(member));
	if (first == -ENOTSUP || second == -ENOTSUP)
		return -ENOTSUP; /* read_copy() has said why */
	if (!first || !second)
		return 0;
	if (first == -ENODATA && second == -ENODATA)
		return refuse(-ENODATA, "%s is not a member of a volume: it has no superblock",
			      member->path);
	return refuse(-EBADMSG, "both superblocks of %s are damaged%s", member->path,
		      member->caps & MEMBER_TRANSIENT_ERRORS ? ", or its server cannot read them"
							     : "");
}

static void identify(struct member *member, const struct copy copies[2], unsigned newer)
{
	const struct superblock_owner *owner = &copies[newer].superblock->owner;

	/* NOLINTBEGIN(clang-analyzer-core.*): explain() has seen that the newer copy is valid */
	memcpy(member->uuid, owner->uuid, UUID_BYTES);
	member->sequence = owner->sequence;
	member->spare = owner->spare;
	/* NOLINTEND(clang-analyzer-core.*) */
	fingerprints_forget(member);
	/* The fingerprint that is set last is the one that the tripwire watches. */
	if (!copies[!newer].rc)
		fingerprint_set(member, (enum fingerprint_id) !newer, copies[!newer].fingerprint);
	fingerprint_set(member, (enum fingerprint_id)newer, copies[newer].fingerprint);
}

int superblock_read(struct member *member, struct superblock **found)
{
	struct copy copies[2] = { 0 };
	unsigned newer;
	int rc;

	*found = NULL;
	for (unsigned index = 0; index < 2; index++)
		copies[index].rc = read_copy(member, index, &copies[index]);
	rc = explain(member, copies[0].rc, copies[1].rc);
	if (!rc) {
		newer = !copies[1].rc &&
			(copies[0].rc || copies[1].superblock->owner.sequence >
						 copies[0].superblock->owner.sequence);
		identify(member, copies, newer);
		*found = copies[newer].superblock;
		copies[newer].superblock = NULL;
	}
	free(copies[0].superblock);
	free(copies[1].superblock);
	return rc ? rc : !copies[0].rc + !copies[1].rc;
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

	/* If only the older copy is intact, overwrite the other, or a crash could leave neither. */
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
