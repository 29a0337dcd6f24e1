/* SPDX-License-Identifier: BSD-3-Clause */
#include "fake_files.h"

struct member_ops fake_file_ops;

const struct backend member_backends[] = { { .ops = &fake_file_ops } };

static __attribute__((constructor)) void copy_file_ops(void)
{
	fake_file_ops = file_ops;
}
