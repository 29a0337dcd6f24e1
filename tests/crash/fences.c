/* SPDX-License-Identifier: BSD-3-Clause */
#include "fences.h"

#include <string.h>

#include "cases.h"
#include "check.h"
#include "errands.h"
#include "rdma/proofs.h"

#define MOST_STATES 100000 /* that a missing fence gets to break a promise in */

#define SITE_NAME(name) #name,
static const char *const site_names[] = { FENCE_SITES(SITE_NAME) };

/* The workload that shows a site's need soonest, where that is not "small". */
static const char *const telling_workloads[FENCE_SITE_COUNT] = {
	[FENCE_ZERO_SUPERBLOCKS] = "create",
	[FENCE_ZERO_MEMBER] = "create",
	[FENCE_ZERO_SUMS] = "create",
	[FENCE_CREATED] = "create",
	[FENCE_EPOCH_FOUND] = "close and reopen",
	[FENCE_EPOCH_COMMITTED] = "close and reopen",
	[FENCE_HEARTBEAT] = "heartbeat",
	[FENCE_ATOMIC_RECORD] = "atomic",
	[FENCE_ATOMIC_RETIRE] = "atomic",
	[FENCE_RECOVERY_LANES] = "atomic",
	[FENCE_MAP_PERSIST] = "map",
	[FENCE_MAP_COPIED] = "copies",
	[FENCE_MAP_CARRIED] = "persists",
	[FENCE_RESYNCED] = "resync",
	[FENCE_PARITY_REDO] = "whole rows",
	[FENCE_PARITY_WITHDRAW] = "no space in a log",
	[FENCE_RECOVERY_REDO] = "whole rows",
	[FENCE_STRIP_REDO] = "whole pages",
	[FENCE_STRIP_FRESH] = "fresh after a redo",
	[FENCE_STRIP_DATA] = "whole pages",
	[FENCE_SECTOR_MENDED] = "repair",
	[FENCE_SECTOR_GIVEN_UP] = "giving up",
	[FENCE_JOINER_DATA] = "rebuild",
	[FENCE_CLAIMED] = "spare",
	[FENCE_REBUILT] = "rebuild",
	[FENCE_DIRTY_MARK] = "re-add",
	[FENCE_BOUNCE] = "no space",
	[FENCE_REPAIR_RECORD] = "poison",
	[FENCE_REPAIR_DATA] = "poison",
	[FENCE_REPAIR_RETIRE] = "poison",
};

/* The sites that only an errand shows the need for. */
static const struct errand_kind *const telling_errands[FENCE_SITE_COUNT] = {
	[FENCE_SUMS_WITHDRAWN] = &trusted_repairs,
	[FENCE_TORN_SPOILT] = &torn_commits,
};

/*
 * On DAX a thread's next fence makes up for a missing one, so that is the harder proof. These three
 * are followed by such a fence before their own thread relies on them: they are needed as an msync,
 * and for other threads.
 */
static enum medium medium_for(enum fence_site site)
{
	return site == FENCE_RECOVERY_REPLAYED || site == FENCE_DIRTY_MARK || site == FENCE_REBUILT
		       ? MEDIUM_PAGE
		       : MEDIUM_DAX;
}

static enum family family_for(enum fence_site site)
{
	switch (site) {
	case FENCE_PARITY_WITHDRAW:
		return FAMILY_BATCHES;
	case FENCE_STRIP_REDO:
	case FENCE_STRIP_FRESH:
	case FENCE_STRIP_DATA:
		return FAMILY_PAGES;
	case FENCE_ZERO_SUMS:
	case FENCE_CHECKED_INTENT:
	case FENCE_CHECKED_COPIES:
	case FENCE_CHECKED_RECORD:
	case FENCE_CHECKED_STEP:
		return FAMILY_SUMS;
	case FENCE_SECTOR_MENDED:
	case FENCE_SECTOR_GIVEN_UP:
		return FAMILY_CORRUPTIONS;
	case FENCE_MAP_COPIED:
	case FENCE_MAP_CARRIED:
	case FENCE_RESYNCED:
		return FAMILY_MAPS;
	default:
		return FAMILY_LOCAL;
	}
}

struct proof {
	struct omission omission;
	const char *workload;
	enum medium medium;
	uint64_t remote, away; /* `away` is used only with `remote` */
};

static bool serves(const struct crash_case *chosen, const struct proof *proof)
{
	const struct layout_case *layout = chosen->layout;

	/* Small volumes are quickest. */
	if (chosen->medium != proof->medium || !case_is_named(chosen, proof->workload) ||
	    layout->members > 3 || layout->chunk_bytes > BLOCK_BYTES)
		return false;
	return !proof->remote || (layout->remote == proof->remote && chosen->away == proof->away);
}

static void show_need_for(enum family family, const struct proof *proof)
{
	static const char *const parts[] = { [OMIT_LOCAL] = " on local members",
					     [OMIT_REMOTE] = " on remote members",
					     [OMIT_BOTH] = "" };
	enum fence_site site = proof->omission.site;
	const char *part = parts[proof->omission.part];
	struct tally tally = { 0 };

	for (uint64_t step = 0; tally.states < MOST_STATES;) {
		struct crash_case chosen = case_next(&step, family);
		uint64_t seen = fences_seen[site];
		const char *broken =
			serves(&chosen, proof) ? case_run(&chosen, proof->omission, &tally) : NULL;

		if (!tally.states && !broken && step > case_count(family))
			fail_test("no case serves for the fence %s: check its workload, %s",
				  site_names[site], proof->workload);
		if (!broken)
			continue;
		print_message("without %s%s: %.*s\n", site_names[site], part,
			      (int)strcspn(broken, "\n"), broken);
		/* With the fence in place the case holds, so the fence makes the difference. */
		case_run_or_fail(&chosen, &tally);
		assert_true(fences_seen[site] > seen);
		return;
	}
	fail_test("no promise broke without the fence %s%s: remove it, or extend the simulator",
		  site_names[site], part);
}

static void every_fence_is_needed(void **state)
{
	(void)state;
	for (enum fence_site site = 0; site < FENCE_SITE_COUNT; site++) {
		if (site == FENCE_RESERVED || site == FENCE_TARGET_STORED) {
#ifdef CRASH_RDMA
			show_need_on_a_target(site, site_names[site]);
#endif
			continue;
		}
		if (telling_errands[site]) {
			errands_show_need(telling_errands[site], site, site_names[site]);
			continue;
		}
		show_need_for(family_for(site),
			      &(struct proof){ .omission = { site, OMIT_BOTH },
					       .workload = telling_workloads[site]
								   ? telling_workloads[site]
								   : "small",
					       .medium = medium_for(site) });
	}
}

/*
 * These sites are shared with local volumes. In the first run of these cases, only the path for
 * remote members reaches them, and each half must be needed by itself.
 */
static void every_fence_is_needed_beside_a_link(void **state)
{
	static const struct proof proofs[] = {
		{ { FENCE_MIRROR_INTENT, OMIT_LOCAL }, "rounds", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_MIRROR_INTENT, OMIT_REMOTE }, "rounds", MEDIUM_DAX, 0x6, 0 },
		{ { FENCE_MIRROR_DATA, OMIT_LOCAL }, "rounds", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_MIRROR_DATA, OMIT_REMOTE }, "rounds", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_DIRTY_MARK, OMIT_LOCAL }, "degraded rounds", MEDIUM_PAGE, 0x6, 0x4 },
		{ { FENCE_DIRTY_MARK, OMIT_REMOTE }, "failover", MEDIUM_DAX, 0x2, 0x1 },
		{ { FENCE_ATOMIC_RECORD, OMIT_REMOTE }, "atomic", MEDIUM_DAX, 0x2, 0 },
	};
	static const struct proof with_sums[] = {
		{ { FENCE_CHECKED_INTENT, OMIT_REMOTE }, "rounds", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_CHECKED_COPIES, OMIT_REMOTE }, "rounds", MEDIUM_DAX, 0x2, 0 },
	};
	static const struct proof with_maps[] = {
		{ { FENCE_MAP_COPIED, OMIT_LOCAL }, "copies", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_MAP_COPIED, OMIT_REMOTE }, "copies", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_MAP_CARRIED, OMIT_LOCAL }, "flushes", MEDIUM_DAX, 0x2, 0 },
		{ { FENCE_MAP_CARRIED, OMIT_REMOTE }, "flushes", MEDIUM_DAX, 0x2, 0 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(with_maps); i++)
		show_need_for(FAMILY_REMOTE_MAPS, &with_maps[i]);
	for (size_t i = 0; i < COUNT_OF(proofs); i++)
		show_need_for(FAMILY_REMOTE, &proofs[i]);
	for (size_t i = 0; i < COUNT_OF(with_sums); i++)
		show_need_for(FAMILY_REMOTE_SUMS, &with_sums[i]);
}

/* These workloads write nothing but batches, and their recoveries keep every fence. */
static void every_fence_of_a_round_is_needed(void **state)
{
	static const struct proof proofs[] = {
		{ { FENCE_PLAIN_DATA, OMIT_LOCAL }, "joined batch", MEDIUM_DAX, 0, 0 },
		{ { FENCE_MIRROR_INTENT, OMIT_LOCAL }, "joined batch", MEDIUM_DAX, 0, 0 },
		{ { FENCE_MIRROR_DATA, OMIT_LOCAL }, "joined batch", MEDIUM_DAX, 0, 0 },
		{ { FENCE_PARITY_RECORD, OMIT_LOCAL }, "joined batch", MEDIUM_DAX, 0, 0 },
		{ { FENCE_PARITY_DATA, OMIT_LOCAL }, "joined batch", MEDIUM_DAX, 0, 0 },
		{ { FENCE_PARITY_REDO, OMIT_LOCAL }, "batch of whole rows", MEDIUM_DAX, 0, 0 },
		{ { FENCE_ATOMIC_RECORD, OMIT_LOCAL }, "atomic each", MEDIUM_DAX, 0, 0 },
		{ { FENCE_DIRTY_MARK, OMIT_LOCAL }, "batch and re-add", MEDIUM_PAGE, 0, 0 },
		{ { FENCE_JOINER_DATA, OMIT_LOCAL }, "batch beside a rebuild", MEDIUM_PAGE, 0, 0 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(proofs); i++)
		show_need_for(FAMILY_BATCHES, &proofs[i]);
}

int run_fence_tests(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_fence_is_needed),
					    cmocka_unit_test(every_fence_is_needed_beside_a_link),
					    cmocka_unit_test(every_fence_of_a_round_is_needed) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
