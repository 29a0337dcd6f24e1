# SPDX-License-Identifier: BSD-3-Clause
api_sources = files(
  'examine.c',
  'open.c',
  'submit.c',
  'survey.c',
)
