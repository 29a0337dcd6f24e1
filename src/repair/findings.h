/* SPDX-License-Identifier: BSD-3-Clause */
/* What a scrub has found: its totals, its list and its events. Every call needs the repair lock. */
#ifndef REPAIR_FINDINGS_H
#define REPAIR_FINDINGS_H

#include "repair/repair.h"

struct finding {
	const struct group *group;
	struct span span;  /* within one row */
	uint64_t compared; /* the positions that could be read there */
	uint64_t wrong;	   /* those that are wrong, or taken to be; never 0 */
	enum pmraid_verdict verdict;
	enum pmraid_outcome outcome;
	const char *why; /* the ground for the verdict, as a clause of the event's message */
};

void findings_reset(struct repair *repair);

/* Counts a finding, lists it and raises its event, once its outcome is known. */
void findings_record(struct repair *repair, const struct finding *finding);

/* As pmraid_scrub_get_mismatch(). */
int findings_get(const struct repair *repair, unsigned index, struct pmraid_mismatch *mismatch);

/* Counts bytes against the holders that the others have proved wrong. */
void count_wrong(const struct group *group, uint64_t positions, uint64_t bytes);

#endif
