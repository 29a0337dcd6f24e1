# SPDX-License-Identifier: BSD-3-Clause
io_sources = files(
  'alone.c',
  'atomic.c',
  'atomic_replay.c',
  'full_member.c',
  'heal.c',
  'locate.c',
  'mend.c',
  'overlap.c',
  'read.c',
  'read_batch.c',
  'read_remote.c',
  'read_run.c',
  'read_strips.c',
  'round.c',
  'transient.c',
  'write.c',
)
