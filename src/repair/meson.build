# SPDX-License-Identifier: BSD-3-Clause
repair_sources = files(
  'join.c',
  'last_connection.c',
  'rebuild.c',
  'reconnect.c',
  'repair.c',
  'replacement.c',
  'scrub.c',
  'spare.c',
)
