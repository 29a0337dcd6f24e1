# SPDX-License-Identifier: BSD-3-Clause
base_sources = files(
  'error.c',
  'lock.c',
  'ranges.c',
  'sized.c',
  'system.c',
)
