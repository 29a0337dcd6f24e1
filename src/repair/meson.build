# SPDX-License-Identifier: BSD-3-Clause
repair_sources = files(
  'calls.c',
  'control_client.c',
  'control_server.c',
  'control_wire.c',
  'former.c',
  'join.c',
  'reach.c',
  'rebuild.c',
  'reclaim.c',
  'reconnect.c',
  'recruit.c',
  'repair.c',
  'request.c',
  'scrub.c',
  'service.c',
  'spare.c',
)
