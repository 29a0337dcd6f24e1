# SPDX-License-Identifier: BSD-3-Clause
format_sources = files(
  'feature.c',
  'feature_table.c',
  'heartbeat.c',
  'record.c',
  'reservation.c',
  'shape_change.c',
  'state.c',
  'superblock.c',
)
