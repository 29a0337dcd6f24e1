# SPDX-License-Identifier: BSD-3-Clause
chaos_remote = libnbd_dep.found() and find_program('nbdkit', required: false).found()

# Only the library's header is used here: each test chooses which build of it to link.
chaos_lib = static_library('chaos',
  files('accidents.c', 'accidents_backup.c', 'accidents_calls.c', 'accidents_files.c',
    'accidents_maps.c', 'accidents_media.c', 'accidents_names.c', 'accidents_rescue.c',
    'accidents_servers.c', 'accidents_shape.c', 'accidents_space.c', 'accidents_takeover.c',
    'claims.c', 'journal.c', 'kill.c',
    'leaks.c', 'maps.c', 'oracle.c', 'outages.c', 'parent.c', 'report.c', 'shapes.c', 'stages.c',
    'targets.c', 'workers.c', 'writer.c', 'writes.c', '../member/nbd/server.c'),
  c_args: [chaos_remote ? '-DCHAOS_REMOTE' : [], have_rdma ? '-DCHAOS_RDMA' : []],
  link_with: injury_lib,
  dependencies: support_dep)

test('chaos',
  executable('test_chaos', 'test_chaos.c',
    link_with: [chaos_lib, have_rdma ? pmraid_over_sockets : pmraid_shared],
    dependencies: support_dep),
  env: get_option('b_sanitize') == 'thread' ? ['PMRAID_TEST_QUICK=1'] : [],
  suite: 'chaos',
  timeout: 600,
  priority: 8)

test('chaos-corruptions',
  executable('test_corruptions', 'test_corruptions.c', 'raw_members.c',
    dependencies: [support_dep, pmraid_dep]),
  suite: 'chaos',
  timeout: 120)

planted_wraps = []
foreach name : ['span_fetch', 'dirty_mark', 'log_recover', 'replay_lanes', 'fingerprint_set',
    'mirror_write_mapped', 'stand_ins_follow', 'changes_note_and_leave', 'find_missed',
    'trust_apply', 'pmraid_read', 'pmraid_readd', 'pmraid_close']
  planted_wraps += '-Wl,--wrap=' + name
endforeach
test('chaos-planted',
  executable('test_planted', 'test_planted.c', 'bugs.c', link_with: chaos_lib,
    link_args: planted_wraps,
    dependencies: [support_dep, internal_dep]),
  suite: 'chaos',
  timeout: 400)
