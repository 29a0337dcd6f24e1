// SPDX-License-Identifier: BSD-3-Clause
#include "review.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/operand.h"
#include "log.h"

/* Fills @members with the slots and then the spares. */
static int describe(struct pmraid *vol, const struct pmraid_info *info,
		    struct pmraid_member_info members[])
{
	int err = 0;

	for (unsigned i = 0; !err && i < info->member_count + info->spare_count; i++) {
		members[i].sz = sizeof(members[i]);
		err = i < info->member_count
			      ? pmraid_member_get_info(vol, i, &members[i])
			      : pmraid_spare_get_info(vol, i - info->member_count, &members[i]);
	}
	if (err)
		log_trouble("%s", pmraid_errormsg());
	return err ? -1 : 0;
}

static void warn_of_unused_words(const struct lineup *lineup, const char *const words[],
				 size_t count)
{
	for (size_t i = 0; count > 1 && i < count; i++) {
		const char *why = operand_why_unused(lineup, words[i]);

		if (why)
			log_trouble("warning: %s is not a member of the volume, and is ignored: %s",
				    words[i], why);
	}
}

int review_volume(struct pmraid *vol, const struct pmraid_info *info, const char *const words[],
		  size_t count)
{
	struct pmraid_member_info *members =
		calloc(info->member_count + info->spare_count, sizeof(*members));
	int err;

	if (!members) {
		log_trouble("out of memory");
		return -1;
	}
	err = describe(vol, info, members);
	if (!err)
		warn_of_unused_words(&(struct lineup){ members, members + info->member_count,
						       info->member_count, info->spare_count },
				     words, count);
	free(members);
	if (info->lost_bytes)
		log_trouble("%" PRIu64 " bytes of data are lost, and give EIO until they are "
			    "written again; 'pmraid detail' lists the ranges",
			    info->lost_bytes);
	return err;
}
