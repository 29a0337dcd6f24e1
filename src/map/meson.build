# SPDX-License-Identifier: BSD-3-Clause
map_sources = files(
  'address_table.c',
  'map.c',
  'map_list.c',
  'map_persist.c',
  'poison.c',
  'remap.c',
  'warnings.c',
)
