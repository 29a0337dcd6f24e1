# SPDX-License-Identifier: BSD-3-Clause
volume_sources = files(
  'event.c',
  'grace.c',
  'traffic.c',
  'volume.c',
)
