# SPDX-License-Identifier: BSD-3-Clause
member_sources = files(
  'bounce.c',
  'damage.c',
  'fingerprint.c',
  'guard.c',
  'diagnose.c',
  'sigbus.c',
)

# All that touches real files and devices, so that a simulator can link its own members instead.
member_backend_sources = files(
  'file/allocate.c',
  'file/clear.c',
  'file/device_health.c',
  'file/file.c',
  'file/file_lock.c',
  'file/make.c',
  'file/mmap.c',
  'file/page_space.c',
  'file/probe.c',
  'file/resolve.c',
  'search.c',
  'nbd/uri.c',
)

if libnbd_dep.found()
  member_backend_sources += files('nbd/connect.c', 'nbd/libnbd.c', 'nbd/transfer.c', 'nbd/queue.c')
else
  member_backend_sources += files('nbd/disabled.c')
endif
