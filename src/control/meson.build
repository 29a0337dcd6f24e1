# SPDX-License-Identifier: BSD-3-Clause
control_sources = files(
  'client.c',
  'find_writer.c',
  'request.c',
  'server.c',
  'service.c',
  'wire.c',
)
