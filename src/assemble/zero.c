/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/zero.h"

#include <errno.h>

#include "assemble/crew.h"
#include "base/error.h"
#include "format/bytes.h"
#include "group/sector.h"
#include "group/zero_sums.h"
#include "member/media.h"
#include "meta/health.h"
#include "meta/superblock_io.h"

#define STRIDE_BYTES (16 * MIB)

static int check_alive(const struct member *member)
{
	if (!damage_is_fatal(&member->damage))
		return 0;
	return refuse(-EIO, "%s %s; check it, or use another", member->path, member->damage.cause);
}

static void overwrite(struct member *member, uint64_t offset, const void *src, uint64_t len,
		      struct pending *pending)
{
	uint64_t data_offset = member->data_offset;

	/* A store clears poison only in the metadata, so count all of the member as that. */
	member->data_offset = member->bytes;
	member_store(member, offset, src, len, pending);
	member->data_offset = data_offset;
}

static void store_claim(struct member *member, uint64_t claim)
{
	char word[sizeof(claim)];
	struct pending pending;

	put64(word, claim);
	pending_init(&pending);
	overwrite(member, CLAIM_OFFSET, word, sizeof(word), &pending);
	/*
	 * The claim is durable before any zeros, so that a zeroing that is cut short can be
	 * repeated without force.
	 */
	pending_fence(&pending, FENCE_CLAIMED);
}

bool member_is_claimed(struct member *member, uint64_t claim)
{
	char word[sizeof(claim)];

	return member_load(member, CLAIM_OFFSET, word, sizeof(word)) && get64(word) == claim;
}

static void zero_superblocks(struct member *member)
{
	struct pending pending;

	pending_init(&pending);
	overwrite(member, 0, NULL, min64(member->bytes, 2 * SUPERBLOCK_BYTES), &pending);
	for (uint64_t at = 0; (at = superblock_next_rescue_copy(member, at));)
		overwrite(member, at, NULL, SUPERBLOCK_BYTES, &pending);
	/* The old superblocks are durably gone before the bytes that they vouch for are zeroed. */
	pending_fence(&pending, FENCE_ZERO_SUPERBLOCKS);
}

struct zero_job {
	struct member *const *members;
	const struct zeroing *how;
};

static int zero_member(struct crew *crew, size_t index, void *arg)
{
	const struct zero_job *job = arg;
	const struct zeroing *how = job->how;
	struct member *member = job->members[index];
	uint64_t end = how->whole ? member->bytes : min64(member->bytes, METADATA_BYTES);
	uint64_t tail = min64(member->bytes - end, MIB);
	uint64_t at = 0;
	struct pending pending;

	pending_init(&pending);
	overwrite(member, member->bytes - tail, NULL, tail, &pending);
	if (how->claim) {
		overwrite(member, 0, NULL, CLAIM_OFFSET, &pending);
		at = CLAIM_OFFSET + sizeof(how->claim);
	}
	for (; at < end && !check_alive(member); at += STRIDE_BYTES) {
		uint64_t len = min64(end - at, STRIDE_BYTES);

		overwrite(member, at, NULL, len, &pending);
		/* The zeros are durable before a superblock calls them data, parity and logs. */
		pending_fence(&pending, FENCE_ZERO_MEMBER);
		if (!crew_advance(crew, len))
			break;
	}
	return check_alive(member);
}

static bool needs_zeros(const struct member *member)
{
	return !member->made;
}

int zero_members(struct member *const members[], size_t count, const struct zeroing *how)
{
	struct chore chore = { .members = members,
			       .count = count,
			       .is_due = needs_zeros,
			       .work = zero_member,
			       .arg = &(struct zero_job){ members, how },
			       .topology = how->topology,
			       .progress = how->progress,
			       .progress_arg = how->progress_arg };

	for (size_t i = 0; i < count; i++) {
		fingerprints_forget(members[i]);
		if (how->claim)
			store_claim(members[i], how->claim);
		if (needs_zeros(members[i])) {
			chore.total_bytes += members[i]->bytes;
			zero_superblocks(members[i]);
		}
	}
	for (size_t i = 0; i < count; i++) {
		clear_bad_blocks(members[i], 0, members[i]->bytes);
		members[i]->sequence = 0;
	}
	return crew_run(&chore);
}

int zero_sums(const struct group *group, struct member *member)
{
	struct pending pending;

	if (!has_sums(group))
		return 0;
	pending_init(&pending);
	if (!store_zero_sums(group, member, member->slot - group->first_slot,
			     (struct span){ 0, group->data_bytes }, &pending))
		damage_kill(&member->damage,
			    OUT_OF_SPACE); /* a dead member keeps its first cause */
	/* The table is durable before a superblock says that the data must fit it. */
	pending_fence(&pending, FENCE_ZERO_SUMS);
	return check_alive(member);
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
