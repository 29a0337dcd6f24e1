# SPDX-License-Identifier: BSD-3-Clause
assemble_sources = files(
  'alias.c',
  'assemble.c',
  'create.c',
  'crew.c',
  'freshest.c',
  'lagging.c',
  'plan.c',
  'recover.c',
  'scan.c',
  'search.c',
  'sparse.c',
  'stop.c',
  'zero.c',
)
