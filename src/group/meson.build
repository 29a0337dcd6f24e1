# SPDX-License-Identifier: BSD-3-Clause
group_sources = files(
  'block.c',
  'column.c',
  'dirty.c',
  'group.c',
  'holes.c',
  'log.c',
  'mirror.c',
  'parity.c',
  'parity_mend.c',
  'parity_write.c',
  'plain.c',
  'relay.c',
  'returner.c',
)
