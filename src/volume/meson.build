# SPDX-License-Identifier: BSD-3-Clause
volume_sources = files(
  'changes.c',
  'event.c',
  'gate.c',
  'geometry.c',
  'grace.c',
  'map_list.c',
  'no_space.c',
  'traffic.c',
  'volume.c',
)
