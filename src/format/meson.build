# SPDX-License-Identifier: BSD-3-Clause
format_sources = files(
  'record.c',
  'state.c',
  'superblock.c',
)
