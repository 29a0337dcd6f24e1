# SPDX-License-Identifier: BSD-3-Clause
platform_sources = files(
  'badblocks.c',
  'dax.c',
  'inventory.c',
  'map_count.c',
  'mounts.c',
  'namespace.c',
  'sysfs.c',
  'topology.c',
  'topology_read.c',
  'volatility.c',
)
