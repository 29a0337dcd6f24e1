/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Sample volumes that have had a life, and so hold more than data and logs. Each has the same bytes
 * at its start and its end. They are never made again, so only add to this.
 */
#ifndef COMPAT_STORIES_H
#define COMPAT_STORIES_H

#include "samples.h"

#define STORY_BYTES (128 * KIB) /* at each end */
/* Where a story spoils a block on one member, and where on all. */
#define SPOILT_AT (8 * KIB)
#define LOST_AT (4 * MIB)
#define SPOILT_BYTES (4 * KIB)

/* Return: false if one could not be made. */
bool add_stories(void);

#endif
