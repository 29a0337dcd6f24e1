/* SPDX-License-Identifier: BSD-3-Clause */
/* The backend for files and dax devices, which are locked and mapped. */
#ifndef FILE_H
#define FILE_H

#include "member/backend.h"

extern const struct member_ops file_ops;

#endif
