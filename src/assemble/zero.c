/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/zero.h"

#include <errno.h>

#include "assemble/scan.h"
#include "base/error.h"
#include "member/sigbus.h"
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
		      struct batch *batch)
{
	uint64_t data_offset = member->data_offset;

	/* With all of it counted as metadata, poison that is in the way gets cleared. */
	member->data_offset = member->bytes;
	member_store(member, offset, src, len, batch);
	member->data_offset = data_offset;
}

static void store_claim(struct member *member, uint64_t claim)
{
	char word[sizeof(claim)];
	struct batch batch;

	put64(word, claim);
	batch_init(&batch);
	overwrite(member, CLAIM_OFFSET, word, sizeof(word), &batch);
	/* If what follows is cut short, the member is still known for ours, and needs no force. */
	batch_fence(&batch, FENCE_CLAIMED);
}

bool member_is_claimed(struct member *member, uint64_t claim)
{
	char word[sizeof(claim)];

	return member_load(member, CLAIM_OFFSET, word, sizeof(word)) && get64(word) == claim;
}

static void blank_superblocks(struct member *member)
{
	struct batch batch;

	batch_init(&batch);
	overwrite(member, 0, NULL, min64(member->bytes, 2 * SUPERBLOCK_BYTES), &batch);
	/* No old superblock is left to vouch for bytes that have been zeroed. */
	batch_fence(&batch, FENCE_BLANK_SUPERBLOCKS);
}

static int blank_member(struct member *member, const struct blanking *how, uint64_t *done,
			uint64_t total)
{
	uint64_t end = how->whole ? member->bytes : min64(member->bytes, METADATA_BYTES);
	uint64_t tail = min64(member->bytes - end, MIB);
	uint64_t at = 0;
	struct batch batch;

	batch_init(&batch);
	overwrite(member, member->bytes - tail, NULL, tail, &batch);
	if (how->claim) {
		overwrite(member, 0, NULL, CLAIM_OFFSET, &batch);
		at = CLAIM_OFFSET + sizeof(how->claim);
	}
	for (; at < end && !check_alive(member); at += STRIDE_BYTES) {
		uint64_t len = min64(end - at, STRIDE_BYTES);

		overwrite(member, at, NULL, len, &batch);
		/* The zeros are durable before a superblock calls them data, parity and logs. */
		batch_fence(&batch, FENCE_BLANK_MEMBER);
		*done += len;
		if (how->progress)
			how->progress(how->progress_arg, *done, total);
	}
	return check_alive(member);
}

int blank_members(struct member *const members[], size_t count, const struct blanking *how)
{
	uint64_t total = 0;
	uint64_t done = 0;
	int rc = 0;

	for (size_t i = 0; i < count; i++) {
		stamps_forget(members[i]);
		if (how->claim)
			store_claim(members[i], how->claim);
		if (!members[i]->made) {
			total += members[i]->bytes;
			blank_superblocks(members[i]);
		}
	}
	for (size_t i = 0; !rc && i < count; i++) {
		clear_listed(members[i], 0, members[i]->bytes);
		members[i]->sequence = 0;
		if (!members[i]->made)
			rc = blank_member(members[i], how, &done, total);
	}
	return rc;
}

static int choose_for_wipe(const struct gathering *gathering, bool force, struct member *members[],
			   size_t *count)
{
	if (gathering->denied)
		return refuse(gathering->denied, "%s", gathering->denial);
	if (gathering->unopened || !gathering->count)
		return refuse(-ENOENT, "%s", gathering->absence);
	for (const struct candidate *c = gathering->at; c < gathering->at + gathering->count; c++) {
		bool ours = c->problem != -ENODATA;

		if (!ours && !member_holds_data(c->member))
			continue;
		if (!ours && !force)
			return refuse(
				-EEXIST,
				"%s holds data that is not a volume's; if it can go, wipe it with "
				"PMRAID_WIPE_FORCE",
				c->member->path);
		members[(*count)++] = c->member;
	}
	return 0;
}

int pmraid_wipe(const char *const members[], size_t count, unsigned flags)
{
	ENTER_LIBRARY();
	struct member *chosen[MAX_CANDIDATES];
	size_t chosen_count = 0;
	const struct kernel *kernel;
	struct gathering *gathering;
	int rc;

	if (flags & ~PMRAID_WIPE_FORCE)
		return refuse(-EINVAL, "unknown wipe flags %#x; use PMRAID_WIPE_FORCE or none",
			      flags);
	sigbus_install();
	rc = kernel_select(&kernel);
	if (!rc)
		rc = gather(members, count, MEMBER_WRITE, DEFAULT_TIMEOUT_MS, kernel, &gathering);
	if (rc)
		return rc;
	rc = choose_for_wipe(gathering, flags & PMRAID_WIPE_FORCE, chosen, &chosen_count);
	if (!rc)
		rc = blank_members(chosen, chosen_count, &(struct blanking){ .whole = false });
	gathering_free(gathering);
	return rc;
}
