# SPDX-License-Identifier: BSD-3-Clause
group_sources = files(
  'block.c',
  'catch_up.c',
  'dirty.c',
  'group.c',
  'holes.c',
  'locks.c',
  'log.c',
  'member_set.c',
  'mirror.c',
  'mirror_round.c',
  'parity.c',
  'parity_replay.c',
  'parity_write.c',
  'plain.c',
  'span.c',
)
