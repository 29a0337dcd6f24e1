/* SPDX-License-Identifier: BSD-3-Clause */
/* Older names for three things in member.h. */
#ifndef MEMBER_NBD_LINK_H
#define MEMBER_NBD_LINK_H

#include "member/member.h"

#define link_outwait member_await_late_writes
#define link_drain member_drain
#define link_flushes_leftovers(link) (!((link)->caps & MEMBER_PARTIAL_FLUSH))

#endif
