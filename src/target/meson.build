# SPDX-License-Identifier: BSD-3-Clause
target_sources = not have_rdma ? files('disabled.c') : files(
  'admit.c',
  'door.c',
  'log.c',
  'loop.c',
  'requests.c',
  'served.c',
  'session.c',
  'target.c',
)
