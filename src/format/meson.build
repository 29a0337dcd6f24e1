# SPDX-License-Identifier: BSD-3-Clause
format_sources = files(
  'heartbeat.c',
  'record.c',
  'state.c',
  'superblock.c',
)
