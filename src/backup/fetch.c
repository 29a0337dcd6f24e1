/* SPDX-License-Identifier: BSD-3-Clause */
#include "backup/fetch.h"

#include <inttypes.h>

#include "meta/describe.h"
#include "meta/meta.h"
#include "meta/superseded.h"

#define SKIP_REMEDY "to back up all the rest, give PMRAID_BACKUP_SKIP_LOST"

int fetch_check(struct pmraid *vol, bool skip)
{
	struct pmraid_info info;

	describe_volume(vol, &info);
	if (info.superseded)
		return meta_check_not_superseded(vol);
	if (info.state == PMRAID_STATE_FAILED)
		return refuse(-EIO,
			      "the volume has lost more members than its level tolerates; "
			      "bring some back, or copy what is left with PMRAID_OPEN_SALVAGE");
	if (info.lost_bytes && !skip)
		return refuse(-EIO,
			      "%" PRIu64
			      " bytes of the volume are lost; write them again, or " SKIP_REMEDY,
			      info.lost_bytes);
	return 0;
}

static int refuse_too_many(void)
{
	return refuse(
		-EIO,
		"more than %d ranges cannot be read, which is too many for a backup; stop the "
		"application, and copy what is left with PMRAID_OPEN_SALVAGE",
		MAX_RANGES);
}

static int give_up(struct pmraid_read_iov part, struct ranges *skipped)
{
	memset(part.buf, 0, part.len);
	return ranges_add(skipped, part.offset, part.offset + part.len) ? 0 : refuse_too_many();
}

/*
 * Reads the start of `*part`, or gives it up, and cuts `*part` to that much. What is not listed as
 * lost is tried by the block and then by the line, since a fragment is whole lines.
 */
static int salvage_start(struct pmraid *vol, struct pmraid_read_iov *part, struct ranges *skipped)
{
	struct pmraid_extent lost;
	int rc;

	part->len = clip_to_unit(part->offset, part->len, BLOCK_BYTES);
	if (!describe_lost(vol, part->offset, &lost)) {
		part->len =
			min64(part->len,
			      lost.offset == part->offset ? lost.len : lost.offset - part->offset);
		if (lost.offset == part->offset)
			return give_up(*part, skipped);
	}
	rc = pmraid_readv(vol, part, 1);
	if (rc != -EIO)
		return rc;
	part->len = clip_to_unit(part->offset, part->len, LINE_BYTES);
	rc = pmraid_readv(vol, part, 1);
	if (rc != -EIO)
		return rc;
	/* Every read fails so once an atomic write is left half done, though nothing is lost. */
	rc = meta_admit(vol, ALLOW_READS);
	return rc ? rc : give_up(*part, skipped);
}

static int salvage(struct pmraid *vol, struct pmraid_read_iov rest, struct ranges *skipped)
{
	int rc = fetch_check(vol, true);

	while (!rc && rest.len) {
		struct pmraid_read_iov part = rest;

		rc = salvage_start(vol, &part, skipped);
		rest = (struct pmraid_read_iov){ rest.offset + part.len,
						 (char *)rest.buf + part.len, rest.len - part.len };
	}
	return rc;
}

int fetch_extents(struct pmraid *vol, const struct pmraid_read_iov *extents, size_t count,
		  struct ranges *skipped)
{
	int rc;

	for (size_t i = 0; skipped && i < count; i++)
		if (!ranges_remove(skipped, extents[i].offset, extents[i].offset + extents[i].len))
			return refuse_too_many();
	rc = pmraid_readv(vol, extents, count);
	if (rc != -EIO || meta_admit(vol, ALLOW_READS))
		return rc;
	if (!skipped)
		return fetch_check(vol, true)
			       ? rc
			       : refuse(rc, "%s; or " SKIP_REMEDY, pmraid_errormsg());
	rc = 0;
	for (size_t i = 0; !rc && i < count; i++)
		rc = salvage(vol, extents[i], skipped);
	return rc;
}
