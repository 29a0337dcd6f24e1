# SPDX-License-Identifier: BSD-3-Clause
api_sources = files(
  'backup.c',
  'close.c',
  'create.c',
  'event.c',
  'examine.c',
  'handle.c',
  'info.c',
  'match.c',
  'open.c',
  'repair.c',
  'reshape.c',
  'submit.c',
  'survey.c',
  'takeover.c',
  'wipe.c',
)
