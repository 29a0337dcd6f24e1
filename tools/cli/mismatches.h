/* SPDX-License-Identifier: BSD-3-Clause */
/* The ranges in which a scrub found the members to disagree, as text and as JSON. */
#ifndef CLI_MISMATCHES_H
#define CLI_MISMATCHES_H

#include <json.h>
#include <libpmraid.h>
#include <stdbool.h>

struct mismatches {
	const struct pmraid_progress *found; /* at the scrub's end */
	unsigned count;
	struct pmraid_mismatch at[PMRAID_MAX_MISMATCHES];
};

/* Fetches the list of the scrub that `found` describes, or complains and returns false. */
bool mismatches_fetch(struct mismatches *list, struct pmraid *vol,
		      const struct pmraid_progress *found);

void mismatches_print(const struct mismatches *list);

/* The mask of the slots that some listed range names with this verdict. */
uint64_t mismatches_slots(const struct mismatches *list, enum pmraid_verdict verdict);

/* Says which repairs were guessed or chosen, and what to do about all that was left. */
void mismatches_print_advice(const struct mismatches *list);

void mismatches_add(struct json_object *object, const struct mismatches *list);

#endif
