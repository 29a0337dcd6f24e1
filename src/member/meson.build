# SPDX-License-Identifier: BSD-3-Clause
# All that touches real files and devices, so that a simulator can link its own members instead.
member_backend_sources = files(
  'badblocks.c',
  'clear.c',
  'dax.c',
  'frailty.c',
  'health.c',
  'inventory.c',
  'list.c',
  'lock.c',
  'make.c',
  'mapping.c',
  'mounts.c',
  'namespace.c',
  'open.c',
  'probe.c',
  'remote.c',
  'resolve.c',
  'room.c',
  'space.c',
  'sysfs.c',
)

member_backend_sources += libnbd_dep.found() ? files('dial.c', 'link.c', 'nbd.c', 'queue.c') : files('link_none.c')
