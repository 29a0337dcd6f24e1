/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Crashing the epoch that overwrites a torn commit, which would have failed slot 0. That commit
 * lacks one word on each member, and the next superblock has the same word.
 */
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "errands.h"
#include "format/superblock.h"
#include "members.h"

static const struct errand_variant variants[] = {
	{ { PMRAID_LEVEL_1, 2, 0, 0, 0 }, false, 0 },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, true, 0 },
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 }, false, 0 },
};

static void check(struct errand *errand)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol = NULL;

	if (errand_open(errand, &vol) &&
	    errand_expect(errand, pmraid_get_info(vol, &info), "the description") &&
	    errand_check_head(errand, vol) && info.state != PMRAID_STATE_HEALTHY)
		world_fail(errand, "a commit that was torn has come back, and failed a member");
	handle_discard(vol);
}

static void tear_the_last_commit(struct errand *errand)
{
	uint64_t at = superblock_offset(member_on(errand->vol, 1)->sequence) +
		      SUPERBLOCK_MEMBER_UUID_OFFSET;

	for (unsigned device = 0; device < errand->variant->layout.members; device++)
		device_scribble(device_base(device) + at, sizeof(uint64_t), 0);
}

static void run(struct errand *errand)
{
	if (!errand_create(errand) || !errand_expect(errand, pmraid_fail(errand->vol, 0), "a fail"))
		return;
	tear_the_last_commit(errand);
	handle_discard(errand->vol);
	errand->vol = NULL;
	errand_crashes(errand, true);
	if (errand_open(errand, &errand->vol))
		errand_expect(errand, pmraid_write(errand->vol, errand->head, LINE_BYTES, 0, 0),
			      "a write");
}

const struct errand_kind torn_commits = { variants, COUNT_OF(variants), run,
					  check,    FENCE_TORN_SPOILT,	48 };

void a_torn_commit_stays_torn(void **state)
{
	(void)state;
	errands_test(&torn_commits);
}
