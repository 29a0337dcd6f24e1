# SPDX-License-Identifier: BSD-3-Clause
member_sources = files(
  'bounce.c',
  'costs.c',
  'damage.c',
  'diagnose.c',
  'excuse.c',
  'fingerprint.c',
  'guard.c',
  'load.c',
  'lookup.c',
  'member.c',
  'pending.c',
  'reserve.c',
  'resize.c',
  'search.c',
  'sigbus.c',
  'space.c',
  'store.c',
  'token.c',
)

# Apart from the rest, so that a test can link backends of its own.
member_backend_sources = files(
  'backends.c',
  'file/allocate.c',
  'file/backing.c',
  'file/clear.c',
  'file/deep_flush.c',
  'file/device_health.c',
  'file/enlarge.c',
  'file/file.c',
  'file/file_lock.c',
  'file/make.c',
  'file/mmap.c',
  'file/page_space.c',
  'file/probe.c',
  'file/resolve.c',
)

if libnbd_dep.found()
  member_backend_sources += files(
    'nbd/connect.c',
    'nbd/libnbd.c',
    'nbd/nbd.c',
    'nbd/queue.c',
    'nbd/transfer.c',
    'nbd/uri.c',
  )
else
  member_backend_sources += files('nbd/disabled.c')
endif

rdma_backend_sources = not have_rdma ? files('rdma/disabled.c') : files(
  'rdma/flights.c',
  'rdma/login.c',
  'rdma/rdma.c',
  'rdma/transfer.c',
  'rdma/uri.c',
)
