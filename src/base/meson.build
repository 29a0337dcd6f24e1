# SPDX-License-Identifier: BSD-3-Clause
base_sources = files(
  'address_space.c',
  'descriptor.c',
  'error.c',
  'fork.c',
  'library.c',
  'lock.c',
  'path.c',
  'pool.c',
  'ranges.c',
  'sized.c',
  'system.c',
  'thread_heap.c',
  'uri.c',
)
