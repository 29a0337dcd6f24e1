/* SPDX-License-Identifier: BSD-3-Clause */
#include "checksums.h"

#include <inttypes.h>
#include <stdlib.h>

#include "message.h"
#include "typed.h"

void checksums_warn_of_unreliable(const struct description *volume, const char *const operands[],
				  size_t count)
{
	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		char *arguments;

		if (!member->unreliable || member->state != PMRAID_MEMBER_ACTIVE ||
		    member->rebuilding_path[0])
			continue;
		arguments = typed_volume(volume, operands, count);
		complain(
			"warning: slot %u (%s) keeps failing its checksums; unless stray stores in "
			"the application are the cause, replace it: pmraid replace --slot %u "
			"--with "
			"NEW_MEMBER %s",
			i, member->path, i, arguments);
		free(arguments);
	}
}

void checksums_warn_of_errors(const struct description *before, const struct description *now,
			      const char *const operands[], size_t count)
{
	bool any = false;
	char *arguments;

	for (unsigned i = 0; i < now->info.member_count; i++) {
		const struct pmraid_member_info *member = &now->members[i];
		uint64_t errors = description_new_checksum_errors(before, member);

		if (errors)
			complain("warning: slot %u (%s) failed its checksum in %" PRIu64
				 " %s%s; no wrong bytes were used",
				 i, member->path, errors,
				 now->info.page_bytes ? "fragment" : "block",
				 errors == 1 ? "" : "s");
		any |= errors != 0;
	}
	if (!any || now->info.state == PMRAID_STATE_FAILED)
		return;
	arguments = typed_volume(now, operands, count);
	/* A repair would give up bytes that an absent member may still hold. */
	if (description_inactive_slots(now))
		complain("bring back the absent members if you can; then, to check every block and "
			 "repair what has a good copy: pmraid scrub --repair %s",
			 arguments);
	else
		complain("to check every block, and repair what has a good copy: pmraid scrub "
			 "--repair %s",
			 arguments);
	free(arguments);
	checksums_warn_of_unreliable(now, operands, count);
}
