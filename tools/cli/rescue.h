/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid recover --force: showing the plan of a rescue, asking, and carrying it out. */
#ifndef CLI_RESCUE_H
#define CLI_RESCUE_H

#include <json.h>
#include <libpmraid.h>

#include "options.h"

struct rescue {
	/* From the command line. */
	bool force, yes;
	const char *save;

	bool saved, applied, crashed;
	uint64_t lost_bytes;	    /* that the user has agreed to */
	struct json_object *report; /* for --json; the caller frees it */
};

#define RESCUE_OPTIONS(rescue)                                                                     \
	SWITCH_OPTION("force", &(rescue).force, "plan a rescue with stale or wiped members"),      \
		SWITCH_OPTION("yes", &(rescue).yes, "carry that plan out without asking"),         \
		VALUE_OPTION("save", "FILE", parse_string, (void *)&(rescue).save,                 \
			     "first copy the volume out, with the ranges in doubt")

/* Each call complains if it returns false. This one refuses options that need --force. */
bool rescue_check(const struct rescue *rescue);

/* Whether to go on to an ordinary recovery: the volume was rescued, or does not need that. */
bool rescue_run(struct rescue *rescue, const char *const members[], size_t count,
		const char *winner, bool json);

/* rescue_save.c: makes the new file @path an image of the plan's volume, or leaves none. */
bool rescue_check_save(const char *path);
bool rescue_save(struct pmraid_rescue *plan, uint64_t size_bytes, const char *path);

#endif
