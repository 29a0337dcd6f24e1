/* SPDX-License-Identifier: BSD-3-Clause */
/* How much of its work a well-bound thread will find local. */
#ifndef META_LOCALITY_H
#define META_LOCALITY_H

#include "volume/volume.h"

/* Fills in the two percentages. It needs the mutex of meta/, so it is for that folder alone. */
void locality_estimate(const struct pmraid *vol, struct pmraid_info *info);

#endif
