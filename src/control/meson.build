# SPDX-License-Identifier: BSD-3-Clause
control_sources = files(
  'backup_client.c',
  'backup_server.c',
  'client.c',
  'find_writer.c',
  'request.c',
  'server.c',
  'service.c',
  'wire.c',
)
