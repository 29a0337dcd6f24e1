/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A backend that wraps the library's one for files. A test that links it has no other backend, and
 * pretends a device by replacing operations in `fake_file_ops` before it opens a member.
 */
#ifndef SUPPORT_FAKE_FILES_H
#define SUPPORT_FAKE_FILES_H

#include "member/file/file.h"

/* Starts as a copy of `file_ops`, through which a replacement can still reach the real thing. */
extern struct member_ops fake_file_ops;

#endif
