/* SPDX-License-Identifier: BSD-3-Clause */
/* Members that protect less than they seem to. */
#ifndef CLI_RISK_H
#define CLI_RISK_H

#include "describe.h"

/* Warns of a whole volume, once for each kind of risk. Caveats have calls of their own. */
void risk_warn(const struct description *volume);
void risk_warn_of_caveats(const struct description *volume);
void risk_print_caveats(const struct description *volume);

/* What a volume's members are like, and so what a member that joins it is held to. */
struct standard {
	bool durable; /* some member outlasts the power */
	bool direct;  /* some member has direct access, and none needs msync */
};

struct standard risk_standard(const struct description *volume);

/*
 * Two calls warn of a member that joins. The first needs only its superblock, so it comes before a
 * rebuild that may take hours or be interrupted. The second says what only the volume can tell.
 */
void risk_warn_joining(struct standard standard, const struct pmraid_examination *member);
void risk_warn_joined(struct standard standard, const struct pmraid_member_info *member);

#endif
