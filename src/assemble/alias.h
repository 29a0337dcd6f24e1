/* SPDX-License-Identifier: BSD-3-Clause */
/* A URI does not say what it leads to: it may be another member, under another name. */
#ifndef ASSEMBLE_ALIAS_H
#define ASSEMBLE_ALIAS_H

#include "member/member.h"

/* For members that are about to be overwritten. It leaves their bytes as they were. */
int check_distinct(struct member *const members[], unsigned count);

#endif
