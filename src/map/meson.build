# SPDX-License-Identifier: BSD-3-Clause
map_sources = files(
  'address_table.c',
  'cover.c',
  'fault.c',
  'flushes.c',
  'map.c',
  'map_persist.c',
  'place.c',
  'poison.c',
  'remap.c',
  'revoke.c',
  'stand_ins.c',
  'warnings.c',
)
