/* SPDX-License-Identifier: BSD-3-Clause */
/* The backend for NBD exports. */
#ifndef NBD_H
#define NBD_H

#include "member/backend.h"

#define NBD_CAPS (MEMBER_SLOW | MEMBER_RECONNECTS | MEMBER_TRANSIENT_ERRORS)

extern const struct member_ops nbd_ops;

#endif
