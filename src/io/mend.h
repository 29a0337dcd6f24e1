/* SPDX-License-Identifier: BSD-3-Clause */
/* Acting on checksums that fail: counting and reporting them, and rewriting or giving up sectors.
 */
#ifndef IO_MEND_H
#define IO_MEND_H

#include "volume/volume.h"

/* A handle that cannot write only ever reports. */
enum mend_mode {
	MEND_REPORT, /* rewrites nothing, but records a sector with no good copy as lost */
	/* Leaves a sector that has no good copy as it is, if a member that is away may have one. */
	MEND_PATIENT,
	MEND_NOW
};

struct mending {
	enum mend_mode mode;
	/* Positions that have just been rewritten, so that a failure is no news. */
	uint64_t excused;
	/* The others are rewritten from these. If one of them fails, the sector is only reported.
	 */
	uint64_t trusted;

	/* What was found. */
	uint64_t failing; /* the positions whose bytes or sum were wrong */
	bool left;	  /* some sector was not rewritten */
	bool hopeless;	  /* some sector had no good copy */
};

/*
 * Verifies the sectors of a span on every holder, and mends those that fail. Needs the row's lock.
 * Return: 0, an error, or -EAGAIN if a fault has to be healed first.
 */
int mend_span(struct pmraid *vol, struct group *group, struct span span, struct mending *job);

#endif
