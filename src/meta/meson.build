# SPDX-License-Identifier: BSD-3-Clause
meta_sources = files(
  'beat.c',
  'describe.c',
  'epoch.c',
  'health.c',
  'history.c',
  'locality.c',
  'lost.c',
  'publish.c',
  'reclaim.c',
  'superblock_io.c',
)
