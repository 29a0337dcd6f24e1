/* SPDX-License-Identifier: BSD-3-Clause */
/* Having the members keep what scrubs and repairs have found. The calls need a writing handle. */
#ifndef META_FINDINGS_H
#define META_FINDINGS_H

#include "volume/volume.h"

/* Records a scrub's result. Of one that did not see all of every member, only bad news counts. */
int meta_record_scrub(struct pmraid *vol, bool finished, uint64_t mismatched_bytes,
		      uint64_t unrepaired_bytes);

/* Starts an epoch, if some member has had errors since the last. Every epoch records them. */
int meta_record_errors(struct pmraid *vol);

#endif
