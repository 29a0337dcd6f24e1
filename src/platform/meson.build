# SPDX-License-Identifier: BSD-3-Clause
platform_sources = files(
  'map_count.c',
  'topology.c',
  'topology_read.c',
)

platform_device_sources = files(
  'badblocks.c',
  'dax.c',
  'inventory.c',
  'mounts.c',
  'namespace.c',
  'sysfs.c',
  'volatility.c',
)
