/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of backends. */
#include "member/backend.h"
#include "member/file/file.h"
#include "member/nbd/nbd.h"

const struct backend member_backends[] = {
	{ &nbd_ops, "NBD", { "nbd", "nbds", "nbd+unix", "nbds+unix" } },
	{ .ops = &file_ops },
};
