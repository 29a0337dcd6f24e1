# SPDX-License-Identifier: BSD-3-Clause
repair_sources = files(
  'endpoint.c',
  'findings.c',
  'job.c',
  'join.c',
  'last_connection.c',
  'readd.c',
  'rebuild.c',
  'reconnect.c',
  'repair.c',
  'replace.c',
  'replacement.c',
  'resync.c',
  'scrub.c',
  'spare.c',
  'trust.c',
  'watch.c',
)
