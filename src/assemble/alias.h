/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Finding a member that is named twice. A URI does not say what it leads to, so it may be another
 * member under another name.
 */
#ifndef ASSEMBLE_ALIAS_H
#define ASSEMBLE_ALIAS_H

#include "member/member.h"

/*
 * Refuses two names of one member. It stores to the members and then puts their bytes back, so it
 * is only for those that are about to be overwritten.
 */
int check_distinct(struct member *const members[], unsigned count);

#endif
