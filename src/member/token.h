/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * `advertise` and `find_token` for a member that has no lock to carry the token: it is stored in
 * the metadata.
 */
#ifndef MEMBER_TOKEN_H
#define MEMBER_TOKEN_H

#include "member/member.h"

int token_store(struct member *member, uint64_t token);
uint64_t token_load(const struct member *member);

#endif
