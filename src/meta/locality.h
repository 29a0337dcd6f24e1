/* SPDX-License-Identifier: BSD-3-Clause */
/* Estimating the share of a thread's I/O that is local, if the thread is bound to the best node. */
#ifndef META_LOCALITY_H
#define META_LOCALITY_H

#include "volume/volume.h"

/* Fills in the two local percentages. Needs the mutex of meta/, so only this folder may call it. */
void locality_estimate(const struct pmraid *vol, struct pmraid_info *info);

#endif
