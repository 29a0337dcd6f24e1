# SPDX-License-Identifier: BSD-3-Clause
backup_lib = static_library('backup_support', 'images.c', 'writers.c',
  dependencies: [support_dep, dependency('threads')])

foreach name : ['instant', 'file', 'company', 'damage']
  test('backup-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: backup_lib, dependencies: injury_test),
    suite: 'backup',
    timeout: 600)
endforeach

backup_wraps = []
foreach name : ['gate_close', 'gate_open', 'changes_take', 'pmraid_readv', 'source_step',
    'backup_serve', 'open_above_stdio', 'fsync']
  backup_wraps += '-Wl,--wrap=' + name
endforeach
test('backup-planted',
  executable('test_planted', 'test_planted.c',
    link_with: backup_lib, link_args: backup_wraps, dependencies: internal_test),
  suite: 'backup',
  timeout: 300)

test('backup-changes', executable('test_changes', 'test_changes.c', dependencies: internal_test),
  suite: 'backup',
  timeout: 300)

if is_variable('rig_lib')
  test('backup-remote',
    executable('test_remote', 'test_remote.c',
      include_directories: '../member/nbd',
      link_with: [backup_lib, rig_lib], dependencies: public_test),
    suite: ['backup', 'nbd'],
    timeout: 600)
endif
