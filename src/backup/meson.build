# SPDX-License-Identifier: BSD-3-Clause
backup_sources = files(
  'doubt.c',
  'fetch.c',
  'image.c',
  'pace.c',
  'source.c',
)
