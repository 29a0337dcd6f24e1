/* SPDX-License-Identifier: BSD-3-Clause */
/* How a volume is, and what needs doing about it. */
#ifndef CLI_HEALTH_H
#define CLI_HEALTH_H

#include "describe.h"

struct concern {
	const char *kind; /* a word for programs */
	uint64_t slots;	  /* mask; 0 if it is of the whole volume */
	char *message;
	char *command; /* to type; NULL if there is none */
};

struct health {
	char uuid[PMRAID_UUID_BYTES];
	char name[PMRAID_NAME_BYTES];
	struct description *volume; /* NULL if it could not be inspected */
	int status;		    /* as `detail` exits */
	struct concern *concerns;   /* in the order in which to see to them */
	size_t concern_count;
};

/* These two fill a zeroed @health. The commands name the volume as @operands do. */

/* Takes over @volume. */
void health_assess(struct health *health, struct description *volume, const char *const operands[],
		   size_t count);
/* For a volume whose inspection gave @err and @message. The caller sets the name and UUID. */
void health_assess_refusal(struct health *health, int err, const char *message,
			   const char *const operands[], size_t count);

/* As state_name(), or "unknown". */
const char *health_state(const struct health *health);

void health_free(struct health *health);

#endif
