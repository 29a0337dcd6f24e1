# SPDX-License-Identifier: BSD-3-Clause
rescue_sources = files(
  'apply.c',
  'choose.c',
  'compare.c',
  'doubt.c',
  'judge.c',
  'lanes.c',
  'missed.c',
  'rescue.c',
)
