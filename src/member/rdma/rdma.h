/* SPDX-License-Identifier: BSD-3-Clause */
/* The backend for members that a pmraid-target serves. */
#ifndef MEMBER_RDMA_H
#define MEMBER_RDMA_H

#include "member/backend.h"

#define RDMA_CAPS (MEMBER_SLOW | MEMBER_RECONNECTS | MEMBER_TRANSIENT_ERRORS | MEMBER_RESERVED)

extern const struct member_ops rdma_ops;

#endif
