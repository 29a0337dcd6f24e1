/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of backends. */
#include "member/backend.h"
#include "member/file/file.h"
#include "member/nbd/nbd.h"
#include "member/rdma/rdma.h"

const struct backend member_backends[] = {
	{ &nbd_ops, "NBD", { "nbd", "nbds", "nbd+unix", "nbds+unix" } },
	{ &rdma_ops, "RDMA", { "rdma" } },
	{ .ops = &file_ops },
};
