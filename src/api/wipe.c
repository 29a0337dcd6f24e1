/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_wipe(). */
#include <errno.h>

#include "assemble/scan.h"
#include "assemble/zero.h"
#include "cpu/kernel.h"
#include "member/guard.h"
#include "member/sigbus.h"

static int choose_for_wipe(const struct scan *scan, bool force, struct member *members[],
			   size_t *count)
{
	if (scan->denied)
		return refuse(scan->denied, "%s", scan->denial);
	if (scan->unopened || !scan->count)
		return refuse(-ENOENT, "%s", scan->absence);
	for (const struct candidate *c = scan->at; c < scan->at + scan->count; c++) {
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
	struct scan *scan;
	int rc;

	if (flags & ~PMRAID_WIPE_FORCE)
		return refuse(-EINVAL, "unknown wipe flags %#x; use PMRAID_WIPE_FORCE or none",
			      flags);
	sigbus_install();
	rc = kernel_select(&kernel);
	if (!rc)
		rc = scan_with_wiped(members, count, DEFAULT_TIMEOUT_MS, kernel, &scan);
	if (rc)
		return rc;
	rc = choose_for_wipe(scan, flags & PMRAID_WIPE_FORCE, chosen, &chosen_count);
	if (!rc)
		rc = zero_members(chosen, chosen_count, &(struct zeroing){ .whole = false });
	scan_free(scan);
	return rc;
}
